"""Storing predictions."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, select, text

from primarysite.measurements import Sample
from primarysite.models.classify import explanation
from primarysite.recipes import outline_of
from primarysite.recipes.contract import Call
from primarysite.store import bulk, models, names
from primarysite.store.database import AnyRow, driver
from primarysite.store.tables.base import Json
from primarysite.store.tables.models import Model, Prediction, PredictionInput


class Subject(NamedTuple):
    """A sample to call, for a release of its dataset."""

    sample: Sample
    release: int
    other_dataset_ids: list[int] | None = None
    """Those that a cohort may have joined to it."""


@dataclass(frozen=True)
class Request:
    sample: Sample
    release: int
    other_dataset_ids: list[int] | None
    trained_on_patient: bool | None
    input_hash: bytes


def requests_for(
    connection: Connection, version: AnyRow, subjects: Sequence[Subject], prior: Mapping[str, float]
) -> list[Request]:
    seen, kinds = models.seen_by(connection, version), outline_of(version.recipe).KINDS
    genes_digest = cache(lambda genes: genes and _digest(sorted(genes)).hex())

    def request(subject: Subject) -> Request:
        sample, is_seen = subject.sample, seen.includes(subject.sample)
        assays = [
            (own.id, own.panel, genes_digest(own.panel_genes))
            for kind in kinds
            if (own := sample.assays.get(kind))
        ]
        facts = [sample.sex, sample.is_tumour, sample.biopsy_site, subject.other_dataset_ids]
        return Request(*subject, is_seen, _digest([assays, facts, is_seen, sorted(prior.items())]))

    return list(map(request, subjects))


def _digest(content: object) -> bytes:
    return hashlib.sha256(json.dumps(content).encode()).digest()


def answers(connection: Connection, version: AnyRow, requests: Sequence[Request]) -> list[AnyRow | None]:
    """The `status`, `cancer_type` and `reason` of each one's last call, if that had the same input."""
    own = Prediction
    stored = select(
        own.dataset_id, own.sample_id, own.release, own.input_hash, own.status, own.cancer_type, own.reason
    ).where(
        own.version_id == version.id, own.dataset_id.in_({request.sample.dataset_id for request in requests})
    )
    earlier: dict[tuple[int | None, str], list[AnyRow]] = defaultdict(list)
    for row in connection.execute(stored.order_by(own.release.desc(), own.id.desc())):
        earlier[row.dataset_id, row.sample_id].append(row)

    def answer(request: Request) -> AnyRow | None:
        calls = earlier[request.sample.dataset_id, request.sample.sample_id]
        last = next((row for row in calls if row.release <= request.release), None)
        return last if last and last.input_hash == request.input_hash else None

    return list(map(answer, requests))


def add(
    connection: Connection,
    version: AnyRow,
    requests: Sequence[Request],
    calls: Sequence[Call],
    prior: Mapping[str, float],
) -> int:
    """Store the calls, but those that another job has stored meanwhile. Returns how many."""
    if not requests:
        return 0
    names.lock(connection, Model, version.model_id)
    found = zip(requests, calls, answers(connection, version, requests), strict=True)
    new = [(request, call) for request, call, answer in found if answer is None]
    ids = bulk.next_ids(connection, Prediction.__table__, len(new))
    rows = [{"id": id, **_row(*own, version.classes, prior)} for id, own in zip(ids, new, strict=True)]
    bulk.copy_rows(connection, Prediction.__table__, rows, version_id=version.id)
    inputs = [
        (id, assay.id)
        for id, (request, call) in zip(ids, new, strict=True)
        for kind in call.inputs
        if (assay := request.sample.assays.get(kind))
    ]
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


def _row(request: Request, call: Call, classes: Sequence[str], prior: Mapping[str, float]) -> Json:
    return {
        "dataset_id": request.sample.dataset_id,
        "release": request.release,
        "sample_id": request.sample.sample_id,
        "cancer_type": call.cancer_type,
        "probability": call.probabilities.get(call.cancer_type or ""),
        "status": call.status,
        "reason": call.reason,
        "trained_on_patient": request.trained_on_patient,
        "probabilities": [call.probabilities[name] for name in classes if call.probabilities],
        "prediction_set": call.prediction_set,
        "warnings": list(call.warnings),
        "evidence": explanation(call) | {"prior": prior or None},
        "input_hash": request.input_hash,
        "other_dataset_ids": request.other_dataset_ids,
    }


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
