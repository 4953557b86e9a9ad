"""Bringing a database to this release's schema."""

import psycopg
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, text
from sqlalchemy.exc import OperationalError

from primarysite.errors import PrimarysiteError
from primarysite.store import reference
from primarysite.store.database import SchemaError, bare_transaction
from primarysite.store.installation import revision

OLDEST_POSTGRES = 15


def alembic_config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "primarysite_migrations:.")
    return config


def is_known(found: str) -> bool:
    return found in {
        script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()
    }


def take_turn(connection: Connection) -> None:
    """One migration or restore at a time."""
    connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('primarysite migration'))"))


def shut_out_others(connection: Connection) -> None:
    """To the end of the transaction. A wait for a lock holds up everyone behind it, so it is short."""
    listed = text(
        "SELECT string_agg(format('store.%I', tablename), ', ' ORDER BY tablename) "
        "FROM pg_tables WHERE schemaname = 'store'"
    )
    connection.execute(text("SET LOCAL lock_timeout = '30s'; SET LOCAL statement_timeout = 0"))
    try:
        connection.execute(text(f"LOCK {connection.scalar(listed)} IN ACCESS EXCLUSIVE MODE"))
    except OperationalError as error:
        if not isinstance(error.orig, psycopg.errors.LockNotAvailable | psycopg.errors.DeadlockDetected):
            raise
        raise PrimarysiteError(
            "The database is in use. Stop the workers on other hosts, end analysts' open transactions, and "
            "try again. Nothing was changed."
        ) from None


def to_revision(connection: Connection, wanted: str) -> None:
    if revision(connection) is None:
        _check_server(connection)
    command.upgrade(alembic_config(connection), wanted)


def to_head(connection: Connection) -> None:
    if (found := revision(connection)) and not is_known(found):
        raise SchemaError(found)
    to_revision(connection, "head")
    reference.load_packaged(connection)


def migrate(engine: Engine) -> None:
    """In one transaction, and with no backup."""
    with bare_transaction(engine) as connection:
        take_turn(connection)
        to_head(connection)


def _check_server(connection: Connection) -> None:
    server = connection.execute(
        text("""
            SELECT current_setting('server_version_num')::int / 10000 AS major,
                   current_setting('server_encoding') AS encoding, rolname AS login,
                   rolsuper OR rolcreaterole AS makes_roles,
                   has_database_privilege(current_database(), 'CREATE') AS makes_schemas
            FROM pg_roles WHERE rolname = current_user
        """)
    ).one()
    if server.major < OLDEST_POSTGRES:
        raise PrimarysiteError(f"PostgreSQL {server.major} is too old. Use {OLDEST_POSTGRES} or later.")
    if server.encoding != "UTF8":
        raise PrimarysiteError(
            f"The database's encoding is {server.encoding}. Create one with ENCODING 'UTF8'."
        )
    if not (server.makes_roles and server.makes_schemas):
        raise PrimarysiteError(
            f"The login {server.login} must own the database and have CREATEROLE, to make the roles that "
            f'guard the analysts\' views. An administrator can run: ALTER ROLE "{server.login}" CREATEROLE;'
        )
