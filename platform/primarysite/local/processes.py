"""Services as detached processes, each with a log and a record of its pid."""

import json
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from primarysite.errors import PrimarysiteError
from primarysite.whole_files import write_private

_START_SECONDS = 300  # PostgreSQL may have a log to replay.


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, exist_ok=True)
    return path


@dataclass(frozen=True)
class Service:
    home: Path
    name: str

    @property
    def log(self) -> Path:
        return self.home / "logs" / f"{self.name}.log"

    @property
    def _record(self) -> Path:
        return self.home / "run" / f"{self.name}.json"

    def _recorded(self) -> dict[str, Any]:
        return json.loads(self._record.read_text()) if self._record.exists() else {}

    @property
    def configuration(self) -> str | None:
        """What it was started with, to tell whether it must be restarted."""
        return self._recorded().get("configuration")

    def process(self) -> psutil.Process | None:
        """Pids are reused, so the start time must match too."""
        with suppress(KeyError, psutil.Error):
            record = self._recorded()
            process = psutil.Process(record["pid"])
            if abs(_uptime_at_start(process) - record["started"]) < 0.05 and _is_alive(process):
                return process
        return None

    def start(
        self, command: Sequence[str | Path], configuration: str = "", options: Mapping[str, Any] | None = None
    ) -> int:
        """Returns where its output begins in the log. `options` go to `Popen`."""
        private_folder(self.log.parent)
        private_folder(self._record.parent)
        with self.log.open("ab") as log:
            offset = log.tell()
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                start_new_session=True,
                **(options or {}),
            )
        # It outlives us on purpose. Should it not, the thread spares it from staying a zombie.
        started = _uptime_at_start(psutil.Process(child.pid))
        threading.Thread(target=child.wait, daemon=True).start()
        record = {"pid": child.pid, "started": started, "configuration": configuration}
        try:
            write_private(self._record, json.dumps(record))
        except OSError:
            child.kill()  # Without its record, nothing could stop it.
            raise
        return offset

    def await_ready(self, offset: int, sign: str) -> None:
        """Wait for `sign` in its log."""
        deadline = time.monotonic() + _START_SECONDS
        while True:
            is_running = self.process() is not None
            with self.log.open("rb") as log:
                log.seek(offset)
                output = log.read().decode(errors="replace")
            if is_running and sign in output:
                return
            if not is_running or time.monotonic() > deadline:
                tail = "\n".join(output.strip().splitlines()[-8:])
                raise PrimarysiteError(f"The {self.name} did not start. {self.log} ends:\n{tail}")
            time.sleep(0.03)

    def stop(self, how: signal.Signals, seconds: float) -> bool:
        """Ask, then kill what is left. Returns whether it was running."""
        process = self.process()
        if process:
            with suppress(psutil.NoSuchProcess):
                # The supervisor's children are services, each to be stopped in its own way.
                family = [process, *([] if self.name == "supervisor" else process.children(recursive=True))]
                process.send_signal(how)
                for member in _outlasting(family, seconds):
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
                _outlasting(family, 5)
        self._record.unlink(missing_ok=True)
        return process is not None


def _uptime_at_start(process: psutil.Process) -> float:
    """Unlike the time of day, this stays put when the clock is set."""
    return process.create_time() - psutil.boot_time()


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _outlasting(processes: list[psutil.Process], seconds: float) -> list[psutil.Process]:
    deadline = time.monotonic() + seconds
    while (processes := list(filter(_is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.03)
    return processes
