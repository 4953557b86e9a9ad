"""Bringing a database to this release's schema, after a backup."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from primarysite.measurements import Progress, no_progress
from primarysite.settings import Settings
from primarysite.store import audit, backups, migrate
from primarysite.store.database import SCHEMA_VERSION, SchemaError, bare_transaction, engine_for, name_actor
from primarysite.store.installation import revision
from primarysite.store.tables.base import Json


def backup_folder(settings: Settings) -> Path:
    folder = settings.backup_folder or settings.home / "backups"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def upgrade(
    settings: Settings, file: Path | None = None, backs_up: bool = True, progress: Progress = no_progress
) -> Json:
    """One transaction shuts out all others, so the backup lacks nothing and a failure changes nothing."""
    with bare_transaction(engine_for(settings.database())) as connection:
        migrate.take_turn(connection)
        found = revision(connection)
        result = {"from": found, "schema": SCHEMA_VERSION, "backup": None}
        if found in (None, SCHEMA_VERSION) or not migrate.is_known(found):
            migrate.to_head(connection)
            return result
        migrate.shut_out_others(connection)
        manifest = None
        if backs_up:
            file = (
                file or backup_folder(settings) / f"schema-{found}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.backup"
            )
            manifest = backups.write(connection, file, progress)
        migrate.to_head(connection)
        name_actor(connection)
        if file and manifest:
            backups.record(connection, file, manifest)
            result["backup"] = str(file)
        audit.record(connection, "upgrade", f"schema {SCHEMA_VERSION}", {"from": found})
    return result


def prepare(settings: Settings, before_migrating: Callable[[], object]) -> None:
    """For `up`. Other hosts may be using an institute's database, so only `upgrade` migrates that."""
    with bare_transaction(engine_for(settings.database())) as connection:
        found = revision(connection)
    if found and found != SCHEMA_VERSION:
        if settings.database_url or not migrate.is_known(found):
            raise SchemaError(found)
        before_migrating()
    if file := upgrade(settings)["backup"]:
        logging.getLogger(__name__).warning(
            "Upgraded the database to schema %s. Its backup is %s.", SCHEMA_VERSION, file
        )
