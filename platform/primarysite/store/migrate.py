"""Bringing a database to this release's schema."""

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, text

from primarysite.errors import PrimarysiteError
from primarysite.store import reference
from primarysite.store.database import SchemaError, bare_transaction
from primarysite.store.tables import SCHEMA

OLDEST_POSTGRES = 15


def alembic_config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "primarysite_migrations:.")
    return config


def revision(connection: Connection) -> str | None:
    if not connection.scalar(text(f"SELECT to_regclass('{SCHEMA}.alembic_version')")):
        return None
    found: str | None = connection.scalar(text(f"SELECT version_num FROM {SCHEMA}.alembic_version"))
    return found


def migrate(engine: Engine) -> None:
    """In one transaction, which only one process at a time may run."""
    with bare_transaction(engine) as connection:
        connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('primarysite migration'))"))
        config = alembic_config(connection)
        found = revision(connection)
        if found is None:
            _check_server(connection)
        elif found not in {
            script.revision for script in ScriptDirectory.from_config(config).walk_revisions()
        }:
            raise SchemaError(found)
        command.upgrade(config, "head")
        reference.load_packaged(connection)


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
