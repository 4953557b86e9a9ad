"""What a stored prediction's report shows: the call, and its sample as it was then."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, text

from primarysite.measurements import Assay, Kind, Sample
from primarysite.store import reference, releases
from primarysite.store.database import AnyRow
from primarysite.store.paging import given

_HOLDS = "{0}.since_release <= p.release AND coalesce({0}.until_release > p.release, true)"

_CALLS = f"""
    SELECT h.*, p.dataset_id, p.version_id, p.evidence AS explanation, p.probabilities, v.classes, v.recipe,
           v.cohort, v.snapshot,
           v.bundle_sha256, f.patient_key, f.is_tumour, f.sex, f.cancer_type AS recorded,
           f.attributes ->> 'biopsy_site' AS biopsy_site,
           EXISTS (SELECT FROM view_parts.outdated_input WHERE prediction_id = p.id) AS is_outdated,
           (SELECT coalesce(cancer_type, '') FROM view_parts.shown_sample s
            WHERE (s.dataset_id, s.sample_id) = (p.dataset_id, p.sample_id)) AS recorded_now
    FROM analytics.prediction_history h
    JOIN store.prediction p USING (id)
    JOIN analytics.model_version v USING (model, version)
    JOIN store.sample_fact f
      ON (f.dataset_id, f.sample_id) = (p.dataset_id, p.sample_id) AND {_HOLDS.format("f")}
    WHERE h.id = ANY (:ids) ORDER BY h.dataset, h.sample_id, h.id
"""

# A cohort's member may have been read from other datasets' assays too. Those that were read come last.
_ASSAYS = f"""
    SELECT a.sample_id, a.kind, a.aliquot, a.size, a.build, a.unit, a.platform,
           (SELECT panel FROM store.release_assay r WHERE r.assay_id = a.id
            ORDER BY r.dataset_id = p.dataset_id AND {_HOLDS.format("r")} DESC, since_release DESC LIMIT 1),
           a.source_file, a.id, p.id AS prediction_id, own.is_read
    FROM store.prediction p, LATERAL (
        SELECT assay_id, false AS is_read FROM store.release_assay r
        WHERE (r.dataset_id, r.sample_id) = (p.dataset_id, p.sample_id) AND is_chosen AND {_HOLDS.format("r")}
        UNION ALL SELECT assay_id, true FROM store.prediction_input WHERE prediction_id = p.id
    ) own JOIN store.assay a ON a.id = own.assay_id
    WHERE p.id = ANY (:ids) ORDER BY own.is_read
"""


def latest_ids(
    connection: Connection, dataset: str | None, sample_id: str | None, model: str | None
) -> list[int]:
    """Of promoted versions, unless `model` is such as `NAME@3`. None matches all."""
    filters = given({"dataset": dataset, "sample_id": sample_id, "model": model})
    filters |= {} if "version" in filters else {"is_promoted": True}
    conditions = " AND ".join(f"{column} = :{column}" for column in filters)
    return list(connection.scalars(text(f"SELECT id FROM analytics.prediction WHERE {conditions}"), filters))


def predictions(connection: Connection, ids: Sequence[int]) -> list[tuple[AnyRow, Sample, list[Kind]]]:
    """Each with its sample, and the kinds that it read."""
    panels = reference.panels(connection)
    assays: dict[int, dict[Kind, Assay]] = defaultdict(dict)
    read: dict[int, list[Kind]] = defaultdict(list)
    for row in connection.execute(text(_ASSAYS), {"ids": list(ids)}):
        assay = releases.assay_from(row, panels)
        assays[row.prediction_id][assay.kind] = assay
        read[row.prediction_id] += [assay.kind] if row.is_read else []
    return [
        (row, _sample(row, assays[row.id]), [kind for kind in Kind if kind in read[row.id]])
        for row in connection.execute(text(_CALLS), {"ids": list(ids)})
    ]


def _sample(row: AnyRow, assays: dict[Kind, Assay]) -> Sample:
    return Sample(
        row.sample_id,
        row.patient_key,
        assays,
        row.is_tumour,
        row.sex,
        row.recorded,
        biopsy_site=row.biopsy_site,
    )


def shows_scores(connection: Connection, version_id: int) -> bool:
    """Whether the connection may see the snapshot that the version was trained on, if there is one."""
    query = text("""SELECT snapshot_id IS NULL OR snapshot_id IN (SELECT id FROM store.snapshot)
                    FROM store.model_version WHERE id = :id""")
    return bool(connection.scalar(query, {"id": version_id}))


def confusion(connection: Connection, model: str, version: int, split: str) -> dict[str, dict[str, int]]:
    """Samples by true type, and then by called type."""
    query = text("""SELECT true_type, called_type, samples FROM analytics.model_confusion
                    WHERE (model, version, split) = (:model, :version, :split)""")
    cells: dict[str, dict[str, int]] = {}
    for row in connection.execute(query, {"model": model, "version": version, "split": split}):
        cells.setdefault(row.true_type, {})[row.called_type] = row.samples
    return cells
