"""Downloads that resume where they broke, are verified, and outlast their worker."""

import io
import re
import tarfile
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Protocol

import httpx

from primarysite.formats.files import md5_of
from primarysite.sources.contract import Item, Remote, SourceError, digest
from primarysite.sources.http import AS_STORED, Http, PassingError, gist, shown, stamp_of

_BUNDLE_ALLOWANCE = 2**24
_PAGE = re.compile(
    rb'\s*(<!doctype html|<html|<\?xml|<head|<body|<error|\{\s*"(message|error)")', re.IGNORECASE
)


class Shelf(Protocol):
    """Where any worker can find a verified file that has not been loaded yet."""

    def put(self, key: str, path: Path) -> None: ...
    def take(self, key: str, path: Path) -> bool: ...
    def remove(self, keys: list[str]) -> None: ...


class Downloads:
    """A file has its final name only once it is whole and verified."""

    def __init__(self, http: Http, folder: Path, shelf: Shelf, sync_id: int) -> None:
        self._http, self._folder, self._shelf, self._sync_id = http, folder, shelf, sync_id

    def path(self, item: Item, remote: Remote) -> Path:
        """Without a version, only another attempt at the same sync may trust the file."""
        return self._folder / digest(remote.md5 or [remote.location, item.version or self._sync_id], item.key)

    def get(self, item: Item, remote: Remote) -> Path:
        path = self.path(item, remote)
        part, copy = path.with_suffix(".part"), path.with_suffix(".copy")
        if path.exists():
            return path
        if self._shelf.take(path.name, copy):
            return copy.rename(path)
        transfer = _Transfer(self._http, remote, part)
        self._http.patiently(transfer.attempt)
        self._shelf.put(path.name, part)
        return part.rename(path)

    def get_bundle(self, url: str, items: Sequence[Item]) -> None:
        """Ask for files named ID/NAME in one tar archive. If it breaks off, its whole members are kept."""
        wanted = {item.files[0].name.partition("/")[0]: item for item in items}
        most = 2 * sum(item.files[0].size or 0 for item in items) + _BUNDLE_ALLOWANCE
        with tempfile.TemporaryFile(dir=self._folder) as file:
            with (
                self._http.open(
                    "POST", url, use="data", json={"ids": list(wanted)}, headers=AS_STORED
                ) as response,
                suppress(httpx.RequestError),
            ):
                for piece in takewhile(lambda _: file.tell() < most, response.iter_raw()):
                    self._http.sleep(0)
                    file.write(piece)
            file.seek(0)
            with suppress(tarfile.TarError), tarfile.open(fileobj=file, mode="r|*") as bundle:
                for member in bundle:
                    item = wanted.get(member.name.partition("/")[0])
                    if item and member.size == item.files[0].size and (stream := bundle.extractfile(member)):
                        self._accept(item, stream.read())

    def _accept(self, item: Item, content: bytes) -> None:
        if md5_of(io.BytesIO(content)) == item.files[0].md5:
            path = self.path(item, item.files[0])
            path.with_suffix(".copy").write_bytes(content)
            path.with_suffix(".copy").rename(path)

    def discard(self, items: Iterable[Item]) -> None:
        remotes = ((item, own) for item in items for own in item.files if own.location.startswith("http"))
        paths = [self.path(*pair) for pair in remotes]
        self._shelf.remove([path.name for path in paths])
        for path in paths:
            path.unlink(missing_ok=True)


class _Transfer:
    def __init__(self, http: Http, remote: Remote, part: Path) -> None:
        self._http, self._remote, self._part = http, remote, part
        self._stamp = remote.stamp
        self._size = remote.size if remote.md5 else None
        self._furthest = self._have()

    def _have(self) -> int:
        return self._part.stat().st_size if self._part.exists() else 0

    def attempt(self) -> None:
        try:
            if self._have() != self._size or not self._part.exists():
                self._receive()
            if self._size is not None and self._have() < self._size:
                raise PassingError(
                    f"{self._remote.name} ended after {self._have():,} of {self._size:,} bytes."
                )
        except PassingError as error:
            error.made_progress = self._have() > self._furthest
            self._furthest = max(self._furthest, self._have())
            raise
        self._verify()

    def _receive(self) -> None:
        headers = dict(AS_STORED)
        if start := self._have():
            headers["Range"] = f"bytes={start}-"
            if self._stamp and not self._stamp.startswith("W/"):
                headers["If-Range"] = self._stamp
        with self._http.open("GET", self._remote.location, {416}, "data", headers=headers) as response:
            is_resumed = response.status_code in (206, 416)
            if is_resumed and not self._continues(response, start):
                self._start_over("could not be resumed")
            extent = response.headers.get("Content-Range" if is_resumed else "Content-Length", "")
            length = extent.rpartition("/")[2]
            if not self._remote.md5:
                self._size, self._stamp = int(length) if length.isdecimal() else None, stamp_of(response)
            with self._part.open("ab" if is_resumed else "wb", buffering=0) as stream:
                for piece in response.iter_raw():
                    if not stream.tell() and _PAGE.match(piece):
                        raise PassingError(
                            f"{shown(self._remote.location)} is an error page: {gist(piece[:4096])}."
                        )
                    self._http.sleep(0)
                    stream.write(piece)
                    if self._size is not None and stream.tell() > self._size:
                        self._start_over(f"is longer than the {self._size:,} bytes listed")

    def _continues(self, response: httpx.Response, start: int) -> bool:
        """Whether this is the rest of the same file."""
        span = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
        is_same = self._stamp is None or stamp_of(response) in (None, self._stamp)
        return bool(span and int(span[1]) == start and self._size in (None, int(span[2])) and is_same)

    def _verify(self) -> None:
        if self._remote.md5:
            with self._part.open("rb") as stream:
                found = md5_of(stream)
            if found != self._remote.md5:
                self._start_over(f"has the MD5 checksum {found}, but is listed with {self._remote.md5}")
        elif not self._have():
            raise SourceError(f"{shown(self._remote.location)} is empty.")

    def _start_over(self, fault: str) -> None:
        self._part.unlink(missing_ok=True)
        raise PassingError(f"{self._remote.name} {fault}.")
