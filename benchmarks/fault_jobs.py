"""The fault harness's small jobs on simulated tumours, each with what it must leave behind, exactly once."""

import contextlib
import io
import itertools
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psycopg

from primarysite.cli.main import app
from primarysite.jobs import queue
from primarysite.settings import Settings
from primarysite.simulate import write_cohort
from primarysite.store import jobs
from primarysite.store.database import engine_for, transaction

FIT = ("--set", "rounds=40")
SIZES = """SELECT (SELECT job_id FROM analytics.release WHERE dataset = %(name)s AND is_current),
                  (SELECT count(*) FROM analytics.sample WHERE dataset = %(name)s),
                  (SELECT count(*) FROM analytics.mutation WHERE dataset = %(name)s),
                  (SELECT count(*) FROM analytics.segment WHERE dataset = %(name)s)"""


def run(*arguments: object) -> Any:
    """The command, in this process."""
    with contextlib.redirect_stdout(io.StringIO()) as out:
        app([*map(str, arguments), "--json"], standalone_mode=False)
    return json.loads(out.getvalue())


@dataclass(frozen=True)
class Accepted:
    job_id: int
    query: str
    expected: Any
    """The query's one value, once the job has succeeded."""


@dataclass
class Work:
    """A method for each kind of job."""

    settings: Settings
    folder: Path
    sizes: dict[int, tuple[int, ...]] = field(default_factory=dict)
    """The samples, calls and segments that each loading job must publish."""
    connection: psycopg.Connection[Any] | None = None
    numbers: "itertools.count[int]" = field(default_factory=lambda: itertools.count(1))

    def prepare(self) -> None:
        for seed, name in enumerate(("train", "other")):
            write_cohort(self.folder / name, seed=seed, prefix=name)
            run("ingest", self.folder / name, "--dataset", name)
            run("cohort", "create", name, "--dataset", name)
        run("train", "arm-counts", "--cohort", "train", "--name", "first", "--folds", 2, *FIT)
        for name in ("followed", "taught"):
            self._delivery(self.folder / name)
            run("ingest", self.folder / name, "--dataset", name)
            run("cohort", "create", name, "--dataset", name)
        run("train", "arm-counts", "--cohort", "taught", "--name", "taught", *FIT)
        run("cohort", "follow", "followed")
        run("model", "follow", "taught")
        self._delivery(self.folder / "drop")
        drop = ("--path", self.folder / "drop", "--settle", 0, "--max-removal", 1, "--schedule", "off")
        run("source", "add", "synced", "--type", "folder", *drop)
        for _ in range(2):
            run("job", "show", self.ingest().job_id, "--wait")

    def kinds(self) -> dict[str, Callable[[], Accepted]]:
        own = [self.ingest, self.cohort, self.featurize, self.train, self.fit, self.fold, self.compare]
        own += [self.evaluate, self.predict, self.analyse, self.backup]
        own += [self.sync, self.survey, self.revise, self.follow, self.challenge]
        return {method.__name__: method for method in own}

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        if self.connection is None or self.connection.closed:
            self.connection = psycopg.connect(self.settings.database(), autocommit=True, connect_timeout=5)
        return self.connection.execute(query.encode()).fetchall()

    def value(self, query: str) -> Any:
        return self.rows(query)[0][0]

    def _submit(self, *arguments: object) -> int:
        return int(run(*arguments, "--no-wait")["job_id"])

    def _one_more(self, table: str, *arguments: object, rows: int = 1) -> Accepted:
        query = f"SELECT count(*) FROM {table}"
        expected = self.value(query) + rows
        return Accepted(self._submit(*arguments), query, expected)

    def _delivery(self, folder: Path) -> tuple[int, ...]:
        number = next(self.numbers)
        write_cohort(folder, per_type=10 + number % 7, seed=number)
        names = ("samples.tsv", "mutations.maf", "segments.hg19.seg")
        return tuple(len((folder / name).read_bytes().splitlines()) - 1 for name in names)

    def ingest(self) -> Accepted:
        folder = self.folder / f"delivery{next(self.numbers)}"
        sizes = self._delivery(folder)
        return self._release(sizes, "ingest", folder, "--dataset", "changing", "--replace")

    def _release(self, sizes: tuple[int, ...], *arguments: object) -> Accepted:
        job_id = self._submit(*arguments)
        self.sizes[job_id] = sizes
        return Accepted(job_id, f"SELECT count(*) FROM analytics.release WHERE job_id = {job_id}", 1)

    def sync(self) -> Accepted:
        return self._release(self._delivery(self.folder / "drop"), "source", "sync", "synced")

    def survey(self) -> Accepted:
        job_id = self._submit("source", "sync", "synced", "--dry-run")
        return Accepted(job_id, f"SELECT result ->> 'files_listed' FROM store.job WHERE id = {job_id}", "3")

    def revise(self) -> Accepted:
        earlier = (
            "SELECT job_id, release FROM analytics.release WHERE dataset = 'changing' AND NOT is_current"
        )
        job_id, release = self.rows(f"{earlier} ORDER BY release DESC")[0]
        return self._release(self.sizes[job_id], "release", "revert", "changing", "--to", release)

    def _after_a_release(self, dataset: str, table: str) -> Accepted:
        self._delivery(self.folder / dataset)
        return self._one_more(table, "ingest", self.folder / dataset, "--dataset", dataset, "--replace")

    def follow(self) -> Accepted:
        return self._after_a_release("followed", "view_parts.numbered_snapshot WHERE cohort = 'followed'")

    def challenge(self) -> Accepted:
        return self._after_a_release("taught", "store.challenge")

    def cohort(self) -> Accepted:
        name = f"c{next(self.numbers)}"
        job_id = self._submit("cohort", "create", name, "--dataset", "train,other")
        return Accepted(job_id, f"SELECT count(*) FROM analytics.cohort_member WHERE cohort = '{name}'", 480)

    def featurize(self) -> Accepted:
        self.rows("DELETE FROM store.cache_chunk RETURNING 1")
        job_id = self._submit("featurize", "arm-counts", "--cohort", "train")
        return Accepted(job_id, "SELECT count(*) FROM store.cache_chunk", 1)

    def _training(self, split: str, *options: object) -> Accepted:
        """One version, with the scores of the same training without faults."""
        name = f"m{next(self.numbers)}"
        scores = f"""SELECT string_agg(version || metric || value, ' ' ORDER BY metric) FROM analytics.model_metric
                     WHERE split = '{split}' AND model = """
        expected = self.value(f"{scores} 'first'")
        assert expected
        job_id = self._submit("train", "arm-counts", "--cohort", "train", "--name", name, *FIT, *options)
        return Accepted(job_id, f"{scores} '{name}'", expected)

    def train(self) -> Accepted:
        return self._training("test")

    def fit(self) -> Accepted:
        return self._training("test", "--folds", 2)

    def fold(self) -> Accepted:
        return self._training("cv", "--folds", 2)

    def compare(self) -> Accepted:
        entrants = ("arm-counts:rounds=5", "arm-counts:rounds=10")
        return self._one_more("store.comparison", "compare", *entrants, "--cohort", "train", "--folds", 2)

    def evaluate(self) -> Accepted:
        return self._one_more(
            "store.evaluation WHERE split = 'other'", "evaluate", "first", "--cohort", "other"
        )

    def predict(self) -> Accepted:
        prior = f"SIM-SKIN={next(self.numbers)}"  # So that the calls are new ones.
        return self._one_more(
            "store.prediction WHERE version_id = 1",
            "predict",
            "first",
            "--dataset",
            "other",
            "--prior",
            prior,
            rows=240,
        )

    def analyse(self) -> Accepted:
        job_id = self._submit("analyse", "first", "--only", "enrichment")
        return Accepted(job_id, f"SELECT result ->> 'model' FROM store.job WHERE id = {job_id}", "first")

    def backup(self) -> Accepted:
        """As its schedule submits it."""
        with transaction(engine_for(self.settings.database())) as connection:
            job_id = jobs.create(connection, "backup", {"folder": None, "keep": 1}, [])
        queue.wake(self.settings)
        recorded = f"SELECT count(*) FROM store.backup b JOIN store.job j ON j.id = {job_id} AND b.path = j.result ->> 'file'"
        return Accepted(job_id, recorded, 1)


class Reader(threading.Thread):
    """Looks at the changing datasets all the while, as an analyst would."""

    def __init__(self, work: Work) -> None:
        super().__init__(daemon=True)
        self.work, self.looks, self.seen = work, 0, set[tuple[int, ...]]()
        self.done = threading.Event()

    def run(self) -> None:
        while not self.done.wait(1):
            with (
                contextlib.suppress(psycopg.Error),
                psycopg.connect(self.work.settings.database(), autocommit=True) as db,
            ):
                while not self.done.wait(0.2):
                    for name in ("changing", "synced"):
                        self.seen.update(db.execute(SIZES, {"name": name}))
                    self.looks += 1

    def half_releases(self) -> list[tuple[int, ...]]:
        return [seen for seen in self.seen if seen[1:] != self.work.sizes.get(seen[0], (0, 0, 0))]
