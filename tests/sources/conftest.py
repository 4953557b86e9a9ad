import pytest

from support import run
from upstream import serving


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def source(platform, server, name):
    """Add a source on the loopback server, with no schedule. Returns a function that syncs it."""
    added = []

    def add(*options, name=name, schedule="off"):
        where = ["--settle", 0] if "--path" in options else ["--base-url", server.url, "--rate", 500]
        run("source", "add", name, *where, "--schedule", schedule, *options)
        added.append(name)
        return lambda *more: run("source", "sync", name, *more)

    yield add
    for own in added:
        run("source", "remove", own)
