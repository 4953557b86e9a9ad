"""Erasing a patient from the database, and telling the backups of it. It is no job: nothing may delay it."""

import logging
import os
import time
from pathlib import Path

from primarysite.errors import InputError
from primarysite.jobs import scratch
from primarysite.settings import Settings
from primarysite.store import backup_file, backups, erased, erasure, purge
from primarysite.store.database import engine_for, transaction
from primarysite.store.tables.base import Json

_SECONDS_TO_STOP = 2

log = logging.getLogger(__name__)


def home_list(settings: Settings) -> Path:
    return settings.home / "erasures.json"


def erase(settings: Settings, match: erasure.Match) -> Json:
    engine = engine_for(settings.database())
    with transaction(engine) as connection:
        result = erasure.erase(connection, match)
        digests = erased.all_digests(connection)
    with transaction(engine) as connection:
        files = [path for path in backups.paths(connection) if os.path.isfile(path)]  # noqa: PTH113
    # The database's own list is lost with the database, which is when a backup is needed.
    for path in (home_list(settings), *map(backup_file.erasures_beside, files)):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            backup_file.write_erasures(path, digests)
        except (OSError, InputError) as error:
            log.warning("The patient is erased, but %s could not be written (%s).", path, error)
    if result["cancelled_jobs"]:
        # A worker may cache what it has read before it hears that its job is cancelled.
        time.sleep(_SECONDS_TO_STOP)
        with transaction(engine) as connection:
            purge.caches(connection, [dataset_id for dataset_id, _ in match.samples])
    scratch.remove_abandoned(settings)
    return result | {"backups": list(map(str, files)), "erasures": str(home_list(settings))}
