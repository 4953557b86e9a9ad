"""A snapshot's members by their sample keys, a part at a time: most readers want only one."""

from typing import Any

from sqlalchemy import Connection, func, select, text

from primarysite.measurements import Kind
from primarysite.store.database import tuples
from primarysite.store.tables.cohorts import SnapshotSample
from primarysite.store.tables.counts import SnapshotCount

FACTS = (
    "sample_key",
    "dataset",
    "patient_id",
    "patient_key",
    "cancer_type",
    "tissue",
    "sample_type",
    "is_tumour",
    "sex",
    "age",
    "survival_days",
    "survival_event",
    "panel",
    "kinds",
    "attributes",
)
_FACTS = text("""
    SELECT m.sample_key, d.name, f.patient_id, m.patient_key, m.label, m.tissue, m.sample_type, m.is_tumour,
           m.sex, f.age, f.survival_days, f.survival_event, a.panel, array_to_string(m.kinds, '+'),
           nullif(f.attributes, '{}')
    FROM store.snapshot s
    JOIN store.snapshot_sample m ON m.snapshot_id = s.id
    JOIN store.dataset d ON d.id = m.dataset_id
    JOIN store.sample_fact f ON (f.dataset_id, f.sample_id) = (m.dataset_id, m.sample_id)
    LEFT JOIN store.snapshot_assay a
      ON (a.snapshot_id, a.sample_key, a.kind) = (m.snapshot_id, m.sample_key, 'mutations')
      AND a.panel IS NOT NULL
    WHERE s.id = :snapshot AND coalesce(
        (s.releases ->> d.name)::integer
        BETWEEN f.since_release AND coalesce(f.until_release - 1, 2147483647), false)
""")


def sample_ids(connection: Connection, snapshot_id: int) -> dict[str, str]:
    """In the order of the ids, whatever the server's collation."""
    query = select(SnapshotSample.sample_id, SnapshotSample.sample_key).filter_by(snapshot_id=snapshot_id)
    return {key: sample_id for sample_id, key in sorted(tuples(connection, query))}


def kinds(connection: Connection, snapshot_id: int) -> list[Kind]:
    query = select(func.unnest(SnapshotCount.kinds)).where(SnapshotCount.snapshot_id == snapshot_id)
    found = set(connection.scalars(query))
    return [kind for kind in Kind if kind in found]


def facts(connection: Connection, snapshot_id: int) -> list[tuple[Any, ...]]:
    """The `FACTS` of each, as they were then."""
    return tuples(connection, _FACTS.bindparams(snapshot=snapshot_id))
