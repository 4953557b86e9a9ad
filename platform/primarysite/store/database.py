"""Connections."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, cast

import psycopg
from sqlalchemy import URL, Connection, Engine, Row, create_engine, make_url
from sqlalchemy.exc import ArgumentError, OperationalError, ProgrammingError

from primarysite.errors import PrimarysiteError

AnyRow = Row[*tuple[Any, ...]]


class UnreachableError(PrimarysiteError):
    """A lost connection, a deadlock or a server short of something: trying again may work."""


def parsed_url(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() not in ("postgresql", "postgres"):
        raise PrimarysiteError(
            "PRIMARYSITE_DATABASE_URL must look like postgresql://user:password@host/name."
        )
    return parsed.set(drivername="postgresql+psycopg")


@cache
def engine_for(url: str) -> Engine:
    """One pool a process. Call it only after any fork."""
    return create_engine(
        parsed_url(url),
        pool_pre_ping=True,
        max_overflow=20,
        hide_parameters=True,  # They are patients' data, and errors go to logs.
        connect_args={"connect_timeout": 10, "application_name": "primarysite", "client_encoding": "utf8"},
    )


@contextmanager
def transaction(engine: Engine) -> Iterator[Connection]:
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
        if isinstance(error.orig, psycopg.errors.UndefinedTable):
            raise PrimarysiteError("The database has not been set up. Run `primarysite up`.") from error
        raise


def driver(connection: Connection) -> psycopg.Connection[Any]:
    """psycopg itself, in the same transaction, for COPY and binary results."""
    return cast("psycopg.Connection[Any]", connection.connection.driver_connection)
