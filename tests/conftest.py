"""Real servers of the tests' own: PostgreSQL, Redis, a worker, the scheduler and the API."""

import contextlib
import itertools
import os
import shutil
import tempfile
from pathlib import Path

import hypothesis
import pytest

from primarysite.local import stack
from primarysite.settings import Settings
from primarysite.simulate import write_cohort
from primarysite.store.database import engine_for
from support import read, run, write

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None
)
hypothesis.settings.load_profile("seeded")

_numbers = itertools.count(1)


@contextlib.contextmanager
def temporary_home():
    # Not under pytest's folder, which PostgreSQL's account cannot enter when root runs the tests.
    home = Path(tempfile.mkdtemp(prefix="primarysite-test-"))
    try:
        yield home
    finally:
        stack.down(Settings(home=home))
        shutil.rmtree(home)


@pytest.fixture(scope="session", autouse=True)
def own_environment():
    """Whatever the shell has set, no test reaches an installation that it did not start."""
    with pytest.MonkeyPatch.context() as patch, temporary_home() as home:
        for name in [name for name in os.environ if name.startswith("PRIMARYSITE_")]:
            if name != "PRIMARYSITE_SERVERS":
                patch.delenv(name)
        patch.setenv("PRIMARYSITE_HOME", str(home))
        patch.setenv("PRIMARYSITE_LEASE_SECONDS", "4")
        yield


@pytest.fixture(scope="session")
def platform(own_environment):
    settings = Settings()
    stack.up(settings)
    engine = engine_for(settings.database())
    yield settings
    engine.dispose()


@pytest.fixture
def other_home():
    with temporary_home() as home:
        yield home


@pytest.fixture
def engine(platform):
    return engine_for(platform.database())


@pytest.fixture
def name():
    """For a dataset, cohort or model of this test alone."""
    return f"t{next(_numbers)}"


@pytest.fixture
def folder_of(tmp_path):
    return lambda files: write(tmp_path / f"input{next(_numbers)}", files)


@pytest.fixture
def read_texts(folder_of):
    """Read a folder of the given files."""
    return lambda files, **options: read(folder_of(files), **options)


@pytest.fixture
def ingest(platform, folder_of, name):
    return lambda files, *options, dataset=name: run(
        "ingest", folder_of(files), "--dataset", dataset, *options
    )


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    write_cohort(folder)
    return folder


@pytest.fixture(scope="session")
def trained(platform, simulated):
    """The dataset, cohort and model `sim`, with its predictions."""
    run("ingest", simulated, "--dataset", "sim")
    run("cohort", "create", "sim", "--dataset", "sim")
    result = run("train", "arm-counts", "--cohort", "sim", "--name", "sim", "--set", "rounds=40")
    run("predict", "sim", "--dataset", "sim")
    return result


@pytest.fixture(scope="session")
def bundle(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("bundle") / "sim.bundle"
    run("model", "export", "sim", path)
    return path
