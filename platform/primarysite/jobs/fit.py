"""Fit the model that a training keeps. As a job of its own, it runs beside the training's folds."""

import io
import json
from collections import Counter
from collections.abc import Sequence

import pandas as pd
from sqlalchemy import Connection

from primarysite.errors import PrimarysiteError
from primarysite.jobs.context import Context, Publish
from primarysite.jobs.featurize import cohort_of, handed_on
from primarysite.jobs.fold import lasting_hold_out, searched
from primarysite.models.analyses import as_table
from primarysite.models.bundle import Bundle
from primarysite.models.train import Trained, train
from primarysite.recipes import recipe_named
from primarysite.store import blobs, job_parts, samples
from primarysite.store.database import transaction
from primarysite.store.tables.base import Json
from primarysite.store.tables.blobs import cache


def run(job: Context) -> Publish:
    with transaction(job.engine) as connection:
        parts = job_parts.results(connection, job.job_id)
    trained, chosen = fitted(job, parts)
    keys = {part: [sample.sample_key for sample in own] for part, own in trained.parts.items()}
    files = {"bundle": trained.bundle.to_bytes(), "parts": json.dumps(keys).encode()}

    def publish(connection: Connection) -> Json:
        names = {name: f"fit/{job.job_id}/{name}" for name in files}
        for name, data in files.items():
            blobs.write(connection, cache, names[name], io.BytesIO(data))
        return names | {"chosen": chosen, "left_out": dict(trained.left_out)}

    return publish


def fitted(job: Context, parts: Sequence[Json]) -> tuple[Trained, Json]:
    """The model, and the settings that the search among `parts` chose for it."""
    name, recipe = job.parameters["name"], job.parameters["recipe"]
    chosen, search = searched(recipe, parts)
    settings = recipe_named(recipe).Settings.parse(job.parameters["settings"] | chosen)
    cohort, _ = cohort_of(job)
    held = lasting_hold_out(job, cohort)
    trained = train(name, recipe, settings, cohort.samples, cohort.features, job.progress, held)
    if search:
        trained.bundle.manifest.analyses["grid_search"] = as_table(pd.DataFrame(search))
    return trained, chosen


def fitted_in(connection: Connection, parts: Sequence[Json], snapshot_id: int) -> tuple[Trained, Json] | None:
    """The same, if one of the parts was this job."""
    if (result := next((part for part in parts if "bundle" in part), None)) is None:
        return None
    members = {sample.sample_key: sample for sample in samples.of_snapshot(connection, snapshot_id)}
    keys = json.loads(handed_on(connection, result["parts"]))
    if not all(key in members for own in keys.values() for key in own):
        raise PrimarysiteError("A patient was erased while the job ran. Run the command again.")
    bundle = Bundle.from_bytes(handed_on(connection, result["bundle"]), "The new model")
    split = {part: [members[key] for key in own] for part, own in keys.items()}
    return Trained(bundle, split, Counter(result["left_out"])), result["chosen"]
