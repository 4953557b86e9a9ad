"""Freeze a cohort's selection as a snapshot."""

from collections.abc import Iterable, Sequence

from scipy.cluster.hierarchy import DisjointSet
from sqlalchemy import Connection

from primarysite.collector import collector_paused
from primarysite.errors import PrimarysiteError
from primarysite.genome.facts import label
from primarysite.jobs.context import Context, Publish
from primarysite.jobs.selection import Selection, select
from primarysite.store import candidates, cohorts, followers, listings, samples
from primarysite.store.database import AnyRow, transaction
from primarysite.store.tables.base import Json
from primarysite.wording import quoted, some


@collector_paused()
def run(job: Context) -> Publish:
    name, selection = job.parameters["name"], Selection(**job.parameters["selection"])
    with transaction(job.engine) as connection:
        releases = {dataset: samples.current_release(connection, dataset) for dataset in selection.datasets}
        members, left_out = select(
            selection, _candidates(connection, dict(releases.values()), selection.label)
        )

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


def _candidates(connection: Connection, releases: dict[int, int], column: str) -> list[candidates.Candidate]:
    found = [
        own for release in releases.items() for own in candidates.of_release(connection, *release, column)
    ]
    if not any(label(own.label) for own in found):
        others = some(candidates.other_columns(connection, releases), 20) or "none"
        raise PrimarysiteError(
            f"No sample has a {quoted(column)}. Ingest a sample sheet with that column, or pass --label. "
            f"The sheets' other columns are: {others}."
        )
    if len(releases) > 1:
        _join(found, samples.copies(connection, list(releases)))
    return found


def _join(found: Sequence[candidates.Candidate], copies: Sequence[AnyRow]) -> None:
    """Copies of a sample get one key, as do patients that any dataset links, so no split parts them."""
    keys = [own.sample_key for own in found]
    sample_keys = _first_linked(keys, ((row.sample_key, row.copy_sample_key) for row in copies))
    patient_of: dict[str, str] = {}
    patients = [own.patient_key for own in found]
    links = ((patient_of.setdefault(key, own), own) for key, own in zip(sample_keys, patients, strict=True))
    for own, *joined in zip(found, sample_keys, _first_linked(patients, links), strict=True):
        own.sample_key, own.patient_key = joined


def _first_linked(keys: Sequence[str], links: Iterable[tuple[str, str]]) -> list[str]:
    """For each key, the first of those that a chain of links joins it to."""
    groups = DisjointSet(keys)
    for one, other in links:
        if one in groups and other in groups:
            groups.merge(one, other)
    first: dict[str, str] = {}
    return [first.setdefault(groups[key], key) for key in keys]
