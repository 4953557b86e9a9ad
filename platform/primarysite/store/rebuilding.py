"""What a restore does to the installation that it fills, and what that installation keeps."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from psycopg import sql
from sqlalchemy import Connection, insert, select, text, update

from primarysite.errors import NotFoundError, PrimarysiteError
from primarysite.genome.panels import packaged_panels
from primarysite.store import analysts, backups, erased, grants, job_parts, jobs, migrate, names, reference
from primarysite.store.backup_file import Manifest
from primarysite.store.database import SCHEMA_VERSION, SchemaError, driver
from primarysite.store.installation import console_login, installation_name, revision
from primarysite.store.tables.access import Analyst, DatasetGrant, Token
from primarysite.store.tables.audit import Audit, Backup
from primarysite.store.tables.data import Dataset
from primarysite.store.tables.jobs import LIVE_STATES, Job
from primarysite.wording import some

_ROLES = ("views", "analyst", "console")
# An installation that has only these is empty: they come with it, or outlast a restore.
_NO_DATA = ("gene", "panel_gene", "audit", "backup", "erased", "event", "service_turn")


@dataclass(frozen=True)
class Kept:
    """What going back in time must not undo."""

    erased: set[bytes] = field(default_factory=set)
    logs: dict[Any, list[dict[str, Any]]] = field(default_factory=dict)
    revoked: list[Any] = field(default_factory=list)


def clear(connection: Connection, replace: bool) -> Kept:
    """Leaves the first schema, empty, under the installation's own name: running workers know Redis by it."""
    if (found := revision(connection)) is None:
        return Kept()
    if found != SCHEMA_VERSION:
        raise SchemaError(found)
    migrate.shut_out_others(connection)
    check_may_clear(connection, replace)
    kept = Kept(
        erased.all_digests(connection),
        {table: _log_rows(connection, table) for table in (Audit, Backup)},
        list(
            connection.execute(
                select(Token.secret_hash, Token.revoked_at).where(Token.revoked_at.is_not(None))
            )
        ),
    )
    name = installation_name(connection)
    for login in connection.scalars(select(Analyst.login)).all():
        analysts.drop_login(connection, login)
    database = connection.scalar(text("SELECT current_database()"))
    views, readers, console = (sql.Identifier(f"{name}_{role}") for role in _ROLES)
    driver(connection).execute(
        sql.SQL("""
            DROP SCHEMA analytics, view_parts, store CASCADE;
            REVOKE CONNECT ON DATABASE {} FROM {};
            DROP ROLE {}, {}, {}
        """).format(sql.Identifier(database), readers, console, readers, views)
    )
    migrate.to_revision(connection, "0001")
    made = installation_name(connection)
    for role in _ROLES:
        connection.execute(text(f"ALTER ROLE {made}_{role} RENAME TO {name}_{role}"))
    connection.execute(text("UPDATE store.installation SET name = :name"), {"name": name})
    return kept


def check_may_clear(connection: Connection, replace: bool) -> None:
    tables = [name for name in backups.tables(connection) if name not in _NO_DATA]
    filled = [name for name in tables if connection.scalar(text(f"SELECT EXISTS (SELECT FROM store.{name})"))]
    filled += ["panel_gene"] if reference.panels(connection) != packaged_panels() else []
    if filled and not replace:
        raise PrimarysiteError(
            f"This installation is not empty: it has rows in {some(filled)}. Restore into another "
            "PRIMARYSITE_HOME, or pass --replace to discard all that it holds. Nothing was changed."
        )
    # Its worker could publish into the restored database, under an id that is another job's there.
    running = text("SELECT id FROM store.job WHERE state = 'running' AND lease_until > now()")
    if ids := connection.scalars(running).all():
        raise PrimarysiteError(
            f"Jobs are running ({some(ids)}). Wait for them or cancel them. Nothing was changed."
        )


def _log_rows(connection: Connection, table: Any) -> list[dict[str, Any]]:
    columns = [column for column in table.__table__.c if column.name != "id"]
    return [row._asdict() for row in connection.execute(select(*columns).order_by(table.id))]


def carry_over(connection: Connection, kept: Kept, manifest: Manifest) -> dict[str, str]:
    """Returns the analysts whose login had to change, since the server has another of that name."""
    erased.remember(connection, kept.erased)
    for table, rows in kept.logs.items():
        restored = {repr(row) for row in _log_rows(connection, table)}
        # The ids of datasets may now be those of others.
        unbound: dict[str, Any] = {"dataset_ids": []} if table is Audit else {}
        if later := [row | unbound for row in rows if repr(row) not in restored]:
            connection.execute(insert(table), later)
    _rename(connection, f"{manifest.installation}_console", console_login(connection))
    renamed = {}
    for analyst in connection.execute(select(Analyst.__table__)).mappings().all():
        login = analyst["login"]
        if analysts.has_role(connection, login):
            login = renamed[analyst["name"]] = analysts.new_login(analyst["name"])
            _rename(connection, analyst["login"], login)
        analysts.create_login(connection, {**analyst, "login": login})
    _take_access_away(connection, kept, manifest.created_at)
    _redo_lost_parts(connection)
    return renamed


def _redo_lost_parts(connection: Connection) -> None:
    """What they handed on to a live job was in the cache, which no backup holds."""
    live = connection.scalars(select(Job.id).where(Job.state.in_(LIVE_STATES))).all()
    jobs.queue_again(connection, job_parts.forgotten(connection, live))


def _take_access_away(connection: Connection, kept: Kept, since: datetime) -> None:
    """Again, where that was done after the backup."""
    for secret_hash, revoked_at in kept.revoked:
        is_live = (Token.secret_hash == secret_hash) & Token.revoked_at.is_(None)
        connection.execute(update(Token).where(is_live).values(revoked_at=revoked_at))
    for entry in kept.logs.get(Audit, []):
        action = entry["action"] if entry["created_at"] > since else None
        with suppress(NotFoundError):
            if action == "restrict":
                grants.restrict(connection, names.id_of(connection, Dataset, entry["subject"]))
            elif action == "revoke":
                grants.revoke(connection, entry["subject"], entry["details"]["from"])
            elif action == "remove-analyst":
                analysts.remove(connection, entry["subject"])


def _rename(connection: Connection, old: str, new: str) -> None:
    connection.execute(update(Analyst).where(Analyst.login == old).values(login=new))
    connection.execute(update(DatasetGrant).where(DatasetGrant.principal == old).values(principal=new))
