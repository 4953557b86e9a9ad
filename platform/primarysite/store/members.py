"""What was known of a snapshot's members when it was taken."""

from typing import Any

from sqlalchemy import Connection, text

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


def facts(connection: Connection, snapshot_id: int) -> dict[str | None, dict[str, Any]]:
    """By sample key. A sheet's other columns follow ours, unless they have one of their names."""
    found = {}
    for row in connection.execute(_FACTS, {"snapshot": snapshot_id}):
        own = row._asdict()
        key, attributes = own.pop("sample_key"), own.pop("attributes")
        found[key] = own | attributes | own
    return found
