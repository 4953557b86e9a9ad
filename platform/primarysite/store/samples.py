"""The samples of a release or a snapshot, each with its chosen assays."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Select, select, text

from primarysite.collector import collector_paused
from primarysite.errors import PrimarysiteError
from primarysite.measurements import Assay, Kind, Sample
from primarysite.store import names, reference, releases
from primarysite.store.database import AnyRow, tuples
from primarysite.store.erased import FEWEST_TO_IDENTIFY
from primarysite.store.tables import data
from primarysite.store.tables.cohorts import Snapshot, SnapshotAssay, SnapshotSample
from primarysite.store.tables.data import Dataset, ReleaseAssay, SampleFact


def current_release(connection: Connection, dataset: str) -> tuple[int, int]:
    """The dataset's id and its release's number."""
    dataset_id = names.id_of(connection, Dataset, dataset)
    if (release := releases.current(connection, dataset_id)) is None:
        raise PrimarysiteError(f"The dataset {dataset} has no release yet. See `primarysite job list`.")
    return dataset_id, release.number


def _by_owner(connection: Connection, query: Select[*tuple[Any, ...]]) -> dict[str, dict[Kind, Assay]]:
    """Each row is an assay's columns, then its owner."""
    panels = reference.panels(connection)
    owned: dict[str, dict[Kind, Assay]] = defaultdict(dict)
    for row in tuples(connection, query):
        assay = releases.assay_from(row, panels)
        owned[row[-1]][assay.kind] = assay
    return owned


@collector_paused()
def of_release(connection: Connection, dataset_id: int, number: int) -> list[Sample]:
    assays = _by_owner(
        connection,
        select(*releases.assay_columns(ReleaseAssay.panel), ReleaseAssay.sample_id.label("owner"))
        .join(ReleaseAssay, ReleaseAssay.assay_id == data.Assay.id)
        .where(releases.holds_in(ReleaseAssay, dataset_id, number), ReleaseAssay.is_chosen),
    )
    fact = SampleFact
    facts = select(
        *(
            fact.sample_id,
            fact.patient_key,
            fact.is_tumour,
            fact.sex,
            fact.cancer_type,
            fact.dataset_id,
            fact.sample_key,
        ),
        *(fact.attributes[name].astext for name in ("biopsy_site", "histology")),
    ).where(releases.holds_in(fact, dataset_id, number))
    return [
        Sample(name, patient, assays[name], *rest)
        for name, patient, *rest in sorted(tuples(connection, facts))
    ]


@collector_paused()
def of_snapshot(connection: Connection, snapshot_id: int) -> list[Sample]:
    assays = _by_owner(connection, _assays_in(snapshot_id))
    histology = _histologies(connection, snapshot_id)
    own = SnapshotSample
    members = select(
        own.sample_id,
        own.sample_key,
        own.dataset_id,
        own.patient_key,
        own.biopsy_site,
        own.tissue,
        own.is_tumour,
        own.sex,
        own.label,
    ).where(own.snapshot_id == snapshot_id)
    # Sorted here, since a server's collation would change the order, and with it a seeded model.
    return [
        Sample(name, patient, assays[key], *facts, dataset, key, site, histology.get((dataset, name)), tissue)  # type: ignore[call-arg]
        for name, key, dataset, patient, site, tissue, *facts in sorted(tuples(connection, members))
    ]


@collector_paused()
def assays_of_kind(connection: Connection, snapshot_id: int, kind: Kind) -> dict[str, Assay]:
    """Of a snapshot's members, by their keys."""
    owned = _by_owner(connection, _assays_in(snapshot_id).where(SnapshotAssay.kind == kind.value))
    return {key: own[kind] for key, own in owned.items()}


def _assays_in(snapshot_id: int) -> Select[*tuple[Any, ...]]:
    return (
        select(*releases.assay_columns(SnapshotAssay.panel), SnapshotAssay.sample_key)
        .join(SnapshotAssay, SnapshotAssay.assay_id == data.Assay.id)
        .where(SnapshotAssay.snapshot_id == snapshot_id)
    )


def _histologies(connection: Connection, snapshot_id: int) -> dict[tuple[int, str], str]:
    """As the snapshot's own releases state them."""
    taken_from = connection.execute(select(Snapshot.releases).where(Snapshot.id == snapshot_id)).scalar_one()
    stated = select(SampleFact.dataset_id, SampleFact.sample_id, SampleFact.attributes["histology"].astext)
    stated = stated.where(SampleFact.attributes.has_key("histology"))
    return {
        (dataset_id, sample_id): histology
        for name, number in taken_from.items()
        for dataset_id, sample_id, histology in connection.execute(
            stated.where(releases.holds_in(SampleFact, names.id_of(connection, Dataset, name), number))
        )
    }


def copies(connection: Connection, dataset_ids: Sequence[int]) -> list[AnyRow]:
    """The keys of samples in these datasets, and of samples in any other that have an identical assay.

    Ids belong to their dataset, but the same files ingested under two names are the same patients.
    """
    query = text("""
        SELECT DISTINCT own.dataset_id, a.sample_key, a.patient_key, copy.dataset_id AS copy_dataset_id,
               b.sample_key AS copy_sample_key, b.patient_key AS copy_patient_key
        FROM store.assay own
        JOIN store.assay copy ON copy.content_hash = own.content_hash AND copy.dataset_id <> own.dataset_id
        JOIN store.sample_fact a ON (a.dataset_id, a.sample_id) = (own.dataset_id, own.sample_id)
        JOIN store.sample_fact b ON (b.dataset_id, b.sample_id) = (copy.dataset_id, copy.sample_id)
        WHERE own.dataset_id = ANY(:ids) AND own.size >= :fewest
        ORDER BY 1, 2, 3, 4, 5, 6
    """)
    return list(connection.execute(query, {"ids": list(dataset_ids), "fewest": FEWEST_TO_IDENTIFY}))
