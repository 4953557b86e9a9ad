"""Stored data from Python, as DataFrames, and the jobs that make it."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from primarysite.collector import collector_paused
from primarysite.errors import PrimarysiteError
from primarysite.exports.rows import tables
from primarysite.features.statistics import feature_statistics
from primarysite.formats.typed_options import read_options
from primarysite.genome.genes import packaged_genes
from primarysite.jobs.export import export
from primarysite.jobs.frozen_cohort import MATRIX_KINDS, FrozenCohort
from primarysite.jobs.selection import Selection
from primarysite.jobs.waiting import outcome
from primarysite.measurements import Kind
from primarysite.models.prior import prior_of
from primarysite.settings import Settings, load_settings
from primarysite.store import browse, console, models, probabilities
from primarysite.store.database import engine_for, transaction
from primarysite.wording import some

if TYPE_CHECKING:
    from primarysite.jobs.submit import Client

PathLike = str | os.PathLike[str]
Result = dict[str, Any]
"""What the command of the same name prints with `--json`."""


def connect() -> "Connection":
    """To the database of `primarysite up`, or of PRIMARYSITE_DATABASE_URL."""
    return Connection(load_settings())


def _as_stored(names: Sequence[object], stored: Sequence[str]) -> list[str]:
    """A gene may be asked for by an earlier symbol, or by an id."""
    known = set(stored)
    found = [name if name in known else packaged_genes().resolve(name) or name for name in map(str, names)]
    if missing := [name for name, own in zip(names, found, strict=True) if own not in known]:
        warnings.warn(f"No sample has {some(missing)}, so those columns are NaN.", stacklevel=4)
    return found


class Connection:
    """A cohort is `NAME` for its latest snapshot, or `NAME@2`. Samples that lack a kind are left out of it.

    A method that starts a job waits for its result. With `wait=False` it gives the `job_id` at once.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._engine = engine_for(settings.database())

    def sql(self, query: str) -> pd.DataFrame:
        """As an analyst, on schema `analytics`."""
        names, rows = console.query_table(self._engine, query)
        return pd.DataFrame.from_records(rows, columns=names, coerce_float=True)

    def samples(self, dataset: str | None = None) -> pd.DataFrame:
        return self._frame(browse.SAMPLES, dataset=dataset)

    def releases(self, dataset: str | None = None) -> pd.DataFrame:
        return self._frame(browse.RELEASES, dataset=dataset)

    def cohorts(self) -> pd.DataFrame:
        return self._frame(browse.COHORTS)

    def models(self) -> pd.DataFrame:
        return self._frame(browse.MODELS)

    def jobs(self) -> pd.DataFrame:
        return self._frame(browse.JOBS)

    def predictions(self, model: str | None = None, dataset: str | None = None) -> pd.DataFrame:
        """Each sample's latest call: by every version, by `NAME@3`, or by the one that `NAME` means."""
        if model is not None:
            with transaction(self._engine) as connection:
                version = models.version_named(connection, model)
            model = version.reference
        return self._frame(browse.PREDICTIONS, model=model, dataset=dataset)[::-1].reset_index(drop=True)

    def probabilities(self, model: str, dataset: str | None = None) -> pd.DataFrame:
        """Samples by types. An unclassifiable sample's row is NaN."""
        with transaction(self._engine) as connection:
            version = models.version_named(connection, model)
            datasets, ids, values = probabilities.of_version(connection, version, dataset)
        index = pd.MultiIndex.from_arrays([datasets, ids], names=["dataset", "sample_id"])
        return pd.DataFrame(values, index, version.classes)

    @collector_paused()
    def _frame(self, source: browse.Rows, **filters: str | None) -> pd.DataFrame:
        with transaction(self._engine) as connection:
            rows = browse.rows(connection, source, browse.Choice(filters))
            return pd.DataFrame(list(map(tuple, rows.all())), columns=list(rows.keys()))

    @collector_paused()
    def cohort(self, cohort: str) -> pd.DataFrame:
        """Its samples, with their labels and facts. The index is that of its matrices."""
        return self._taken(cohort, "samples").facts()

    @collector_paused()
    def matrix(self, cohort: str, kind: str, features: Sequence[str] | None = None) -> pd.DataFrame:
        """Samples by features, as float32. `to_numpy()` makes no copy."""
        frozen = self._taken(cohort, kind)
        named = frozen.assays(kind, MATRIX_KINDS)
        assays = list(named.values())
        stored = frozen.source.features(assays)
        names = stored if features is None else [features] if isinstance(features, str) else list(features)
        values = frozen.source.matrix(assays, stored if features is None else _as_stored(names, stored))
        return pd.DataFrame(values, pd.Index(list(named), name="sample_id"), names, copy=False)

    def feature_statistics(self, cohort: str, kind: str) -> pd.DataFrame:
        """Each feature's count, mean, standard deviation and range, in bounded memory."""
        frozen = FrozenCohort(self._engine, cohort)
        assays = list(frozen.assays(kind, MATRIX_KINDS).values())
        return feature_statistics(frozen.source, assays, frozen.source.features(assays))

    def mutations(self, cohort: str) -> pd.DataFrame:
        return self._rows(cohort, Kind.MUTATIONS)

    def segments(self, cohort: str) -> pd.DataFrame:
        return self._rows(cohort, Kind.SEGMENTS)

    def _rows(self, cohort: str, kind: Kind) -> pd.DataFrame:
        frozen = self._taken(cohort, kind)
        frame: pd.DataFrame = pa.concat_tables(tables(frozen.assays(kind), frozen.source)).to_pandas()
        return frame

    def _taken(self, cohort: str, kind: str) -> FrozenCohort:
        frozen = FrozenCohort(self._engine, cohort)
        frozen.record_export([kind])
        return frozen

    def export(self, cohort: str, path: PathLike, kind: str | None = None, force: bool = False) -> Result:
        """As Parquet, AnnData, MAF or SEG, by the path's ending; or as a folder of Parquet files."""
        return export(self._engine, cohort, Path(path), kind, force)

    def report(
        self,
        folder: PathLike,
        sample: str | None = None,
        dataset: str | None = None,
        model: str | None = None,
    ) -> pd.DataFrame:
        """Write the reports of the stored predictions that fit."""
        from primarysite.jobs import stored_reports

        return pd.DataFrame(stored_reports.write(self._engine, Path(folder), (), dataset, sample, model))

    def ingest(
        self,
        paths: PathLike | Iterable[PathLike],
        dataset: str,
        *,
        replace: bool = False,
        wait: bool = True,
        **options: str,
    ) -> Result:
        """`options` are kind, build, unit, panel, sex and sample."""
        listed = [Path(own) for own in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        reading = read_options(**options, tell=None)
        return self._started(self._client.ingest(listed, dataset, reading, replace), wait)

    def create_cohort(
        self,
        name: str,
        dataset: Iterable[str],
        *,
        redefine: bool = False,
        wait: bool = True,
        **selection: Any,
    ) -> Result:
        """`selection` is require, types, sample_types, largest, min_per_type, normals and label."""
        return self._started(self._client.cohort(name, Selection.parse(dataset, **selection), redefine), wait)

    def train(
        self,
        recipe: str,
        cohort: str,
        name: str,
        *,
        folds: int | None = None,
        wait: bool = True,
        **settings: Any,
    ) -> Result:
        """With `folds`, it is also cross-validated."""
        from primarysite.models.trials import Resampling

        resampling = Resampling(folds) if folds else None
        return self._started(self._client.train(recipe, cohort, name, settings, resampling), wait)

    def compare(
        self, recipes: Sequence[str], cohort: str, *, folds: int = 5, wait: bool = True, **settings: Any
    ) -> Result:
        from primarysite.models.trials import Lineup, Resampling

        recipes = [recipes] if isinstance(recipes, str) else recipes
        return self._started(self._client.compare(Lineup(recipes, settings), cohort, Resampling(folds)), wait)

    def evaluate(self, model: str, cohort: str, *, wait: bool = True) -> Result:
        return self._started(self._client.evaluate(model, cohort), wait)

    def predict(
        self,
        model: str,
        dataset: str | None = None,
        cohort: str | None = None,
        *,
        types: Iterable[str] | None = None,
        prior: Mapping[str, float] | None = None,
        wait: bool = True,
    ) -> Result:
        return self._started(self._client.predict(model, dataset, cohort, prior_of(types, prior)), wait)

    def wait(self, job_id: int) -> Result:
        """Raises the job's error if it fails."""
        result = outcome(self._engine, job_id)
        if result["state"] != "succeeded":
            raise PrimarysiteError(result["error"])
        return result

    def _started(self, job_id: int, wait: bool) -> Result:
        return self.wait(job_id) if wait else {"job_id": job_id, "state": "queued"}

    @cached_property
    def _client(self) -> "Client":
        """Reading needs no Redis."""
        from primarysite.jobs.submit import Client

        return Client(self._settings)
