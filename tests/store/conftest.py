import itertools

import pytest
from sqlalchemy import text

from primarysite.store.database import engine_for

_numbers = itertools.count(1)


@pytest.fixture
def empty_database(engine):
    name = f"other{next(_numbers)}"
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text(f"CREATE DATABASE {name}"))
    other = engine_for(engine.url.set(database=name).render_as_string(hide_password=False))
    yield other
    other.dispose()


@pytest.fixture
def move_in(platform, empty_database, monkeypatch, tmp_path):
    """From the call on, commands work on an empty installation that has no worker."""

    def move():
        monkeypatch.setenv("PRIMARYSITE_REDIS_URL", platform.redis())
        monkeypatch.setenv(
            "PRIMARYSITE_DATABASE_URL", empty_database.url.render_as_string(hide_password=False)
        )
        monkeypatch.setenv("PRIMARYSITE_HOME", str(tmp_path / "home"))
        return empty_database

    return move
