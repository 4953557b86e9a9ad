"""The faults. Each strikes only the harness's own installation, by process id, and lasts for its `with` block."""

import os
import resource
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from primarysite.jobs import queue
from primarysite.local import stack
from primarysite.local.processes import Service
from primarysite.settings import Settings

DISK_BYTES = 3 * 2**30


@contextmanager
def own_disk(folder: Path) -> Iterator[None]:
    """A small file system in memory, which only root can mount."""
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES},mode=755", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@dataclass(frozen=True)
class Faults:
    settings: Settings

    def by_name(self) -> dict[str, Callable[[int, str], AbstractContextManager[None]]]:
        faults = {
            "kill the worker's children": lambda *_: self.killed("worker", parent=False),
            "kill the worker": lambda *_: self.killed("worker"),
            "kill the scheduler and the worker": lambda *_: self.killed("scheduler", "worker"),
            "kill Redis": lambda *_: self.killed("redis"),
            "wipe Redis": lambda *_: self.wiped_redis(),
            "kill PostgreSQL": lambda *_: self.killed("postgres"),
            "run out of memory": lambda *_: self.no_memory(),
            "deliver twice": self.delivered_again,
        }
        return faults | (
            {"fill the disk": lambda *_: self.full_disk()} if self.settings.home.is_mount() else {}
        )

    def process(self, name: str) -> psutil.Process:
        process = Service(self.settings.home, name).process()
        assert process, f"the {name} is not running"
        return process

    @contextmanager
    def killed(self, *names: str, parent: bool = True) -> Iterator[None]:
        """The lock keeps the supervisor from restarting them."""
        with stack.lock(self.settings):
            for service in map(self.process, names):
                for process in [service] * parent + service.children():
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            yield

    @contextmanager
    def wiped_redis(self) -> Iterator[None]:
        """Meanwhile the worker takes no message, so that there are some to lose."""
        worker = self.process("worker")
        worker.suspend()
        try:
            yield
            queue.redis_client(self.settings.redis()).flushall()
        finally:
            worker.resume()

    @contextmanager
    def delivered_again(self, job_id: int, kind: str) -> Iterator[None]:
        queue.send(self.settings, [(job_id, kind)] * 2)
        yield
        queue.send(self.settings, [(job_id, kind)])

    @contextmanager
    def no_memory(self) -> Iterator[None]:
        """The worker's children can map no more, so their next large allocation fails."""
        children = self.process("worker").children()

        def limit(size: int) -> None:
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.rlimit(resource.RLIMIT_AS, (size, resource.RLIM_INFINITY))

        limit(2**20)
        try:
            yield
        finally:
            limit(resource.RLIM_INFINITY)

    @contextmanager
    def full_disk(self) -> Iterator[None]:
        """It holds the database, the scratch space and the logs. Shrinking it first makes it fill at once."""
        home = self.settings.home
        assert home.is_mount()
        self._resize(shutil.disk_usage(home).used + 2**25)
        try:
            with (home / "ballast").open("wb", buffering=0) as ballast, suppress(OSError):
                while True:
                    os.write(ballast.fileno(), bytes(2**20))
            yield
        finally:
            (home / "ballast").unlink()
            self._resize(DISK_BYTES)

    def _resize(self, size: int) -> None:
        subprocess.run(["mount", "-o", f"remount,size={size}", self.settings.home], check=True)
