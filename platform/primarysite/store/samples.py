"""The samples of a release or a snapshot, each with its chosen assays."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Select, select, text

from primarysite.errors import PrimarysiteError
from primarysite.measurements import Assay, Kind, Sample
from primarysite.store import names, reference, releases
from primarysite.store.database import AnyRow
from primarysite.store.erased import FEWEST_TO_IDENTIFY
from primarysite.store.tables import data
from primarysite.store.tables.cohorts import Snapshot, SnapshotAssay, SnapshotSample
from primarysite.store.tables.data import Dataset, ReleaseAssay, SampleFact

_DESCRIBING = ("biopsy_site", "histology")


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
    for row in connection.execute(query):
        assay = releases.assay_from(row)
        owned[row[-1]][assay.kind] = (
            replace(assay, panel_genes=panels.get(assay.panel)) if assay.panel else assay
        )
    return owned


def of_release(connection: Connection, dataset_id: int, number: int) -> list[tuple[Sample, AnyRow]]:
    """Each sample, with its row of facts."""
    assays = _by_owner(
        connection,
        select(*releases.assay_columns(ReleaseAssay.panel), ReleaseAssay.sample_id.label("owner"))
        .join(ReleaseAssay, ReleaseAssay.assay_id == data.Assay.id)
        .where(releases.holds_in(ReleaseAssay, dataset_id, number), ReleaseAssay.is_chosen),
    )
    columns = [column for column in SampleFact.__table__.c if column.name != "stated"]
    facts = connection.execute(select(*columns).where(releases.holds_in(SampleFact, dataset_id, number)))
    found = [
        (_sample(row, assays[row.sample_id], row.cancer_type, *map(row.attributes.get, _DESCRIBING)), row)
        for row in facts
    ]
    return sorted(found, key=lambda pair: pair[0].sample_id)


def of_snapshot(connection: Connection, snapshot_id: int) -> list[Sample]:
    assays = _by_owner(
        connection,
        select(*releases.assay_columns(SnapshotAssay.panel), SnapshotAssay.sample_key)
        .join(SnapshotAssay, SnapshotAssay.assay_id == data.Assay.id)
        .where(SnapshotAssay.snapshot_id == snapshot_id),
    )
    columns = [column for column in SnapshotSample.__table__.c if column.name != "kinds"]
    members = connection.execute(select(*columns).where(SnapshotSample.snapshot_id == snapshot_id))
    histology = _histologies(connection, snapshot_id)
    # Sorted here, since a server's collation would change the order, and with it a seeded model.
    found = [
        _sample(
            row,
            assays[row.sample_key],
            row.label,
            row.biopsy_site,
            histology.get((row.dataset_id, row.sample_id)),
            row.tissue,
        )
        for row in members
    ]
    return sorted(found, key=lambda sample: (sample.sample_id, sample.sample_key or ""))


def _histologies(connection: Connection, snapshot_id: int) -> dict[tuple[int, str], str]:
    """As the snapshot's own releases state them."""
    taken_from = connection.execute(select(Snapshot.releases).where(Snapshot.id == snapshot_id)).scalar_one()
    stated = select(SampleFact.dataset_id, SampleFact.sample_id, SampleFact.attributes["histology"].astext)
    return {
        (dataset_id, sample_id): histology
        for name, number in taken_from.items()
        for dataset_id, sample_id, histology in connection.execute(
            stated.where(releases.holds_in(SampleFact, names.id_of(connection, Dataset, name), number))
        )
    }


def _sample(
    row: AnyRow, assays: dict[Kind, Assay], label: str | None, *site_histology_tissue: str | None
) -> Sample:
    return Sample(
        row.sample_id,
        row.patient_key,
        assays,
        row.is_tumour,
        row.sex,
        label,
        row.dataset_id,
        row.sample_key,
        *site_histology_tissue,
    )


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
