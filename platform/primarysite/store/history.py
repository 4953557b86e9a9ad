"""A dataset's earlier releases: comparing them, going back to one, and pruning them."""

from collections import Counter
from typing import Any

from sqlalchemy import Connection, Integer, delete, exists, select, text, update

from primarysite.errors import NotFoundError, PrimarysiteError
from primarysite.store import corrections, names, publishing, releases
from primarysite.store.tables.base import Json
from primarysite.store.tables.cohorts import Snapshot
from primarysite.store.tables.data import Dataset, Release, ReleaseAssay, SampleFact
from primarysite.store.tables.jobs import LIVE_STATES, Job
from primarysite.store.tables.models import Prediction
from primarysite.wording import some

SAMPLE_CHANGES = (
    "added",
    "withdrawn",
    "relabelled",
    "remeasured",
    "updated",
    "assay_added",
    "assay_withdrawn",
)
_DIFFERENCE = "view_parts.difference WHERE (dataset, from_release, release) = (:dataset, :old, :new)"


def numbers(connection: Connection, dataset: str, *wanted: int | None) -> list[int]:
    """Of all its releases, which must include the wanted ones."""
    own = select(Release.number).filter_by(dataset_id=names.id_of(connection, Dataset, dataset))
    if not (found := sorted(connection.scalars(own))):
        raise NotFoundError(f"The dataset {dataset} has no release yet.")
    if missing := [number for number in wanted if number is not None and number not in found]:
        raise NotFoundError(
            f"The dataset {dataset} has no release {missing[0]}. It has: {some(found[::-1], 10)}."
        )
    return found


def between(connection: Connection, dataset: str, old: int | None = None, new: int | None = None) -> Json:
    """By default, the current release against the one before it."""
    found = numbers(connection, dataset, old, new)
    new = new or found[-1]
    old = old or max((number for number in found if number < new), default=0)
    query = text(f"""SELECT sample_id, change, kind, before, after FROM {_DIFFERENCE}
                     ORDER BY change, sample_id COLLATE "C", kind""")
    rows = [
        dict(row)
        for row in connection.execute(query, {"dataset": dataset, "old": old, "new": new}).mappings()
    ]
    samples = {
        change: list(dict.fromkeys(row["sample_id"] for row in rows if row["change"] == change))
        for change in SAMPLE_CHANGES
    }
    methods = Counter(
        (row["change"], row["kind"], row["before"], row["after"])
        for row in rows
        if row["change"] not in samples
    )
    described = [
        dict(zip(("change", "kind", "before", "after"), key, strict=True))
        | {"samples": None if key[0] == "pipeline" else n}
        for key, n in methods.items()
    ]
    return {
        "dataset": dataset,
        "from_release": old,
        "release": new,
        **samples,
        "methods": described,
        "changes": rows,
    }


def counts(connection: Connection, dataset: str, new: int) -> dict[str, int]:
    """How many samples have each change since the release before."""
    old = max((number for number in numbers(connection, dataset) if number < new), default=0)
    query = text(
        f"SELECT change, count(DISTINCT coalesce(sample_id, kind)) FROM {_DIFFERENCE} GROUP BY 1 ORDER BY 1"
    )
    return {row[0]: row[1] for row in connection.execute(query, {"dataset": dataset, "old": old, "new": new})}


def before_current(connection: Connection, dataset: str) -> int:
    """Reverting twice goes back two steps, and does not bring the bad release back."""
    found = numbers(connection, dataset)
    made_by = (
        select(Release.number, Job.parameters).join(Job, Job.id == Release.job_id).where(Job.kind == "revise")
    )
    restored = {
        number: parameters["to"]
        for number, parameters in connection.execute(
            made_by.where(Release.dataset_id == names.id_of(connection, Dataset, dataset))
        )
        if "to" in parameters
    }
    number = found[-1]
    while number in restored:
        number = restored[number]
    if not (earlier := [own for own in found if own < number]):
        raise PrimarysiteError(
            f"{dataset} is as in its release {number}, and has no earlier one to go back to."
        )
    return earlier[-1]


def restoring(connection: Connection, dataset: str, number: int) -> publishing.Delivery:
    """What makes the dataset as it was. Corrections that came as later ingests' sheets are withdrawn."""
    numbers(connection, dataset, number)
    dataset_id = names.id_of(connection, Dataset, dataset)
    release = connection.execute(select(Release).filter_by(dataset_id=dataset_id, number=number)).one()
    later = select(Release.job_id).join(Job, Job.id == Release.job_id).where(Job.kind == "ingest")
    later = later.where(Release.dataset_id == dataset_id, Release.number > number)
    corrections.withdraw_made_by(connection, connection.scalars(later).all())
    stated = select(SampleFact.sample_id, SampleFact.stated).where(
        releases.holds_in(SampleFact, dataset_id, number)
    )
    return publishing.Delivery(
        releases.assays_of(connection, dataset_id, number),
        {row.sample_id: row.stated for row in connection.execute(stated)},
        {},
        release.gene_reference,
        replace=True,
        namespace=release.namespace or "",
        patient_pattern=release.patient_pattern or "",
        origin=releases.origin_of(connection, dataset_id, number),
    )


def unreferenced(connection: Connection, dataset: str, keep: int) -> list[int]:
    """The releases before the last few that no snapshot, and so no model, and no prediction names."""
    dataset_id = names.id_of(connection, Dataset, dataset)
    in_snapshots = select(Snapshot.releases[dataset].astext.cast(Integer))
    predicted = select(Prediction.release).filter_by(dataset_id=dataset_id)
    named = set(connection.scalars(in_snapshots.union(predicted)))
    return [number for number in numbers(connection, dataset)[:-keep] if number not in named]


def prune(connection: Connection, dataset: str, keep: int) -> list[int]:
    """The sweeper then removes the assays that only these releases had."""
    dataset_id = names.id_of(connection, Dataset, dataset)
    names.lock(connection, Dataset, dataset_id)
    if connection.scalar(
        select(exists().where(Job.state.in_(LIVE_STATES), Job.dataset_ids.contains([dataset_id])))
    ):
        raise PrimarysiteError(f"A job is using {dataset}. Prune it when `primarysite job list` shows none.")
    doomed = unreferenced(connection, dataset, keep)
    kept = [number for number in numbers(connection, dataset) if number not in doomed]
    for number in reversed(doomed):
        for table in (SampleFact, ReleaseAssay):
            _hand_on(connection, table, dataset_id, number, next(own for own in kept if own > number))
    connection.execute(delete(Release).where(Release.dataset_id == dataset_id, Release.number.in_(doomed)))
    return doomed


def _hand_on(connection: Connection, table: Any, dataset_id: int, number: int, heir: int) -> None:
    """The runs of rows that begin or end at a release do so at the next one that stays."""
    own = table.dataset_id == dataset_id
    connection.execute(delete(table).where(own, table.since_release == number, table.until_release <= heir))
    connection.execute(update(table).where(own, table.since_release == number).values(since_release=heir))
    connection.execute(update(table).where(own, table.until_release == number).values(until_release=heir))
