"""The thread that keeps a running job's lease, and ends its process if the job cannot go on."""

import errno
import faulthandler
import logging
import sys
import threading
from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import Engine

from primarysite.store import jobs
from primarysite.store.database import transaction
from primarysite.store.tables.jobs import LOADING_KINDS

OUT_OF_MEMORY = errno.ENOMEM
"""The exit code of a process that could not allocate."""
_BEAT_SECONDS = 0.5
_STUCK_SECONDS = 15
_LONGEST_CALL_SECONDS = 12 * 3600

log = logging.getLogger(__name__)


class Heartbeat:
    """Renews the lease and reports progress from a thread, since a fit may not return for minutes."""

    def __init__(
        self, engine: Engine, attempt: jobs.Attempt, lease: timedelta, abort: Callable[[int], object]
    ) -> None:
        # With no transaction to end, a beat that is held up leaves the job's row unlocked.
        self._engine = engine.execution_options(isolation_level="AUTOCOMMIT")
        self._attempt, self._lease, self._abort = attempt, lease, abort
        # Code that keeps the interpreter's lock stops this thread too, and the worker renews the lease.
        # In a fit that is LAPACK at work. In a load it is a runaway regular expression.
        self._patience = lease.total_seconds() if attempt.kind in LOADING_KINDS else _LONGEST_CALL_SECONDS
        self._progress: tuple[str | None, float] = (None, 0)
        self._unraised: list[sys.UnraisableHookArgs] = []
        self._usual_hook = sys.unraisablehook
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> "Heartbeat":
        # A thread that finds no memory for its first frame dies unheard, and leaves its starter waiting
        # for ever. Only this hook learns of it, and it can have no frame either.
        sys.unraisablehook = self._unraised.append
        self._arm_watchdog(0)
        self._thread.start()
        self._arm_watchdog(self._patience)
        return self

    def __exit__(self, *error: object) -> None:
        self._stopped.set()
        self._thread.join()
        sys.unraisablehook = self._usual_hook
        faulthandler.cancel_dump_traceback_later()

    def report(self, stage: str, fraction: float) -> None:
        self._progress = (stage, fraction)

    def _arm_watchdog(self, seconds: float) -> None:
        """It ends the process from outside Python, unless it is armed again in time."""
        faulthandler.dump_traceback_later(seconds + _STUCK_SECONDS, exit=True, file=2)

    def _hear_unraised(self) -> None:
        while self._unraised:
            unraised = self._unraised.pop()
            if unraised.exc_type is MemoryError:
                self._abort(OUT_OF_MEMORY)
            self._usual_hook(unraised)

    def _beat(self) -> None:
        try:
            self._keep_lease()
        except MemoryError:
            self._abort(OUT_OF_MEMORY)

    def _keep_lease(self) -> None:
        while not self._stopped.wait(_BEAT_SECONDS):
            try:
                self._hear_unraised()
                self._arm_watchdog(self._patience)
                with transaction(self._engine) as connection:
                    is_ours = jobs.renew(connection, self._attempt, self._lease, *self._progress)
            except MemoryError:
                raise
            except Exception:
                log.warning("Job %s could not renew its lease.", self._attempt.job_id)
                continue
            if not is_ours:
                log.warning("Job %s was cancelled or given to another worker.", self._attempt.job_id)
                self._abort(1)
                return
