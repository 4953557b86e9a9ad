"""The one row that names an installation."""

from sqlalchemy import Connection, select

from primarysite.store.tables.access import Installation


def installation_name(connection: Connection) -> str:
    return connection.execute(select(Installation.name)).scalar_one()


def console_login(connection: Connection) -> str:
    """Of `primarysite sql`. Its grants also hold for the pages that `primarysite open` signs in to."""
    return f"{installation_name(connection)}_console"
