"""A user's own SQL, under an analyst's login. SET ROLE would not do: a query can undo it."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import psycopg
from sqlalchemy import Engine, select

from primarysite.collector import collector_paused
from primarysite.errors import PrimarysiteError
from primarysite.store.database import transaction
from primarysite.store.tables.access import Installation

_ROWS_AT_A_TIME = 1000
_SETTINGS = re.compile(r"(?:\s*SET\s(?:[^;']|'[^']*')*;)*", re.IGNORECASE)


def query_rows(engine: Engine, query: str) -> Iterator[dict[str, Any]]:
    """Rows as they arrive, since a result may not fit in memory."""
    size = _ROWS_AT_A_TIME if psycopg.capabilities.has_stream_chunked() else 1
    with _as_analyst(engine, query) as (cursor, rest), closing(cursor.stream(rest, size=size)) as rows:  # type: ignore[type-var]
        names = None
        for row in rows:
            names = names or _names(cursor)
            yield dict(zip(names, row, strict=True))


def query_table(engine: Engine, query: str) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The columns, and all rows at once."""
    with _as_analyst(engine, query) as (cursor, rest), collector_paused():
        rows = cursor.execute(rest, prepare=True).fetchall()  # Only one statement can be prepared.
        return _names(cursor), rows


@contextmanager
def _as_analyst(engine: Engine, query: str) -> Iterator[tuple[psycopg.Cursor[Any], bytes]]:
    """Runs the SETs that may come before the one query, and gives that query."""
    with transaction(engine) as owner:
        name, password = owner.execute(select(Installation.name, Installation.console_password)).one()
        database = owner.exec_driver_sql("SELECT current_database()").scalar_one()
    _, arguments = engine.dialect.create_connect_args(engine.url)
    login: dict[str, Any] = dict(arguments) | {
        "user": f"{name}_console",
        "password": password,
        "dbname": database,
    }
    try:
        connection = psycopg.connect(**login, client_encoding="utf8", application_name="primarysite sql")
    except psycopg.OperationalError as error:
        raise PrimarysiteError(
            f"pg_hba.conf must let {name}_console log in with a password. {error}"
        ) from None
    try:
        connection.read_only = True
        # After a first query, a transaction can no longer be made read-write.
        connection.execute("SELECT set_config('search_path', 'analytics', false)")
        settings = _SETTINGS.match(query)
        assert settings
        connection.execute(settings[0].encode())
        yield connection.cursor(), query[settings.end() :].encode()
    except psycopg.Error as error:
        raise PrimarysiteError(str(error)) from None
    finally:
        connection.close()  # Without a commit.


def _names(cursor: psycopg.Cursor[Any]) -> list[str]:
    """A second column named `count` becomes `count_2`."""
    names = [column.name for column in cursor.description or []]
    return [f"{name}_{n + 1}" if (n := names[:i].count(name)) else name for i, name in enumerate(names)]
