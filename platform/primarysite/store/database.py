"""Connections: who acts through them, and which schema they expect."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, cast

import psycopg
from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Engine,
    Executable,
    Row,
    SQLColumnExpression,
    any_,
    create_engine,
    event,
    func,
    literal,
    make_url,
    select,
)
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.exc import ArgumentError, OperationalError, ProgrammingError

from primarysite.collector import collector_paused
from primarysite.errors import NotFoundError, PrimarysiteError
from primarysite.store.actor import current_actor

AnyRow = Row[*tuple[Any, ...]]

SCHEMA_VERSION = "0006"
"""The last migration of this release."""

# Or a host that vanishes would keep its locks for two hours, and its peer would wait as long.
_KEEPALIVES = {"keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3}

# The lock that this takes on alembic_version also keeps a migration or a restore from starting meanwhile.
_OPENING = """
    SELECT version_num, set_config('primarysite.actor', %s, true),
           set_config('primarysite.principal', %s, true),
           CASE WHEN %s THEN set_config('role', name || '_views', true) END
    FROM store.alembic_version, store.installation
"""


class UnreachableError(PrimarysiteError):
    """A lost connection, a deadlock or a server short of something: trying again may work."""


class SchemaError(PrimarysiteError):
    """The database is empty, or belongs to another release."""

    def __init__(self, found: str | None) -> None:
        if found is None:
            super().__init__("The database has not been set up. Run `primarysite up`.")
        elif found.isdecimal() and "0000" < found < SCHEMA_VERSION:
            super().__init__(
                f"The database has schema {found}, and this release needs {SCHEMA_VERSION}. "
                "Run `primarysite upgrade`, which backs it up and then migrates it."
            )
        else:
            super().__init__(
                f"The database has schema {found}, from a later release; this one needs {SCHEMA_VERSION}. "
                "Install the later primarysite."
            )


def parsed_url(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() not in ("postgresql", "postgres"):
        raise PrimarysiteError(
            "PRIMARYSITE_DATABASE_URL must look like postgresql://user:password@host/name."
        )
    # An error would quote the password's end as a host.
    if "@" in (parsed.host or "") + (parsed.database or ""):
        raise PrimarysiteError("In the password of PRIMARYSITE_DATABASE_URL, write @ as %40.")
    return parsed.set(drivername="postgresql+psycopg")


@cache
def engine_for(url: str) -> Engine:
    """One pool a process. Call it only after any fork."""
    engine = create_engine(
        parsed_url(url),
        pool_pre_ping=True,
        max_overflow=20,
        hide_parameters=True,  # They are patients' data, and errors go to logs.
        connect_args={"connect_timeout": 10, "application_name": "primarysite", "client_encoding": "utf8"}
        | _KEEPALIVES,
    )
    event.listen(engine, "connect", _ask_for_keepalives)
    return engine


def _ask_for_keepalives(connection: psycopg.Connection[Any], _: object) -> None:
    # Not among the options of the connection, which a pooler would refuse.
    connection.execute(";".join(f"SET tcp_{name} = {value}" for name, value in _KEEPALIVES.items()).encode())
    connection.commit()


def engine_as(engine: Engine, actor: str, principal: str | None = None, reads_only: bool = False) -> Engine:
    """The same pool. The audit log names `actor`, and the views show what `principal` may see.

    With `reads_only`, row-level security holds on the tables too, and nothing can be changed.
    """
    return engine.execution_options(who=(actor, principal or "", reads_only))


def actor_of(connection: Connection) -> str:
    return _who(connection)[0]


def _who(connection: Connection) -> tuple[str, str, bool]:
    return connection.get_execution_options().get("who") or (current_actor(), "", False)


@contextmanager
def transaction(engine: Engine) -> Iterator[Connection]:
    """Refuses a database whose schema is not this release's."""
    with bare_transaction(engine) as connection:
        try:
            found = driver(connection).execute(_OPENING, _who(connection)).fetchone()
        except psycopg.errors.UndefinedTable:
            found = None
        if found is None or found[0] != SCHEMA_VERSION:
            raise SchemaError(found[0] if found else None)
        yield connection


@contextmanager
def bare_transaction(engine: Engine) -> Iterator[Connection]:
    """On a database of any schema, or of none."""
    try:
        connection = engine.connect()
    except OperationalError as error:
        cause = str(error.orig).partition("\n")[0]
        advice = "" if "FATAL" in cause else " Is `primarysite up` running?"
        raise UnreachableError(f"Cannot reach PostgreSQL ({cause}).{advice}") from None
    try:
        with connection, connection.begin():
            yield connection
    except (OperationalError, psycopg.OperationalError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise UnreachableError(f"PostgreSQL could not go on ({cause}).") from error
    except ProgrammingError as error:
        if isinstance(error.orig, psycopg.errors.NoDataFound):  # How the guard of jobs refuses.
            raise NotFoundError(error.orig.diag.message_primary) from None
        raise


def driver(connection: Connection) -> psycopg.Connection[Any]:
    """psycopg itself, in the same transaction, for COPY and binary results."""
    return cast("psycopg.Connection[Any]", connection.connection.driver_connection)


def name_actor(connection: Connection) -> None:
    """For the audit log, in a bare transaction."""
    connection.execute(select(func.set_config("primarysite.actor", actor_of(connection), True)))


def is_in(column: SQLColumnExpression[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """With one parameter. `in_` takes one for each value, and PostgreSQL allows 65,535."""
    return column == any_(literal(list(values), ARRAY(column.type)))  # type: ignore[attr-defined]


def tuples(connection: Connection, query: Executable) -> list[tuple[Any, ...]]:
    """As the driver gives them, which for many rows takes half the time."""
    with connection.execute(query) as result, collector_paused():
        assert result.cursor
        return list(result.cursor.fetchall())
