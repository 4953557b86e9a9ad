"""A snapshot's members by their sample keys, a part at a time: most readers want only one."""

from typing import Any

from sqlalchemy import Connection, func, select, text

from primarysite.measurements import Assay, Kind
from primarysite.store import releases
from primarysite.store.tables import data
from primarysite.store.tables.cohorts import SnapshotAssay, SnapshotSample

_FACTS = text("""
    SELECT m.sample_key, d.name AS dataset, f.patient_id, m.patient_key, m.label AS cancer_type, m.tissue,
           m.sample_type, m.is_tumour, m.sex, f.age, f.survival_days, f.survival_event,
           (SELECT panel FROM store.snapshot_assay a
            WHERE (a.snapshot_id, a.sample_key, a.kind) = (m.snapshot_id, m.sample_key, 'mutations')),
           array_to_string(m.kinds, '+') AS kinds, f.attributes
    FROM store.snapshot s
    JOIN store.snapshot_sample m ON m.snapshot_id = s.id
    JOIN store.dataset d ON d.id = m.dataset_id
    JOIN store.sample_fact f ON (f.dataset_id, f.sample_id) = (m.dataset_id, m.sample_id)
    WHERE s.id = :snapshot AND coalesce(
        (s.releases ->> d.name)::integer
        BETWEEN f.since_release AND coalesce(f.until_release - 1, 2147483647), false)
""")


def sample_ids(connection: Connection, snapshot_id: int) -> dict[str, str]:
    """In the order of the ids, whatever the server's collation."""
    query = select(SnapshotSample.sample_id, SnapshotSample.sample_key)
    rows = connection.execute(query.where(SnapshotSample.snapshot_id == snapshot_id)).all()
    return {key: sample_id for sample_id, key in sorted(map(tuple, rows))}


def kinds(connection: Connection, snapshot_id: int) -> list[Kind]:
    query = select(func.unnest(SnapshotSample.kinds)).where(SnapshotSample.snapshot_id == snapshot_id)
    found = set(connection.scalars(query.distinct()))
    return [kind for kind in Kind if kind in found]


def assays(connection: Connection, snapshot_id: int, kind: str) -> dict[str, Assay]:
    query = (
        select(*releases.assay_columns(SnapshotAssay.panel), SnapshotAssay.sample_key)
        .join(SnapshotAssay, SnapshotAssay.assay_id == data.Assay.id)
        .where(SnapshotAssay.snapshot_id == snapshot_id, SnapshotAssay.kind == str(kind))
    )
    return {row[-1]: releases.assay_from(row) for row in connection.execute(query).all()}


def facts(connection: Connection, snapshot_id: int) -> dict[str, dict[str, Any]]:
    """As they were then. A sheet's other columns follow ours, unless they have one of our names."""
    rows = connection.execute(_FACTS, {"snapshot": snapshot_id})
    _, *names, _ = rows.keys()
    found = {}
    for key, *values, attributes in rows.all():
        own = dict(zip(names, values, strict=True))
        found[key] = own | attributes | own
    return found
