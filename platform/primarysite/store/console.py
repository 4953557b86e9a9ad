"""A user's own SQL, under an analyst's login. SET ROLE would not do: a query can undo it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from sqlalchemy import Engine, select

from primarysite.errors import PrimarysiteError
from primarysite.store.database import transaction
from primarysite.store.tables.access import Installation


@contextmanager
def run_query(engine: Engine, query: str) -> Iterator[tuple[list[str], Iterator[tuple[Any, ...]]]]:
    """The last statement's column names and rows. Those before it may be SETs."""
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
        cursor = connection.execute(query.encode())
        while cursor.nextset():
            pass
        if cursor.description is None:
            raise PrimarysiteError("The query gives no rows. Only queries that read are allowed.")
        yield [column.name for column in cursor.description], iter(cursor)
    except psycopg.Error as error:
        raise PrimarysiteError(str(error)) from None
    finally:
        connection.close()  # Without a commit.
