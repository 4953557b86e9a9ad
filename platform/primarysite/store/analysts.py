"""Logins for psql, R or a BI tool, which read schema `analytics` and nothing else."""

import re
import secrets
from collections.abc import Mapping
from typing import Any

from psycopg import sql
from sqlalchemy import Connection, delete, select, text
from sqlalchemy.dialects.postgresql import insert

from primarysite.errors import NotFoundError, PrimarysiteError
from primarysite.store.database import driver
from primarysite.store.installation import installation_name
from primarysite.store.names import check_name
from primarysite.store.tables.access import Analyst, DatasetGrant
from primarysite.wording import quoted

# What every login may call at first, and with which one could store data or hold up the workers.
_WRITING_FUNCTIONS = (
    "^(lo_(creat|create|from_bytea|put)|lowrite|pg_logical_emit_message|pg_(try_)?advisory_.*)$"
)

_OWNERS_ALONE = ("user", "password", "passfile", "sslcert", "sslkey", "sslpassword", "options")

# The owner joins the role, which lets it end the role's sessions.
_LOGIN = sql.SQL("""
    CREATE ROLE {login} LOGIN PASSWORD {verifier} CONNECTION LIMIT {connections}
    IN ROLE {readers} ROLE CURRENT_USER;
    ALTER ROLE {login} SET search_path = analytics;
    ALTER ROLE {login} SET default_transaction_read_only = on;
    ALTER ROLE {login} SET jit = off;
    ALTER ROLE {login} SET statement_timeout = {timeout};
    ALTER ROLE {login} SET idle_in_transaction_session_timeout = {timeout};
""")


def add(connection: Connection, name: str, connections: int, timeout_seconds: int) -> tuple[str, str]:
    """The login and its URL."""
    password = secrets.token_hex(24)
    # Hashed here, since a server may log the statement.
    verifier = driver(connection).pgconn.encrypt_password(password.encode(), b"", b"scram-sha-256").decode()
    login = new_login(check_name(name, "analyst"))
    analyst = {"name": name, "login": login, "verifier": verifier}
    limits = {"connections": connections, "timeout_seconds": timeout_seconds}
    statement = insert(Analyst).values(analyst | limits).on_conflict_do_nothing()
    if connection.scalar(statement.returning(Analyst.name)) is None:
        raise PrimarysiteError(
            f"There is already an analyst {quoted(name)}. Remove it, or choose another name."
        )
    if connection.scalar(text("SELECT current_setting('is_superuser')::boolean")):
        driver(connection).execute(";".join(hardening(owner(connection))).encode())
    create_login(connection, analyst | limits)
    database = connection.scalar(text("SELECT current_database()"))
    own = connection.engine.url.difference_update_query(_OWNERS_ALONE)
    url = own.set(drivername="postgresql", username=login, password=password, database=database)
    return login, url.render_as_string(hide_password=False)


def new_login(name: str) -> str:
    """Roles belong to the server, where another installation may have an analyst of the same name."""
    return f"ps_{re.sub('[^a-z0-9]', '_', name.lower())[:40]}_{secrets.token_hex(4)}"


def create_login(connection: Connection, analyst: Mapping[Any, Any]) -> None:
    login = sql.Identifier(analyst["login"])
    driver(connection).execute(
        _LOGIN.format(
            login=login,
            readers=sql.Identifier(f"{installation_name(connection)}_analyst"),
            verifier=analyst["verifier"],
            connections=analyst["connections"],
            timeout=f"{analyst['timeout_seconds']}s",
        )
    )
    if connection.scalar(text("SELECT has_parameter_privilege('temp_file_limit', 'SET')")):
        driver(connection).execute(sql.SQL("ALTER ROLE {} SET temp_file_limit = '4GB'").format(login))


def remove(connection: Connection, name: str) -> None:
    login = connection.scalar(select(Analyst.login).where(Analyst.name == name))
    if login is None:
        raise NotFoundError(f"There is no analyst {quoted(name)}.")
    connection.execute(delete(DatasetGrant).where(DatasetGrant.principal == login))
    connection.execute(delete(Analyst).where(Analyst.name == name))
    drop_login(connection, login)


def drop_login(connection: Connection, login: str) -> None:
    sessions = text("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = :login")
    connection.execute(sessions, {"login": login})
    if has_role(connection, login):
        driver(connection).execute(sql.SQL("DROP OWNED BY {0}; DROP ROLE {0}").format(sql.Identifier(login)))


def has_role(connection: Connection, login: str) -> bool:
    return bool(connection.scalar(text("SELECT true FROM pg_roles WHERE rolname = :login"), {"login": login}))


def listed(connection: Connection) -> list[dict[str, Any]]:
    shown = select(
        Analyst.name, Analyst.login, Analyst.connections, Analyst.timeout_seconds, Analyst.created_at
    )
    return [row._asdict() for row in connection.execute(shown.order_by(Analyst.name))]


def end_overdue(connection: Connection) -> None:
    """A session can set its own timeouts aside, so the sweeper holds it to them."""
    connection.execute(
        text("""
            SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN store.analyst ON usename = login
            WHERE state <> 'idle' AND state_change < now() - make_interval(secs => timeout_seconds + 1)
        """)
    )


def owner(connection: Connection) -> str:
    name: str = connection.execute(text("SELECT quote_ident(current_user)")).scalar_one()
    return name


def hardening(owner: str) -> list[str]:
    """What only a superuser can do, in the installation's database. A statement a line."""
    functions = (
        "SELECT string_agg(oid::regprocedure::text, ', ') FROM pg_proc "
        f"WHERE proname ~ '{_WRITING_FUNCTIONS}'"
    )
    return [
        f"DO $do$ DECLARE f text := ({functions}); BEGIN "
        f"EXECUTE 'GRANT EXECUTE ON FUNCTION ' || f || ' TO {owner}'; "
        "EXECUTE 'REVOKE EXECUTE ON FUNCTION ' || f || ' FROM PUBLIC'; END $do$",
        f"GRANT SET ON PARAMETER temp_file_limit TO {owner}",
        "REVOKE CREATE ON SCHEMA public FROM PUBLIC",
    ]


def can_write(connection: Connection, login: str) -> bool:
    """Whether the server lacks that hardening."""
    query = text("""
        SELECT bool_or(has_function_privilege(:login, oid, 'EXECUTE'))
               OR has_schema_privilege(:login, to_regnamespace('public'), 'CREATE')
        FROM pg_proc WHERE proname ~ :functions
    """)
    return bool(connection.scalar(query, {"login": login, "functions": _WRITING_FUNCTIONS}))
