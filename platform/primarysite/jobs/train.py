"""Train a model version on a snapshot, with what its search chose and its cross-validation found."""

from sqlalchemy import Connection

from primarysite.jobs.context import Context, Publish
from primarysite.jobs.fit import fitted, fitted_in
from primarysite.jobs.fold import folds_in
from primarysite.models.crossval import pooled_scores
from primarysite.store import cohorts, job_parts, models
from primarysite.store.database import transaction
from primarysite.store.tables.base import Json


def run(job: Context) -> Publish:
    name, recipe = job.parameters["name"], job.parameters["recipe"]
    with transaction(job.engine) as connection:
        snapshot = cohorts.snapshot_named(connection, job.parameters["cohort"])
        parts = job_parts.results(connection, job.job_id)
        folds = folds_in(connection, parts)
        beside_folds = fitted_in(connection, parts, snapshot.id)
    trained, chosen = beside_folds or fitted(job, parts)
    manifest = trained.bundle.manifest
    if folds:
        manifest.scores["cv"] = pooled_scores(folds[name])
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
