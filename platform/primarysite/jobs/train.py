"""Train a model version on a snapshot, with what its search chose and its cross-validation found."""

import pandas as pd
from sqlalchemy import Connection

from primarysite.jobs.context import Context, Publish
from primarysite.jobs.featurize import cohort_of
from primarysite.jobs.fold import folds_in, lasting_hold_out, searched
from primarysite.models.analyses import as_table
from primarysite.models.crossval import pooled_scores
from primarysite.models.train import train
from primarysite.recipes import recipe_named
from primarysite.store import cohorts, job_parts, models
from primarysite.store.database import transaction
from primarysite.store.tables.base import Json


def run(job: Context) -> Publish:
    name, recipe = job.parameters["name"], job.parameters["recipe"]
    with transaction(job.engine) as connection:
        snapshot = cohorts.snapshot_named(connection, job.parameters["cohort"])
        parts = job_parts.results(connection, job.job_id)
        folds = folds_in(connection, parts)
    chosen, search = searched(recipe, parts)
    settings = recipe_named(recipe).Settings.parse(job.parameters["settings"] | chosen)
    cohort, _ = cohort_of(job)
    held = lasting_hold_out(job, cohort)
    trained = train(name, recipe, settings, cohort.samples, cohort.features, job.progress, held)
    manifest = trained.bundle.manifest
    if folds:
        manifest.scores["cv"] = pooled_scores(folds[name])
    if search:
        manifest.analyses["grid_search"] = as_table(pd.DataFrame(search))
    data = trained.bundle.to_bytes()

    def publish(connection: Connection) -> Json:
        return models.add_version(connection, name, manifest, data, snapshot.id, trained.parts) | {
            "recipe": recipe,
            "cohort": job.parameters["cohort"],
            "samples": {part: len(own) for part, own in trained.parts.items()},
            "left_out": dict(trained.left_out),
            "chosen": chosen,
            "metrics": {split: scores.overall for split, scores in manifest.scores.items()},
            "intervals": {split: scores.intervals.overall for split, scores in manifest.scores.items()},
            "analyses": list(manifest.analyses),
            "holds_sample_values": manifest.holds_sample_values,
        }

    return publish
