"""Running one job in a worker: claim it, keep its lease, publish it or record why not."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta
from importlib import import_module

from sqlalchemy import Engine

from primarysite.errors import PrimarysiteError
from primarysite.jobs import queue
from primarysite.jobs.context import Context, Publish
from primarysite.settings import Settings
from primarysite.store import jobs
from primarysite.store.actor import acting_as
from primarysite.store.database import UnreachableError, engine_for, transaction
from primarysite.store.tables.jobs import LOADING_KINDS

_BEAT_SECONDS = 0.5

log = logging.getLogger(__name__)


class Heartbeat:
    """Renews the lease and reports progress from a thread, since a fit may not return for minutes."""

    def __init__(
        self, engine: Engine, attempt: jobs.Attempt, lease: timedelta, abort: Callable[[], None]
    ) -> None:
        self._engine, self._attempt, self._lease, self._abort = engine, attempt, lease, abort
        self._progress: tuple[str | None, float] = (None, 0)
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> "Heartbeat":
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stopped.set()
        self._thread.join()

    def report(self, stage: str, fraction: float) -> None:
        self._progress = (stage, fraction)

    def _beat(self) -> None:
        while not self._stopped.wait(_BEAT_SECONDS):
            try:
                with transaction(self._engine) as connection:
                    is_ours = jobs.renew(connection, self._attempt, self._lease, *self._progress)
            except Exception:
                log.warning("Job %s could not renew its lease.", self._attempt.job_id)
                continue
            if not is_ours:
                log.warning("Job %s was cancelled or given to another worker.", self._attempt.job_id)
                self._abort()
                return


def work_of(kind: str) -> Callable[[Context], Publish]:
    run: Callable[[Context], Publish] = import_module(f"primarysite.jobs.{kind}").run
    return run


def run_job(settings: Settings, job_id: int, abort: Callable[[], None]) -> None:
    """`abort` is called from another thread when the job is no longer ours."""
    engine = engine_for(settings.database())
    lease = timedelta(seconds=settings.lease_seconds)
    with transaction(engine) as connection:
        attempt = jobs.claim(connection, job_id, lease)
    if attempt is None:
        return
    log.info("Job %s (%s): attempt %s.", job_id, attempt.kind, attempt.number)
    try:
        with acting_as(attempt.submitted_by):
            with Heartbeat(engine, attempt, lease, abort) as heartbeat:
                publish = work_of(attempt.kind)(
                    Context(job_id, attempt.parameters, settings, engine, heartbeat.report)
                )
            # The lock on the job's row keeps the sweeper away, however long this takes.
            with transaction(engine) as connection:
                if jobs.hold(connection, attempt):
                    jobs.succeed(connection, attempt, publish(connection))
    except Exception as error:
        _record(engine, attempt, error)
    queue.wake(settings)


def _record(engine: Engine, attempt: jobs.Attempt, error: Exception) -> None:
    cause = str(error)
    if not isinstance(error, PrimarysiteError):
        log.exception("Job %s failed.", attempt.job_id)
        cause = f"{type(error).__name__}: {cause.partition(chr(10))[0]}"
    cause = cause.replace("\0", "")
    with transaction(engine) as connection:
        if isinstance(error, UnreachableError):
            jobs.put_back(connection, attempt, cause)
        else:
            jobs.fail(
                connection,
                attempt,
                cause + ("\nNothing was stored." if attempt.kind in LOADING_KINDS else ""),
            )
