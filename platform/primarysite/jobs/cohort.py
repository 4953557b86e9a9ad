"""Freeze a cohort's selection as a snapshot."""

from sqlalchemy import Connection

from primarysite.jobs.context import Context, Publish
from primarysite.jobs.selection import Selection, select, with_copies_joined
from primarysite.store import cohorts, followers, listings, samples
from primarysite.store.database import transaction
from primarysite.store.tables.base import Json


def run(job: Context) -> Publish:
    name, selection = job.parameters["name"], Selection(**job.parameters["selection"])
    with transaction(job.engine) as connection:
        releases = {dataset: samples.current_release(connection, dataset) for dataset in selection.datasets}
        candidates = [
            pair for release in releases.values() for pair in samples.of_release(connection, *release)
        ]
        order = [dataset_id for dataset_id, _ in releases.values()]
        copies = samples.copies(connection, order) if len(order) > 1 else []
    members, left_out = select(selection, with_copies_joined(candidates, copies, order))

    def publish(connection: Connection) -> Json:
        numbers = {dataset: number for dataset, (_, number) in releases.items()}
        snapshot, is_new = cohorts.freeze(
            connection, name, selection.model_dump(mode="json"), numbers, members
        )
        if job.parameters.get("follow"):
            followers.follow_cohort(connection, name)
        followers.after_snapshot(connection, name)
        return listings.composition(connection, name, snapshot) | {
            "is_new_snapshot": is_new,
            "left_out": left_out,
        }

    return publish
