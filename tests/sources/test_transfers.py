import hashlib
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from email.utils import formatdate

import pytest

from primarysite.sources.contract import Item, Remote, SourceError
from primarysite.sources.downloads import Downloads
from primarysite.sources.http import Http
from primarysite.store.source_transfers import SharedTurns, StoredDownloads

CONTENT = b"x" + random.Random(0).randbytes(9_999)


@pytest.fixture
def fetch(server, engine, tmp_path, name):
    """As a worker on the named host would."""
    server.files["/file.gz"] = CONTENT

    def fetch(host="one", url=f"{server.url}/file.gz", **listed):
        remote = Remote("file.gz", url, **listed)
        (tmp_path / host).mkdir(exist_ok=True)
        with closing(Http(SharedTurns(engine), 500)) as http:
            downloads = Downloads(http, tmp_path / host, StoredDownloads(engine, 0), 1)
            return downloads.get(Item(name, [remote], "v1"), remote).read_bytes()

    return fetch


@pytest.mark.parametrize("listed", [{}, {"size": len(CONTENT), "md5": hashlib.md5(CONTENT).hexdigest()}])
def test_a_broken_download_resumes_as_long_as_it_gets_further(server, fetch, listed):
    server.fail("GET", times=9, cut_after=1000)
    assert fetch(**listed) == CONTENT
    assert [own.sent for own in server.log] == [1000] * 10


def test_a_file_that_changes_between_its_parts_is_not_spliced(server, fetch):
    server.fail("GET", cut_after=1000)
    server.hold = lambda request: (
        "Range" in request.headers and server.files.update({"/file.gz": CONTENT[::-1]})
    )
    assert fetch() == CONTENT[::-1]


def test_the_next_sync_resumes_and_another_host_needs_no_download(server, fetch):
    server.fail("GET", cut_after=4000)
    server.fail("GET", times=5, status=503)
    with pytest.raises(SourceError, match=r"answered 503\. It was tried 5 times"):
        fetch()
    assert fetch() == fetch("two") == CONTENT
    assert sum(own.sent for own in server.log) == len(CONTENT)
    gaps = [later.at - earlier.at for earlier, later in zip(server.log[1:5], server.log[2:6], strict=True)]
    assert all(gap >= 0.01 * 2**n for n, gap in enumerate(gaps[:3]))


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_holds_back_every_worker(server, engine, as_date):
    server.fail(
        "status",
        status=429,
        headers={"Retry-After": formatdate(time.time() + 3, usegmt=True) if as_date else 1},
    )
    began = time.monotonic()
    with closing(Http(SharedTurns(engine), 500)) as one, closing(Http(SharedTurns(engine), 500)) as other:
        with pytest.raises(SourceError, match="429"), one.open("GET", f"{server.url}/status"):
            pass
        assert other.json(f"{server.url}/status")["status"] == "OK"
    assert server.log[1].at - began >= 1


def test_a_very_long_retry_after_fails_at_once_and_no_key_is_shown(server, engine):
    server.fail("status", status=503, headers={"Retry-After": 7200})
    with (
        closing(Http(SharedTurns(engine), 500)) as http,
        pytest.raises(SourceError, match="120 more minutes") as error,
    ):
        http.json(f"{server.url}/status?api_key=secret")
    assert "secret" not in str(error.value)
    assert len(server.log) == 1


def test_workers_share_one_rate(server, engine):
    def work(_):
        with closing(Http(SharedTurns(engine), 20)) as http:
            for _ in range(5):
                http.json(f"{server.url}/status")

    began = time.monotonic()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(3)))
    assert all(own.at - began >= n / 20 for n, own in enumerate(server.log))
    assert len(server.log) == 15


def test_it_goes_through_a_proxy(server, fetch, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", server.url)
    with socket.socket() as deaf:  # Only the proxy can answer for it.
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert fetch(url=f"http://{address}/file.gz") == CONTENT
    assert server.log[0].headers["Host"] == address
