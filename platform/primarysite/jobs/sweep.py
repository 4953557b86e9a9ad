"""Regular upkeep: lost jobs are sent again, and what nothing names is removed."""

from datetime import timedelta

from primarysite.jobs import queue
from primarysite.settings import Settings
from primarysite.store import assays, blobs, jobs
from primarysite.store.database import engine_for, transaction
from primarysite.store.tables.blobs import cache

CACHE_DAYS = 30


def recover(settings: Settings) -> None:
    with transaction(engine_for(settings.database())) as connection:
        lost = jobs.recover(connection, timedelta(seconds=settings.lease_seconds))
    queue.send(settings, lost)


def tidy(settings: Settings) -> None:
    with transaction(engine_for(settings.database())) as connection:
        assays.remove_unpublished(connection)
        jobs.drop_spent_uploads(connection)
        blobs.expire(connection, cache, CACHE_DAYS)
