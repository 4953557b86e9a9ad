"""The analysts' views, as the database describes them."""

from sqlalchemy import Connection, text

from primarysite.store.database import AnyRow

_COLUMNS = text("""
    SELECT c.relname AS view, obj_description(c.oid, 'pg_class') AS about, a.attname AS name,
           format_type(a.atttypid, a.atttypmod) AS type, col_description(c.oid, a.attnum) AS comment
    FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
    WHERE c.relnamespace = 'analytics'::regnamespace AND a.attnum > 0 AND NOT a.attisdropped
    ORDER BY c.relname, a.attnum
""")


def columns(connection: Connection) -> list[AnyRow]:
    return list(connection.execute(_COLUMNS))
