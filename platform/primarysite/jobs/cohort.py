"""Freeze a cohort's selection as a snapshot."""

from sqlalchemy import Connection

from primarysite.jobs.context import Context, Publish
from primarysite.jobs.selection import Selection, select
from primarysite.store import cohorts, listings, samples
from primarysite.store.database import transaction
from primarysite.store.tables.base import Json


def run(job: Context) -> Publish:
    name, selection = job.parameters["name"], Selection(**job.parameters["selection"])
    with transaction(job.engine) as connection:
        releases = {dataset: samples.current_release(connection, dataset) for dataset in selection.datasets}
        candidates = [
            pair for release in releases.values() for pair in samples.of_release(connection, *release)
        ]
    members, left_out = select(selection, candidates)

    def publish(connection: Connection) -> Json:
        numbers = {dataset: number for dataset, (_, number) in releases.items()}
        snapshot, is_new = cohorts.freeze(
            connection, name, selection.model_dump(mode="json"), numbers, members
        )
        return listings.composition(connection, name, snapshot) | {
            "is_new_snapshot": is_new,
            "left_out": left_out,
        }

    return publish
