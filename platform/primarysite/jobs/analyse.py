"""A version's slower analyses: its recipe's own, a UMAP of its markers, and their enriched gene sets."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from primarysite.errors import PrimarysiteError
from primarysite.jobs.context import Context, Publish
from primarysite.jobs.featurize import features_of
from primarysite.measurements import Sample
from primarysite.models.analyses import GENE_KINDS, MOST_MAPPED, as_table, enriched_sets, marker_map
from primarysite.models.trials import Entrant
from primarysite.recipes import recipe_named
from primarysite.recipes.contract import Features
from primarysite.recipes.paper import Method
from primarysite.recipes.study import Analysis, Part, Study
from primarysite.store import evaluations, models, samples
from primarysite.store.database import AnyRow, transaction
from primarysite.store.stored_assays import StoredAssays
from primarysite.store.tables.base import Json

_MOST_MARKERS_MAPPED = 1000


def run(job: Context) -> Publish:
    with transaction(job.engine) as connection:
        version = models.version_named(connection, job.parameters["model"])
        method = getattr(recipe_named(version.recipe), "METHOD", None)
        if version.snapshot_id is None:
            raise PrimarysiteError("The model was trained elsewhere, and its analyses need its samples.")
        if method is None:
            raise PrimarysiteError(f"The recipe {version.recipe} has only the analyses that training stored.")
        markers = evaluations.findings(connection, version.name, version.number).analyses.get("markers")
        names = list(dict.fromkeys(row["feature"] for row in markers["rows"])) if markers else []
        members = samples.of_snapshot(connection, version.snapshot_id)
        analyst = _Analyst(job, version, method, members, models.split_of(connection, version.id), names)
    tables, skipped = {}, {}
    for name, analysis in analyst.chosen(job.parameters["only"]).items():
        job.progress(name, 0)
        if isinstance(found := analysis(), pd.DataFrame):
            tables[name] = as_table(found).model_dump()
        else:
            skipped[name] = found or "It does not apply to this model."

    def publish(connection: Connection) -> Json:
        evaluations.add_analyses(connection, version.id, version.snapshot_id, tables)
        rows = {name: len(table["rows"]) for name, table in tables.items()}
        return {"model": version.name, "version": version.number, "analyses": rows, "skipped": skipped}

    return publish


@dataclass
class _Analyst:
    """Each analysis gives a table, or says why not. Values are read and fitted only if one asks."""

    job: Context
    version: AnyRow
    method: Method
    members: list[Sample]
    part_of: dict[str | None, str]
    markers: list[str]

    def chosen(self, names: list[str]) -> dict[str, Callable[[], pd.DataFrame | str | None]]:
        known: dict[str, Callable[[], pd.DataFrame | str | None]] = {
            name: partial(self._own, analysis) for name, analysis in self.method.slow_analyses.items()
        }
        known |= {"enrichment": self._enrichment, "umap": self._umap}
        if unknown := [name for name in names if name not in known]:
            raise PrimarysiteError(
                f"There is no analysis {unknown[0]!r}. Its analyses are: {', '.join(known)}."
            )
        return {name: known[name] for name in names or known}

    def _own(self, analysis: Analysis) -> pd.DataFrame | None:
        return analysis(self._study)

    def _umap(self) -> pd.DataFrame | str:
        if not self.markers:
            return "The model has no markers."
        used = self._part("train", "test")
        shown = used.where(np.random.default_rng(0).permutation(len(used.samples)) < MOST_MAPPED)
        values = shown.standardised(self.markers[:_MOST_MARKERS_MAPPED])
        found = marker_map(values, shown.y.tolist(), self.version.seed)
        return "There are too few samples." if found is None else found

    def _enrichment(self) -> pd.DataFrame | str:
        kinds = Entrant("", self.version.recipe, self.version.parameters).kinds
        kind = next((own for own in GENE_KINDS if own in kinds), None)
        if not self.markers or kind is None:
            return "The model has no markers that are genes or probes."
        with transaction(self.job.engine) as connection:
            collections = evaluations.gene_sets(connection)
        if not collections:
            return "There are no gene sets. `primarysite reference add FILE.gmt` adds them."
        assays = [own.assays[kind] for own in self.members if self.part_of.get(own.sample_key) == "train"]
        found = enriched_sets(kind, self.markers, StoredAssays(self.job.engine).features(assays), collections)
        return "No gene set has five or more of the measured genes." if found is None else found

    def _part(self, *names: str) -> Part:
        chosen = np.array([self.part_of.get(sample.sample_key) in names for sample in self.members])
        return Part(self.members, self._features, self.method.frame).where(chosen)

    @cached_property
    def _features(self) -> Features:
        return features_of(self.job, self.version.recipe, self.members, self.version.parameters)[0]

    @cached_property
    def _study(self) -> Study:
        """A bundle lacks the selectors, so the pipeline is fitted again, with the same seed and samples."""
        settings = recipe_named(self.version.recipe).Settings.parse(self.version.parameters)
        train = self._part("train")
        pipeline = self.method.fit_pipeline(train, settings, partial(self.job.progress, "fitting"))
        return Study(settings, pipeline, train, self._part("test"))
