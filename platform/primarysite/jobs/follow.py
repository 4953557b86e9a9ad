"""Freeze a following cohort again, by its latest selection, after a release of one of its datasets."""

from dataclasses import replace

from sqlalchemy import Connection

from primarysite.jobs import cohort
from primarysite.jobs.context import Context, Publish
from primarysite.store import cohorts, names, samples
from primarysite.store.database import transaction
from primarysite.store.tables.base import Json
from primarysite.store.tables.cohorts import Cohort


def run(job: Context) -> Publish:
    name = job.parameters["name"]
    with transaction(job.engine) as connection:
        basis = _basis(connection, name)
    freeze = cohort.run(replace(job, parameters={"name": name, "selection": basis[0]}))

    def publish(connection: Connection) -> Json:
        names.lock(connection, Cohort, names.id_of(connection, Cohort, name))
        # A later release or selection has a job of its own, whose snapshot this one must not follow.
        return (
            freeze(connection)
            if _basis(connection, name) == basis
            else {"cohort": name, "is_overtaken": True}
        )

    return publish


def _basis(connection: Connection, name: str) -> tuple[Json, list[tuple[int, int]]]:
    selection = cohorts.snapshot_named(connection, name).selection
    return selection, [samples.current_release(connection, dataset) for dataset in selection["datasets"]]
