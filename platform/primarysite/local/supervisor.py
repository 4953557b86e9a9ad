"""The process that `up` leaves behind, to restart the services that die and to expire their logs."""

import logging
import os
import shutil
import time

from filelock import Timeout

from primarysite.errors import PrimarysiteError
from primarysite.local import log_files, stack
from primarysite.local.processes import Service
from primarysite.settings import Settings

_LOOK_SECONDS = 2
_LONGEST_PAUSE_SECONDS = 16
_ROOM_TO_START = 32 * 2**20

log = logging.getLogger(__name__)


def run_forever(settings: Settings) -> None:
    """Until its home is removed, or has another supervisor."""
    log.info("The supervisor is ready.")
    pause = _LOOK_SECONDS
    while True:
        time.sleep(pause)
        recorded = Service(settings.home, "supervisor").process()
        if recorded is None or recorded.pid != os.getpid():
            return
        try:
            _look(settings)
            pause = _LOOK_SECONDS
        except Timeout:
            pass  # Someone is starting or stopping the services.
        except Exception as error:
            log.error("%s", error, exc_info=not isinstance(error, PrimarysiteError | OSError))
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


def _look(settings: Settings) -> None:
    with stack.lock(settings).acquire(blocking=False):
        # On a full disk a service could not even say that it had started.
        if shutil.disk_usage(settings.home).free > _ROOM_TO_START and (dead := stack.stopped(settings)):
            log.warning("Restarting %s.", ", ".join(dead), extra={"services": dead})
            stack.revive(settings)
        log_files.rotate(settings.home / "logs", settings.log_days)
