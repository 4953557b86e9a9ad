"""Snapshots of cohorts."""

import hashlib
import json
from collections.abc import Sequence

from sqlalchemy import Connection, exists, func, insert, or_, select, tuple_

from primarysite.errors import NotFoundError
from primarysite.store import bulk, names
from primarysite.store.candidates import Candidate
from primarysite.store.database import AnyRow
from primarysite.store.tables.base import Json
from primarysite.store.tables.cohorts import Cohort, Snapshot, SnapshotAssay, SnapshotSample
from primarysite.store.tables.data import Dataset, SampleFact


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
    connection: Connection, name: str, selection: Json, releases: dict[str, int], members: Sequence[Candidate]
) -> tuple[int, bool]:
    """The snapshot's number, and whether it is new: the same selection, members and facts make no second."""
    # Stored snapshots fix what is hashed: these keys, in the order of the alphabet.
    samples = [
        {
            "biopsy_site": member.biopsy_site,
            "dataset_id": member.dataset_id,
            "is_tumour": member.is_tumour,
            "kinds": sorted(member.assays),
            "label": member.label,
            "patient_key": member.patient_key,
            "sample_id": member.sample_id,
            "sample_key": member.sample_key,
            "sample_type": member.sample_type,
            "sex": member.sex,
            "tissue": member.tissue,
        }
        for member in members
    ]
    assays = [
        {
            "assay_id": assay_id,
            "dataset_id": dataset_id,
            "kind": kind,
            "panel": panel,
            "sample_key": member.sample_key,
        }
        for member in members
        for kind, (dataset_id, assay_id, panel) in sorted(member.assays.items())
    ]
    histologies = [member.histology for member in members]
    content = [dict(sorted(selection.items())), samples, assays, *([histologies] if any(histologies) else [])]
    digest = hashlib.sha256(json.dumps(content, check_circular=False).encode()).digest()

    cohort_id = names.ensure(connection, Cohort, name)
    names.lock(connection, Cohort, cohort_id)
    last = _snapshot(connection, cohort_id, None)
    if last and last.content_hash == digest and not _has_later_facts(connection, last):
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
        bulk.copy_rows(connection, table, rows, snapshot_id=snapshot_id)
        bulk.analyze_if_grown(connection, table, len(rows))
    return number, True


def _has_later_facts(connection: Connection, snapshot: AnyRow) -> bool:
    """Such as a member's age or survival. The hash covers only what training reads."""
    is_later = or_(
        *(
            (SampleFact.dataset_id == dataset_id) & (SampleFact.since_release > number)
            for dataset_id, number in releases_of(connection, snapshot).items()
        )
    )
    members = select(SnapshotSample.dataset_id, SnapshotSample.sample_id).filter_by(snapshot_id=snapshot.id)
    is_member = tuple_(SampleFact.dataset_id, SampleFact.sample_id).in_(members)
    return bool(connection.scalar(select(exists().where(is_later, is_member))))
