"""A scheduled backup, on the worker's disk. It removes the oldest of its own, and no other file."""

import re
import time
from datetime import UTC, datetime
from pathlib import Path

from primarysite.jobs.context import Context, Publish
from primarysite.store import backup_file, backups
from primarysite.store.database import transaction
from primarysite.store.installation import installation_name
from primarysite.store.upgrade import backup_folder


def run(job: Context) -> Publish:
    folder = Path(job.parameters["folder"] or backup_folder(job.settings))
    folder.mkdir(mode=0o700, exist_ok=True)  # Not its parents: they may be a disk that is not mounted.
    with transaction(job.engine) as connection:
        name = installation_name(connection)
    for draft in folder.glob(f".{name}-*.partial*"):  # What a killed worker left.
        draft.unlink(missing_ok=True)
    while (file := folder / f"{name}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.backup").exists():
        time.sleep(0.2)  # Another began in this very second.
    result = backups.back_up(job.engine, file, job.progress)
    own = sorted(
        path for path in folder.iterdir() if re.fullmatch(rf"{name}-\d{{8}}T\d{{6}}Z\.backup", path.name)
    )
    expired = own[: -job.parameters["keep"]]
    for path in expired:
        path.unlink(missing_ok=True)
        backup_file.erasures_beside(path).unlink(missing_ok=True)
    return lambda _: result | {"removed": len(expired)}
