"""Snapshots of cohorts."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, insert, select

from primarysite.errors import NotFoundError
from primarysite.measurements import Kind, Sample
from primarysite.store import bulk, names
from primarysite.store.database import AnyRow
from primarysite.store.tables.base import Json
from primarysite.store.tables.cohorts import Cohort, Snapshot, SnapshotAssay, SnapshotSample
from primarysite.store.tables.data import Dataset


@dataclass(frozen=True)
class Member:
    sample: Sample
    sample_type: str | None
    tissue: str | None
    assay_datasets: dict[Kind, int]
    """Where each assay comes from: several datasets may hold one sample."""


def snapshot_named(connection: Connection, reference: str) -> AnyRow:
    """`NAME` is the cohort's latest snapshot, and `NAME@2` its second."""
    name, number = names.split_number(reference)
    snapshot = _snapshot(connection, names.id_of(connection, Cohort, name), number)
    if snapshot is None:
        raise NotFoundError(f"The cohort {name} has no snapshot {number}.")
    return snapshot


def latest(connection: Connection, name: str) -> AnyRow | None:
    cohort_id = connection.scalar(select(Cohort.id).where(Cohort.name == name))
    return _snapshot(connection, cohort_id, None) if cohort_id else None


def _snapshot(connection: Connection, cohort_id: int, number: int | None) -> AnyRow | None:
    reference = func.concat(Cohort.name, "@", Snapshot.number).label("reference")
    query = select(Snapshot, Cohort.name, reference).join(Cohort).where(Cohort.id == cohort_id)
    query = query if number is None else query.where(Snapshot.number == number)
    return connection.execute(query.order_by(Snapshot.number.desc()).limit(1)).first()


def releases_of(connection: Connection, snapshot: AnyRow) -> dict[int, int]:
    """The release of each of its datasets, by the dataset's id."""
    return {names.id_of(connection, Dataset, name): number for name, number in snapshot.releases.items()}


def freeze(
    connection: Connection, name: str, selection: Json, releases: dict[str, int], members: Sequence[Member]
) -> tuple[int, bool]:
    """The snapshot's number, and whether it is new: the same selection and members make no second one."""
    samples = [_sample_row(member) for member in members]
    assays = [
        {
            "sample_key": member.sample.sample_key,
            "kind": kind.value,
            "dataset_id": member.assay_datasets[kind],
            "assay_id": assay.id,
            "panel": assay.panel,
        }
        for member in members
        for kind, assay in sorted(member.sample.assays.items())
    ]
    histologies = [member.sample.histology for member in members]
    content = [selection, samples, assays, *([histologies] if any(histologies) else [])]
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).digest()
    cohort_id = names.ensure(connection, Cohort, name)
    names.lock(connection, Cohort, cohort_id)
    last = _snapshot(connection, cohort_id, None)
    if last and last.content_hash == digest:
        return last.number, False
    number = last.number + 1 if last else 1
    snapshot_id = connection.scalar(
        insert(Snapshot)
        .values(
            cohort_id=cohort_id, number=number, selection=selection, releases=releases, content_hash=digest
        )
        .returning(Snapshot.id)
    )
    for table, rows in ((SnapshotSample.__table__, samples), (SnapshotAssay.__table__, assays)):
        bulk.copy_rows(connection, table, [{"snapshot_id": snapshot_id, **row} for row in rows])
        bulk.analyze_if_grown(connection, table, len(rows))
    return number, True


def _sample_row(member: Member) -> dict[str, Any]:
    shared = (
        "sample_key",
        "dataset_id",
        "sample_id",
        "patient_key",
        "label",
        "is_tumour",
        "sex",
        "biopsy_site",
    )
    return {column: getattr(member.sample, column) for column in shared} | {
        "tissue": member.tissue,
        "sample_type": member.sample_type,
        "kinds": sorted(kind.value for kind in member.sample.assays),
    }
