"""Gather the folds of several recipes into one comparison."""

from collections import Counter

from sqlalchemy import Connection

from primarysite.jobs.context import Context, Publish
from primarysite.jobs.featurize import lacking_in
from primarysite.jobs.fold import folds_in
from primarysite.models.crossval import compare
from primarysite.store import cohorts, evaluations, job_parts
from primarysite.store.database import transaction
from primarysite.store.tables.base import Json


def run(job: Context) -> Publish:
    given = job.parameters
    with transaction(job.engine) as connection:
        snapshot = cohorts.snapshot_named(connection, given["cohort"])
        parts = job_parts.results(connection, job.job_id)
        folds, left_out = folds_in(connection, parts), Counter(lacking_in(connection, parts).values())
    job.progress("comparing", 0)
    scores, tests = compare({own["name"]: folds[own["name"]] for own in given["entrants"]})
    plan = {key: given[key] for key in ("inputs", "seed", "folds", "repeats", "hold_out")}
    results = {
        "entrants": [own | {"scores": scores[own["name"]].model_dump()} for own in given["entrants"]],
        "tests": tests,
        "left_out": dict(left_out),
    }

    def publish(connection: Connection) -> Json:
        return evaluations.comparison(
            connection, evaluations.add_comparison(connection, snapshot.id, plan, results)
        )

    return publish
