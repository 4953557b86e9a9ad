"""What an installation is called, and which schema it has."""

from sqlalchemy import Connection, select, text

from primarysite.store.tables.access import Installation


def installation_name(connection: Connection) -> str:
    return connection.execute(select(Installation.name)).scalar_one()


def revision(connection: Connection) -> str | None:
    if not connection.scalar(text("SELECT to_regclass('store.alembic_version')")):
        return None
    found: str | None = connection.scalar(text("SELECT version_num FROM store.alembic_version"))
    return found


def console_login(connection: Connection) -> str:
    """Of `primarysite sql`. Its grants also hold for the pages that `primarysite open` signs in to."""
    return f"{installation_name(connection)}_console"
