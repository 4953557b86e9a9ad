"""Regular upkeep: lost jobs are sent again, and what nothing names is removed."""

from collections import Counter
from datetime import timedelta

from primarysite.jobs import queue
from primarysite.settings import Settings
from primarysite.store import assays, blobs, health, jobs, tallies, uploads
from primarysite.store.database import engine_for, transaction
from primarysite.store.tables.blobs import cache

CACHE_DAYS = 30


def recover(settings: Settings) -> None:
    messages = queue.lengths(settings)
    with transaction(engine_for(settings.database())) as connection:
        jobs.take_back(connection)
        ready: Counter[str] = Counter()
        for row in health.live_jobs(connection):
            ready[queue.QUEUES[row.kind]] += row.jobs * (row.state == "queued")
        # Sending again to a queue that has a message for each job would only bury it in copies.
        kinds = [kind for kind, name in queue.QUEUES.items() if messages.get(name, 0) < ready[name]]
        jobs.forget_sending(connection, kinds, timedelta(seconds=settings.lease_seconds))
    queue.wake(settings)


def tally(settings: Settings) -> None:
    has_counted = True
    while has_counted:
        with transaction(engine_for(settings.database())) as connection:
            has_counted = tallies.count_next(connection)


def tidy(settings: Settings) -> None:
    with transaction(engine_for(settings.database())) as connection:
        assays.remove_unpublished(connection)
        uploads.drop_spent(connection)
        blobs.expire(connection, cache, CACHE_DAYS)
