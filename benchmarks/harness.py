"""What the benchmarks share: an installation of their own, and clocks."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import psutil
import psycopg

from primarysite.local import stack
from primarysite.local.processes import Service
from primarysite.settings import Settings

_UNCOUNTED = "SELECT dataset_id, max(number) FROM store.release GROUP BY 1 EXCEPT SELECT * FROM store.tally"


@contextmanager
def installation(
    disk: Callable[[Path], AbstractContextManager[Any]] = nullcontext, **chosen: object
) -> Iterator[Settings]:
    """A new home, removed afterwards. Settings that are not `chosen` have their defaults."""
    for name in [name for name in os.environ if name.startswith("PRIMARYSITE_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="primarysite-benchmark-") as home, disk(Path(home)):
        os.environ.update(
            {f"PRIMARYSITE_{name.upper()}": str(value) for name, value in (chosen | {"home": home}).items()}
        )
        settings = Settings()
        try:
            stack.up(settings)
            yield settings
        finally:
            stack.down(settings)


def timed(work: Callable[[], Any]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def command(*arguments: str | Path) -> Any:
    """As a user runs it: a new process, which waits for its job."""
    return json.loads(subprocess.check_output([sys.executable, "-m", "primarysite", *arguments, "--json"]))


def settle(settings: Settings) -> None:
    """So that one measurement does not pay for the writes of the one before, or for the scheduler's counts."""
    with psycopg.connect(settings.database(), autocommit=True) as connection:
        while connection.execute(_UNCOUNTED).fetchone():
            time.sleep(1)
        connection.execute("SET client_min_messages = error")
        connection.execute("VACUUM ANALYZE")
        connection.execute("CHECKPOINT")
    os.sync()


@contextmanager
def peak_memory(settings: Settings) -> Iterator[Callable[[], float]]:
    """The most GB that any worker process has held, sampled while the block runs."""
    worker = Service(settings.home, "worker").process()
    assert worker
    peaks, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.25):
            with suppress(OSError, psutil.Error):
                for child in worker.children():
                    status = Path(f"/proc/{child.pid}/status").read_text()
                    peaks.extend(int(kb) / 1e6 for kb in re.findall(r"VmHWM:\s*(\d+)", status))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield lambda: max(peaks)
    finally:
        done.set()
        watcher.join()


def query_seconds(settings: Settings, query: str, repeats: int = 5) -> float:
    """The median of warm runs, with every row fetched. Each is planned anew."""
    with psycopg.connect(settings.database(), prepare_threshold=None) as connection:
        connection.execute("SET search_path = analytics")
        assert connection.execute(query.encode()).rowcount, query
        return statistics.median(timed(lambda: connection.execute(query.encode())) for _ in range(repeats))


def report(what: str, value: str) -> None:
    print(f"{what:<62}{value}", flush=True)
