"""Score a model version on a cohort's patients that it did not train on."""

from itertools import compress

from sqlalchemy import Connection

from primarysite.errors import PrimarysiteError
from primarysite.jobs.context import Context, Publish
from primarysite.jobs.predict import calls_of
from primarysite.models.evaluate import score_calls
from primarysite.store import cohorts, models, samples
from primarysite.store.database import transaction
from primarysite.store.tables.base import Json


def run(job: Context) -> Publish:
    with transaction(job.engine) as connection:
        version = models.version_named(connection, job.parameters["model"])
        snapshot = cohorts.snapshot_named(connection, job.parameters["cohort"])
        members = samples.of_snapshot(connection, snapshot.id)
        seen = models.seen_by(connection, version)
    is_new = [not seen.includes(member) for member in members]
    if not any(is_new):
        raise PrimarysiteError(f"The model trained on every patient of {snapshot.name}, so none can test it.")
    calls = calls_of(job, version, members)  # Of all members, whose features may be cached.
    scores = score_calls(list(compress(members, is_new)), list(compress(calls, is_new)), version.classes)
    scores.overall["trained_on_samples"] = None if seen.keys is None else is_new.count(False)

    def publish(connection: Connection) -> Json:
        models.add_scores(connection, version.id, snapshot.name, snapshot.id, scores.model_dump())
        described = {"model": version.name, "version": version.number, "cohort": job.parameters["cohort"]}
        return described | {
            "metrics": scores.overall,
            "intervals": scores.intervals.overall,
            "per_type": scores.per_type,
            "confusion": scores.confusion,
        }

    return publish
