"""Reports of stored predictions. They are quick, so whoever asks makes them, and no worker."""

from collections.abc import Iterator, Sequence
from datetime import UTC
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine

from primarysite.errors import NotFoundError
from primarysite.measurements import Kind
from primarysite.reports.names import type_name
from primarysite.reports.tumour import HELD_OUT_SPLITS, TRAINED_ON, Case, Model, rendered, write_reports
from primarysite.store import audit, reporting
from primarysite.store.database import AnyRow, transaction
from primarysite.store.stored_assays import StoredAssays


def report_of(engine: Engine, prediction_id: int) -> str:
    with transaction(engine) as connection:
        cases = _cases(connection, [prediction_id])
    return next(rendered(cases, StoredAssays(engine)))


def write(
    engine: Engine,
    folder: Path,
    ids: Sequence[int] = (),
    dataset: str | None = None,
    sample_id: str | None = None,
    model: str | None = None,
) -> list[dict[str, Any]]:
    """Of the predictions with these ids, or else of the latest that fit the rest."""
    with transaction(engine) as connection:
        cases = _cases(connection, ids or reporting.latest_ids(connection, dataset, sample_id, model))
    paths = write_reports(folder, cases, StoredAssays(engine))
    return [
        {
            "id": case.prediction_id,
            "sample_id": case.sample.sample_id,
            "model": case.model.name,
            "report": str(path),
        }
        for case, path in zip(cases, paths, strict=True)
    ]


def _cases(connection: Connection, ids: Sequence[int]) -> list[Case]:
    found = reporting.predictions(connection, ids)
    if missing := set(ids) - {row.id for row, _, _ in found}:
        raise NotFoundError(f"There is no prediction {min(missing)}.")
    if not found:
        raise NotFoundError("No stored prediction fits. `primarysite prediction list` shows those there are.")
    datasets = sorted({row.dataset_id for row, _, _ in found})
    audit.record(connection, "export", "reports", {"predictions": len(found)}, datasets)

    versions = {row.version_id: row for row, _, _ in found}
    models = {key: _model(connection, row) for key, row in versions.items()}
    hidden = {key for key in versions if not reporting.shows_scores(connection, key)}
    cases = []
    for row, sample, inputs in found:
        model, call = models[row.version_id], _call(row, inputs)
        case = Case(sample, call, model, row.prior, _provenance(row), row.trained_on_patient, row.id)
        cases.append(case.without_scores() if row.version_id in hidden else case)
    return cases


def _model(connection: Connection, row: AnyRow) -> Model:
    by_split = (reporting.confusion(connection, row.model, row.version, split) for split in HELD_OUT_SPLITS)
    confusion: dict[str, dict[str, int]] = next(filter(None, by_split), {})
    return Model(f"{row.model}@{row.version}", row.recipe, row.bundle_sha256, row.classes, confusion)


def _call(row: AnyRow, inputs: list[Kind]) -> dict[str, Any]:
    ranked = sorted(zip(row.classes, row.probabilities, strict=False), key=lambda pair: -pair[1])
    shown = {
        "probabilities": dict(ranked),
        "inputs": inputs,
        "warnings": [*_changes_since(row), *row.warnings],
    }
    return dict(row._asdict() | row.explanation | shown)


def _changes_since(row: AnyRow) -> Iterator[str]:
    if row.is_outdated:
        yield "This call is out of date: data that it read has since been replaced or withdrawn."
    if row.recorded_now not in (None, row.recorded or ""):
        now = f"changed to {type_name(row.recorded_now)}" if row.recorded_now else "removed"
        yield f"Since this call, the recorded diagnosis has been {now}."


def _provenance(row: AnyRow) -> dict[str, str]:
    trained = {TRAINED_ON: f"the cohort {row.cohort}@{row.snapshot}"} if row.cohort else {}
    made = f"{row.id}, of {row.created_at.astimezone(UTC):%Y-%m-%d}"
    return trained | {"Prediction": made, "Dataset": f"{row.dataset}@{row.release}"}
