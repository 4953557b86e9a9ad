"""Running one job in a worker: claim it, keep its lease, publish it or record why not."""

import errno
import faulthandler
import logging
import re
import socket
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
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
_STUCK_SECONDS = 15
OUT_OF_MEMORY = errno.ENOMEM
"""The exit code of a process that could not allocate."""
_DEATHS = {
    "signal 9 (SIGKILL)": "was killed (signal 9), perhaps for running out of memory",
    f"exitcode {OUT_OF_MEMORY}": "ran out of memory",
    "exitcode 1": "hung or exited; the worker's log says where",
}
_FULL = (errno.ENOSPC, errno.EDQUOT)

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
        self._arm_watchdog(0)  # Starved of memory, even starting a thread can hang.
        self._thread.start()
        self._arm_watchdog(self._lease.total_seconds())
        return self

    def __exit__(self, *error: object) -> None:
        self._stopped.set()
        self._thread.join()
        faulthandler.cancel_dump_traceback_later()

    def report(self, stage: str, fraction: float) -> None:
        self._progress = (stage, fraction)

    def _arm_watchdog(self, seconds: float) -> None:
        """Code that keeps the interpreter's lock, such as a runaway regular expression, stops the beat too.

        By the time this ends the process, from outside Python, the job is long since another's.
        """
        faulthandler.dump_traceback_later(seconds + _STUCK_SECONDS, exit=True, file=2)

    def _beat(self) -> None:
        while not self._stopped.wait(_BEAT_SECONDS):
            try:
                self._arm_watchdog(self._lease.total_seconds())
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


def run_job(settings: Settings, job_id: int, message_id: str, abort: Callable[[], None]) -> None:
    """`abort` ends the process. It is called from another thread when the job is no longer ours."""
    engine = engine_for(settings.database())
    lease = timedelta(seconds=settings.lease_seconds)
    try:
        with transaction(engine) as connection:
            attempt = jobs.claim(connection, job_id, lease, socket.gethostname(), message_id)
        if attempt is not None:
            _try(settings, attempt, Heartbeat(engine, attempt, lease, abort))
            queue.wake(settings)
    except UnreachableError as error:
        log.warning("%s The sweeper will see to job %s.", error, job_id, extra={"job_id": job_id})


def _try(settings: Settings, attempt: jobs.Attempt, heartbeat: Heartbeat) -> None:
    engine, began = engine_for(settings.database()), time.monotonic()
    about = {"job_id": attempt.job_id, "kind": attempt.kind, "attempt": attempt.number}
    log.info("Job started.", extra=about)
    try:
        with acting_as(attempt.submitted_by):
            with heartbeat:
                context = Context(attempt.job_id, attempt.parameters, settings, engine, heartbeat.report)
                publish = work_of(attempt.kind)(context)
            # The lock on the job's row keeps the sweeper away, however long this takes.
            with transaction(engine) as connection:
                if jobs.hold(connection, attempt):
                    jobs.succeed(connection, attempt, publish(connection))
    except Exception as error:
        if isinstance(shortage := _shortage_behind(error), MemoryError):
            raise shortage from None  # Libraries may be left in any state, so the process must go.
        # An error's text may quote patients' data, so it goes to the job's row and not to the log.
        where = [] if isinstance(error, PrimarysiteError) else traceback.format_tb(error.__traceback__)
        log.error("Job failed.", extra=about | {"error": type(error).__name__, "traceback": "".join(where)})
        _record(engine, attempt, shortage or error)
    else:
        log.info("Job ended.", extra=about | {"seconds": round(time.monotonic() - began, 3)})


def _record(engine: Engine, attempt: jobs.Attempt, error: Exception) -> None:
    """Bad input fails a job at once. After an outage or a crash it is tried again."""
    cause = _cause(error).replace("\0", "").encode(errors="replace").decode()
    if attempt.kind in LOADING_KINDS:
        cause += "\nNothing was stored."
    with transaction(engine) as connection:
        if isinstance(error, UnreachableError | OSError):
            jobs.put_back(connection, attempt, cause, after_pause=True)
        elif isinstance(error, PrimarysiteError):
            jobs.fail(connection, attempt, cause)
        else:
            jobs.put_back(connection, attempt, cause)


def _shortage_behind(error: BaseException | None) -> Exception | None:
    """A reader takes any fault for damage to its file, even a full disk."""
    while error is not None:
        if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno in _FULL):
            return error
        error = error.__context__
    return None


def _cause(error: Exception) -> str:
    if isinstance(error, PrimarysiteError):
        return str(error)
    if isinstance(error, OSError) and error.errno in _FULL:
        return f"The disk of the worker on {socket.gethostname()} is full."
    return f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"


def record_death(settings: Settings, message_id: str, pools_report: str) -> None:
    """The process that was given this message has died."""
    found = re.search(r"signal \d+( \(\w+\))?|exitcode -?\d+", pools_report)
    how = found[0] if found else pools_report
    cause = f"Its process on {socket.gethostname()} {_DEATHS.get(how, f'died of {how}')}."
    with suppress(UnreachableError):
        with transaction(engine_for(settings.database())) as connection:
            jobs.put_back_delivery(connection, message_id, cause)
        queue.wake(settings)
