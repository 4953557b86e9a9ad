"""The institute's own drop folder. Whatever is in it is the dataset."""

import os
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import psutil
from pydantic import Field, field_validator

from primarysite.formats.files import InputFile
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under, why_never_read
from primarysite.measurements import Kind
from primarysite.sources.contract import (
    Fetched,
    Item,
    Listing,
    PostponedError,
    Remote,
    Service,
    SourceError,
    digest,
)
from primarysite.sources.settings import SourceSettings

if TYPE_CHECKING:
    from primarysite.sources.downloads import Downloads

_UNFINISHED = (".part", ".partial", ".filepart", ".crdownload", ".download", ".tmp", ".temp", ".incomplete")
_WATCH_SECONDS = 2
BUSY = "it is still being written"


class FolderSettings(SourceSettings):
    path: Path
    settle: float = Field(default=30, ge=0)
    kind: list[Kind] = Field(default=[], max_length=1)

    @field_validator("path")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    def read_options(self) -> ReadOptions:
        return ReadOptions.parse(next(iter(self.kind), None), self.build, self.unit, self.panel)


class Folder(Service):
    Settings = FolderSettings
    SCHEDULE = "0 * * * *"
    settings: FolderSettings

    def listing(self, known: Collection[str]) -> Listing:
        root = self.settings.path
        if not root.is_dir():
            raise SourceError(f"{root} is not a folder on this worker. Is it mounted?")
        listing, paths = Listing([]), {}
        for file in files_under([root]):
            name = file.name.removeprefix(f"{root}/")
            if reason := BUSY if name.lower().endswith(_UNFINISHED) else why_never_read(file):
                listing.not_read[name] = reason
            else:
                paths[name] = str(file.path)
        files = self._watched(paths)
        listing.not_read |= {file.name: BUSY for file in files if file.is_busy}
        if known and not files:
            raise SourceError(f"{root} is empty. Is it mounted?")
        if known or not all(file.is_busy for file in files):
            version = digest([(file.name, file.stamp, file.is_busy) for file in files])
            listing.items.append(Item("folder", files, version, needs_assays=False))
        return listing

    def _watched(self, paths: dict[str, str]) -> list[Remote]:
        """Someone who waits for a sync has just put the files there, so young ones are watched, not left."""
        first = {name: os.stat(path) for name, path in paths.items()}  # noqa: PTH116
        settle = min(self.settings.settle, _WATCH_SECONDS) if self.is_attended else self.settings.settle
        # A time in the future is another machine's clock, and would keep a file out for as long.
        ages = {name: abs(time.time() - stat.st_mtime) for name, stat in first.items()}
        young = {name for name, age in ages.items() if age < settle}
        until = time.monotonic() + settle - min((ages[name] for name in young), default=settle)
        writing = set(_open_for_writing())
        if self.is_attended:
            time.sleep(max(0, until - time.monotonic()))
            young = {name for name in young if _stamp_now(paths[name]) != _stamp(first[name])}
        return [
            Remote(
                name, path, first[name].st_size, None, _stamp(first[name]), name in young or path in writing
            )
            for name, path in paths.items()
        ]

    def fetch(self, items: Sequence[Item], downloads: "Downloads") -> list[Fetched]:
        return [
            Fetched(
                item, {own: InputFile(Path(own.location), own.name, is_named=False) for own in item.files}
            )
            for item in items
        ]

    def confirm(self, fetched: Fetched) -> None:
        for remote in fetched.files:
            if not remote.is_busy and _stamp_now(remote.location) != remote.stamp:
                raise PostponedError(f"{remote.name} changed while the folder was being read.")


def _stamp(stat: os.stat_result) -> str:
    """A copy can keep its original's time of modification, but not its time of change."""
    return f"{stat.st_size:x}-{stat.st_mtime_ns:x}-{stat.st_ctime_ns:x}"


def _stamp_now(path: str) -> str | None:
    try:
        return _stamp(os.stat(path))  # noqa: PTH116
    except FileNotFoundError:
        return None


def _open_for_writing() -> Iterator[str]:
    """As far as this machine and account can see."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            yield from (file.path for file in process.open_files() if file.mode != "r")
