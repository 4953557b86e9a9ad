"""Storing predictions."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, select, text

from primarysite.measurements import Sample
from primarysite.models.classify import explanation
from primarysite.recipes.contract import Call
from primarysite.store import bulk, models, names
from primarysite.store.database import AnyRow, driver
from primarysite.store.tables.models import Model, Prediction, PredictionInput


def add(
    connection: Connection,
    version: AnyRow,
    releases: Sequence[int],
    samples: Sequence[Sample],
    calls: Sequence[Call],
    prior: Mapping[str, float],
) -> int:
    """Store the calls that rest on other input than the sample's last. Returns how many."""
    names.lock(connection, Model, version.model_id)
    datasets = {sample.dataset_id for sample in samples}
    earlier: dict[tuple[int, str], list[tuple[int, bytes]]] = defaultdict(list)
    for row in connection.execute(
        select(Prediction.dataset_id, Prediction.sample_id, Prediction.release, Prediction.input_hash)
        .where(Prediction.version_id == version.id, Prediction.dataset_id.in_(datasets))
        .order_by(Prediction.release, Prediction.id)
    ):
        earlier[row.dataset_id, row.sample_id].append((row.release, row.input_hash))
    seen = models.seen_by(connection, version)
    rows, read = [], []
    for sample, call, release in zip(samples, calls, releases, strict=True):
        assert sample.dataset_id
        assays = [sample.assays[kind] for kind in call.inputs if kind in sample.assays]
        evidence = explanation(call) | {"prior": prior or None}
        basis: list[object] = [
            [assay.id for assay in assays],
            call.reason,
            call.warnings,
            seen.includes(sample),
            prior,
        ]
        basis += [sample.sex, [sorted(assay.panel_genes or [assay.panel or ""]) for assay in assays]]
        digest = hashlib.sha256(json.dumps(basis, sort_keys=True).encode()).digest()
        if [own for at, own in earlier[sample.dataset_id, sample.sample_id] if at <= release][-1:] == [
            digest
        ]:
            continue
        read.append([assay.id for assay in assays])
        rows.append(
            {
                "version_id": version.id,
                "dataset_id": sample.dataset_id,
                "release": release,
                "sample_id": sample.sample_id,
                "cancer_type": call.cancer_type,
                "probability": call.probabilities.get(call.cancer_type or ""),
                "status": call.status,
                "reason": call.reason,
                "trained_on_patient": seen.includes(sample),
                "probabilities": [call.probabilities[name] for name in version.classes if call.probabilities],
                "prediction_set": call.prediction_set,
                "warnings": list(call.warnings),
                "evidence": evidence,
                "input_hash": digest,
            }
        )
    ids = bulk.next_ids(connection, Prediction.__table__, len(rows))
    bulk.copy_rows(
        connection, Prediction.__table__, [{"id": id, **row} for id, row in zip(ids, rows, strict=True)]
    )
    inputs = [(id, assay_id) for id, own in zip(ids, read, strict=True) for assay_id in own]
    driver(connection).execute(
        """INSERT INTO store.prediction_input (prediction_id, assay_id, dataset_id)
           SELECT given.prediction_id, assay.id, assay.dataset_id
           FROM unnest(%b::int[], %b::int[]) AS given (prediction_id, assay_id)
           JOIN store.assay ON assay.id = given.assay_id""",
        [[pair[0] for pair in inputs], [pair[1] for pair in inputs]],
    )
    for table in (Prediction.__table__, PredictionInput.__table__):
        bulk.analyze_if_grown(connection, table, len(rows))
    return len(rows)


def up_to_date(connection: Connection, version_id: int, dataset_id: int) -> set[str]:
    """The samples that this version has called since their facts and assays last changed."""
    query = text("""
        SELECT sample_id FROM (
            SELECT sample_id, max(release) AS called FROM store.prediction
            WHERE version_id = :version AND dataset_id = :dataset GROUP BY sample_id
        ) calls JOIN (
            SELECT sample_id, max(coalesce(until_release, since_release)) AS changed FROM (
                SELECT sample_id, since_release, until_release FROM store.sample_fact
                WHERE dataset_id = :dataset
                UNION ALL
                SELECT sample_id, since_release, until_release FROM store.release_assay
                WHERE dataset_id = :dataset
            ) runs GROUP BY sample_id
        ) changes USING (sample_id) WHERE called >= changed
    """)
    return set(connection.scalars(query, {"version": version_id, "dataset": dataset_id}))
