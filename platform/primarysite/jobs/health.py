"""The installation's vital signs, as measures for Prometheus and as warnings for `status`."""

import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import Engine

from primarysite.jobs import presence
from primarysite.jobs.queue import NAMES, QUEUES
from primarysite.settings import Settings
from primarysite.store import backups, health
from primarysite.store.database import engine_for, transaction

_FULL_FRACTION = 0.85
_LEAST_FREE_BYTES = 5 * 10**9


@dataclass(frozen=True)
class Measure:
    name: str
    meaning: str
    labels: Sequence[str]
    values: Mapping[Any, float]
    """By the tuple of its labels' values."""


def measures(settings: Settings, caller: Engine) -> Iterator[Measure]:
    """Counts cover all jobs. Names are of what `caller` may see."""
    with transaction(engine_for(settings.database())) as connection:
        live = health.live_jobs(connection)
        ended = health.ended_jobs(connection, timedelta(days=1))
        size, backed_up = health.database_bytes(connection), backups.last_made(connection)
    with transaction(caller) as connection:
        synced = {(source,): at.timestamp() if at else 0 for source, at in health.last_good_syncs(connection)}
    depth = {(queue, state): 0.0 for queue in NAMES for state in ("waiting", "queued", "running")}
    age = dict(depth)
    for row in live:
        key = (QUEUES[row.kind], row.state)
        depth[key], age[key] = depth[key] + row.jobs, max(age[key], row.seconds)
    yield Measure("queue_depth", "Jobs that have not ended.", ["queue", "state"], depth)
    yield Measure(
        "oldest_job_age_seconds", "Since it was submitted or, if running, started.", ["queue", "state"], age
    )
    by_state = {(state,): ended.get(state, 0) for state in ("succeeded", "failed", "cancelled")}
    yield Measure("jobs_ended_last_day", "Jobs that ended in the last 24 hours.", ["state"], by_state)
    yield Measure("database_bytes", "The database's size.", [], {(): size})
    yield Measure("last_good_sync_timestamp_seconds", "0 if there has been none.", ["source"], synced)
    backup = backed_up.timestamp() if backed_up else 0
    yield Measure("last_backup_timestamp_seconds", "0 if there has been none.", [], {(): backup})

    alive = presence.alive(settings)
    workers = Counter(queue for own in alive or [] for queue in own["queues"])
    schedulers = sum(own["service"] == "scheduler" for own in alive or [])
    yield Measure("redis_up", "1 if Redis answers.", [], {(): alive is not None})
    yield Measure("workers", "Workers heard from.", ["queue"], {(queue,): workers[queue] for queue in NAMES})
    yield Measure("schedulers", "Schedulers heard from.", [], {(): schedulers})


def disk_warnings(settings: Settings) -> Iterator[str]:
    folders = [folder for folder in (settings.home, settings.backup_folder) if folder and folder.exists()]
    for folder in {folder.stat().st_dev: folder for folder in reversed(folders)}.values():
        if warning := _filling(folder):
            yield warning


def _filling(folder: Path) -> str | None:
    _, used, free = shutil.disk_usage(folder)
    fraction = used / max(used + free, 1)
    if fraction < _FULL_FRACTION and free > _LEAST_FREE_BYTES:
        return None
    return f"The disk of {folder} is filling: {fraction:.0%} is used, and {free / 1e9:.1f} GB is free."


def warnings(settings: Settings) -> Iterator[str]:
    """Of what needs the database."""
    with transaction(engine_for(settings.database())) as connection:
        live = health.live_jobs(connection)
        backed_up = backups.last_made(connection)
        has_data = health.has_data(connection)
    is_stale = backed_up and datetime.now(UTC) - backed_up > timedelta(days=settings.backup_days)
    if is_stale or (has_data and not backed_up):
        last = (
            f"The last backup is stale: it is of {backed_up:%Y-%m-%d}" if backed_up else "There is no backup"
        )
        yield f"{last}. Run `primarysite backup FILE`, or schedule one with --schedule."
    served = {queue for own in presence.alive(settings) or [] for queue in own["queues"]}
    for queue in sorted({QUEUES[row.kind] for row in live if row.state == "queued"} - served):
        yield f"Jobs are queued for {queue}, and no worker takes from that queue."
