"""The scheduler's loop. On the queue, upkeep would wait behind the jobs that it must rescue."""

import logging
import threading
import time
from collections.abc import Callable

from primarysite.errors import PrimarysiteError
from primarysite.jobs import presence, schedule, sweep
from primarysite.settings import Settings
from primarysite.store import analysts
from primarysite.store.database import engine_for, transaction

_TIDY_SECONDS = 300
_TALLY_SECONDS = 5
_ANALYSTS_SECONDS = 2

log = logging.getLogger(__name__)


def run_forever(settings: Settings) -> None:
    """Each duty has a thread, so that a slow one delays no other. A second scheduler does no harm."""
    duties: list[tuple[Callable[[Settings], object], float]] = [
        (sweep.tidy, _TIDY_SECONDS),
        (sweep.tally, _TALLY_SECONDS),
        (schedule.tick, min(presence.EVERY_SECONDS, settings.lease_seconds / 4)),
        (_end_overdue_queries, _ANALYSTS_SECONDS),
    ]
    for duty, seconds in duties:
        threading.Thread(target=_repeat, args=(duty, settings, seconds), daemon=True).start()
    log.info("The scheduler is ready.")
    _repeat(_recover, settings, min(presence.EVERY_SECONDS, settings.lease_seconds / 4))


def _recover(settings: Settings) -> None:
    sweep.recover(settings)
    presence.announce(settings, "scheduler")


def _end_overdue_queries(settings: Settings) -> None:
    with transaction(engine_for(settings.database())) as connection:
        analysts.end_overdue(connection)


def _repeat(duty: Callable[[Settings], object], settings: Settings, seconds: float) -> None:
    while True:
        try:
            duty(settings)
        except PrimarysiteError as error:
            log.warning("%s", error)
        except Exception:
            log.exception("Upkeep failed, and will be tried again.")
        time.sleep(seconds)
