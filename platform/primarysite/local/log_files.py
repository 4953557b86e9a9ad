"""Expiry of the logs of a home."""

import gzip
import os
import shutil
import time
from pathlib import Path

LARGEST_BYTES = 32 * 2**20
MOST_KEPT = 100
_DAY = 24 * 3600


def rotate(folder: Path, days: float) -> None:
    """Set each log aside daily, or once it is large. Remove what was set aside more than `days` ago."""
    now, stamp = time.time(), folder / ".rotated"
    if not stamp.exists():
        stamp.touch()
    is_new_day = now - stamp.stat().st_mtime > _DAY
    due = [log for log in folder.glob("*.log") if log.stat().st_size > (0 if is_new_day else LARGEST_BYTES)]
    if due or is_new_day:
        _expire(folder, now - days * _DAY)
    for log in due:
        _set_aside(log)
    if is_new_day:
        stamp.touch()


def _expire(folder: Path, before: float) -> None:
    for log in folder.glob("*.log"):
        for age, old in enumerate(sorted(folder.glob(f"{log.name}.*.gz"), reverse=True), 1):
            if age >= MOST_KEPT or old.stat().st_mtime < before:
                old.unlink()


def _set_aside(log: Path) -> None:
    """Copied and emptied, since its service keeps it open."""
    old = log.with_name(f"{log.name}.{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}.gz")
    with log.open("rb") as lines, gzip.open(old, "ab", compresslevel=1) as copy:
        shutil.copyfileobj(lines, copy)
        os.truncate(log, 0)
