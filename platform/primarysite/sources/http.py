"""Asking a service: in turn with other workers, patiently, and with a cause for every failure."""

import json
import re
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from importlib.metadata import version
from typing import Any, Protocol, TypeVar

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential, wait_random

from primarysite.sources.contract import Remote, SourceError
from primarysite.wording import quoted

Result = TypeVar("Result")

ATTEMPTS = 5
AS_STORED = {"Accept-Encoding": "identity"}
"""Sizes, ranges and checksums are of the file, and not of a compressed transfer."""
LONGEST_WAIT_SECONDS = 900
_LARGEST_ANSWER = 64 * 2**20
# The GDC and NCBI have both answered 403 to requests that worked a moment later.
_PASSING = {403, 408, 425, 429, 500, 502, 503, 504}


class PassingError(SourceError):
    """Trying again may work."""

    made_progress = False


class Turns(Protocol):
    """What all workers share about each host."""

    def take(self, host: str, spacing: float) -> float:
        """Book a request. Returns the seconds until it may be made."""

    def pause(self, host: str, seconds: float) -> float:
        """Hold all requests back for at least this long. Returns the seconds that the pause has to run."""


def shown(url: str | httpx.URL) -> str:
    """A query may hold a key."""
    return str(url).partition("?")[0]


class Http:
    """It goes through the proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY name."""

    def __init__(self, turns: Turns, rate: float) -> None:
        self.received = {"listing": 0, "data": 0}
        """Bytes, as they came over the network."""
        self._turns, self._spacing = turns, 1 / rate
        self._stopped = threading.Event()
        self._lock = threading.Lock()

    @cached_property
    def _client(self) -> httpx.Client:
        return httpx.Client(
            follow_redirects=True,
            timeout=httpx.Timeout(120, connect=20),
            headers={"User-Agent": f"primarysite/{version('primarysite')}"},
        )

    def stop(self) -> None:
        """Make other threads give up their downloads."""
        self._stopped.set()

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    def sleep(self, seconds: float) -> None:
        if self._stopped.wait(seconds):
            raise SourceError("The sync has stopped.")

    def patiently(self, attempt: Callable[[], Result]) -> Result:
        """A try that got further than the one before does not count."""
        failures = 0
        first = min(1, 5 * self._spacing)

        def is_spent(state: RetryCallState) -> bool:
            nonlocal failures
            error = state.outcome and state.outcome.exception()
            failures = 0 if isinstance(error, PassingError) and error.made_progress else failures + 1
            state.attempt_number = max(failures, 1)
            return failures >= ATTEMPTS

        wait = wait_exponential(first) + wait_random(0, first / 2)
        retry = retry_if_exception_type(PassingError)
        try:
            return Retrying(self.sleep, is_spent, wait, retry, reraise=True)(attempt)
        except PassingError as error:
            raise SourceError(f"{error} It was tried {ATTEMPTS} times.") from None

    @contextmanager
    def open(
        self, method: str, url: str, tolerated: Collection[int] = (), use: str = "listing", **request: Any
    ) -> Iterator[httpx.Response]:
        """One try. The response is a success, or has one of the `tolerated` statuses."""
        host = httpx.URL(url).netloc.decode()
        self._await_turn(host)
        try:
            with self._client.stream(method, url, **request) as response:
                try:
                    if not response.is_success and response.status_code not in tolerated:
                        raise self._refusal(host, url, response)
                    yield response
                finally:
                    with self._lock:
                        self.received[use] += response.num_bytes_downloaded
        except httpx.RequestError as error:
            raise PassingError(
                f"{shown(url)} gave no whole answer ({error or type(error).__name__})."
            ) from None

    def _await_turn(self, host: str) -> None:
        while wait := self._turns.take(host, self._spacing):
            if wait > LONGEST_WAIT_SECONDS:
                raise SourceError(f"{host} has asked us to stay away for {wait / 60:.0f} more minutes.")
            self.sleep(wait)
            if not self._turns.pause(host, 0):  # None began while we slept.
                return

    def _refusal(self, host: str, url: str, response: httpx.Response) -> SourceError:
        if seconds := _seconds_in(response.headers.get("Retry-After", "")):
            self._turns.pause(host, seconds)
        said = gist(next(response.iter_bytes(4096), b""))
        cause = f"{shown(url)} answered {response.status_code}" + (f": {said}." if said else ".")
        return (PassingError if response.status_code in _PASSING else SourceError)(cause)

    def text(
        self, url: str, missing: Collection[int] = (), method: str = "GET", **request: Any
    ) -> str | None:
        """None where the status is one of `missing`."""

        def attempt() -> str | None:
            with self.open(method, url, missing, **request) as response:
                body = bytearray()
                for piece in response.iter_bytes():
                    body += piece
                    if len(body) > _LARGEST_ANSWER:
                        raise SourceError(f"{shown(url)} answered with over {_LARGEST_ANSWER // 2**20} MB.")
                return body.decode(errors="replace") if response.is_success else None

        return self.patiently(attempt)

    def json(self, url: str, method: str = "GET", **request: Any) -> Any:
        text = self.text(url, method=method, **request) or ""
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            said = gist(text[:4096].encode()) or "nothing"
            raise SourceError(f"{shown(url)} answered with an error page, and not JSON: {said}.") from None

    def probe(self, name: str, url: str, missing: Collection[int] = ()) -> Remote | None:
        """A file's size and stamp, as far as the server gives them, without its content."""

        def attempt() -> Remote | None:
            tolerated = {405, 501, *missing}
            with self.open("HEAD", url, tolerated, headers=AS_STORED) as response:
                if not response.is_success:
                    return None if response.status_code in missing else Remote(name, url)
                length = response.headers.get("Content-Length", "")
                return Remote(
                    name, url, int(length) if length.isdecimal() else None, stamp=stamp_of(response)
                )

        return self.patiently(attempt)


def stamp_of(response: httpx.Response) -> str | None:
    """A file that changed in this very second may change again under the same date."""
    modified: str | None = response.headers.get("Last-Modified")
    return response.headers.get("ETag") or (modified if modified != response.headers.get("Date") else None)


def gist(body: bytes) -> str:
    """The words of an error page, or the message of a JSON error."""
    text = body.decode(errors="replace")
    message = re.search(r'"(?:message|error)"\s*:\s*"([^"]*)', text)
    words = " ".join((message[1] if message else re.sub(r"<[^<>]*>?", " ", text)).split())
    return words and quoted(words, 120)


def _seconds_in(retry_after: str) -> float:
    try:
        if re.fullmatch(r"\d+(\.\d+)?", retry_after):
            seconds = float(retry_after)
        else:
            seconds = (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return 0
    return min(max(seconds, 0), 86_400)
