"""Running one job in a worker: claim it, keep its lease, publish it or record why not."""

import errno
import logging
import os
import re
import signal
import socket
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import timedelta
from importlib import import_module

from sqlalchemy import Engine

from primarysite.collector import collector_paused
from primarysite.errors import PrimarysiteError
from primarysite.jobs import queue
from primarysite.jobs.context import Context, Publish
from primarysite.jobs.heartbeat import OUT_OF_MEMORY, Heartbeat
from primarysite.settings import Settings
from primarysite.store import jobs
from primarysite.store.actor import acting_as
from primarysite.store.database import UnreachableError, engine_for, transaction
from primarysite.store.tables.jobs import LOADING_KINDS

_DEATHS = {
    "signal 9 (SIGKILL)": "was killed (signal 9), perhaps for running out of memory",
    f"exitcode {OUT_OF_MEMORY}": "ran out of memory",
    "exitcode 1": "hung or exited; the worker's log says where",
}
_FULL = (errno.ENOSPC, errno.EDQUOT)

log = logging.getLogger(__name__)


def work_of(kind: str) -> Callable[[Context], Publish]:
    run: Callable[[Context], Publish] = import_module(f"primarysite.jobs.{kind}").run
    return run


def run_job(settings: Settings, job_id: int, message_id: str, abort: Callable[[int], object]) -> None:
    """`abort` ends the process with a code. Another thread calls it when the job cannot go on here."""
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
            with transaction(engine) as connection, collector_paused():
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


def watch_over(settings: Settings, pids: Mapping[str, int]) -> None:
    """For a worker's busy children, by their messages. Native code may stop a child's own heartbeat."""
    if not pids:
        return
    with suppress(PrimarysiteError), transaction(engine_for(settings.database())) as connection:
        for message_id in jobs.renew_deliveries(
            connection, list(pids), timedelta(seconds=settings.lease_seconds)
        ):
            with suppress(ProcessLookupError):
                os.kill(pids[str(message_id)], signal.SIGKILL)
