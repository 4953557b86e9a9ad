"""Folders for a job's temporary files. Those that a killed worker leaves hold patients' data, and must go."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from primarysite.settings import Settings

# A folder exists for a moment before its lock does.
_YOUNG_SECONDS = 60


@contextmanager
def scratch_folder(settings: Settings) -> Iterator[Path]:
    """In the home: the system's temporary folder is often small, or in memory."""
    settings.home.mkdir(parents=True, exist_ok=True)
    (settings.home / "scratch").mkdir(mode=0o700, exist_ok=True)
    remove_abandoned(settings)
    with tempfile.TemporaryDirectory(dir=settings.home / "scratch") as folder, FileLock(Path(folder, "lock")):
        yield Path(folder)


def remove_abandoned(settings: Settings) -> None:
    for folder in settings.home.glob("scratch/*"):
        with suppress(Timeout, FileNotFoundError):
            if time.time() - folder.stat().st_mtime > _YOUNG_SECONDS:
                with FileLock(folder / "lock", blocking=False):
                    shutil.rmtree(folder)
