"""Train a model version on a snapshot."""

from sqlalchemy import Connection

from primarysite.jobs.context import Context, Publish
from primarysite.jobs.featurize import features_of
from primarysite.models.train import train
from primarysite.recipes import recipe_named
from primarysite.store import cohorts, models, samples
from primarysite.store.database import transaction
from primarysite.store.tables.base import Json


def run(job: Context) -> Publish:
    name, recipe = job.parameters["name"], job.parameters["recipe"]
    settings = recipe_named(recipe).Settings.parse(job.parameters["settings"])
    with transaction(job.engine) as connection:
        snapshot = cohorts.snapshot_named(connection, job.parameters["cohort"])
        members = samples.of_snapshot(connection, snapshot.id)
    features, _ = features_of(job, recipe, members, job.parameters["settings"])
    trained = train(name, recipe, settings, members, features, job.progress)
    manifest, data = trained.bundle.manifest, trained.bundle.to_bytes()

    def publish(connection: Connection) -> Json:
        return models.add_version(connection, name, manifest, data, snapshot.id, trained.parts) | {
            "recipe": recipe,
            "cohort": job.parameters["cohort"],
            "samples": {part: len(own) for part, own in trained.parts.items()},
            "left_out": dict(trained.left_out),
            "metrics": {split: scores.overall for split, scores in manifest.scores.items()},
        }

    return publish
