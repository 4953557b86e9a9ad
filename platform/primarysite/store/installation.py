"""The one row that names an installation."""

from sqlalchemy import Connection, select

from primarysite.store.tables.access import Installation


def installation_name(connection: Connection) -> str:
    return connection.execute(select(Installation.name)).scalar_one()
