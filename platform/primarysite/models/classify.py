"""Calls from a bundle. Stored predictions and `classify` both come from here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from primarysite.formats.files import InputFile
from primarysite.formats.intake import Intake, read_files
from primarysite.formats.options import ReadOptions
from primarysite.formats.samples import samples_of
from primarysite.genome.panels import Panels
from primarysite.measurements import NORMAL_LABEL, Kind, Progress, Sample, no_progress
from primarysite.models.bundle import Bundle
from primarysite.models.prior import class_weights
from primarysite.recipes.contract import Call, Features


def calls_for(
    bundle: Bundle, samples: Sequence[Sample], features: Features, prior: Mapping[str, float] | None = None
) -> list[Call]:
    weights = class_weights(prior or {}, bundle.manifest.classes)
    reasons = bundle.recipe.lacks(samples, features)
    if NORMAL_LABEL not in bundle.manifest.classes:
        not_a_tumour = "It is recorded as normal tissue, and the model knows only tumours."
        reasons = [why if s.is_tumour else not_a_tumour for s, why in zip(samples, reasons, strict=True)]
    usable = [position for position, reason in enumerate(reasons) if reason is None]
    chosen = [samples[position] for position in usable]
    given = None if weights is None else np.array(weights)
    made = iter(bundle.classifier.calls(chosen, features.take(usable), given) if usable else [])
    calls = [Call.unclassifiable(reason) if reason else next(made) for reason in reasons]
    return list(map(_with_warning_of_no_calls, samples, calls))


def _with_warning_of_no_calls(sample: Sample, call: Call) -> Call:
    if Kind.MUTATIONS not in call.inputs or sample.assays[Kind.MUTATIONS].size:
        return call
    return replace(call, warnings=[*call.warnings, "No mutation was found, or none passed the filters."])


def classify_files(
    bundle: Bundle,
    files: Sequence[InputFile],
    options: ReadOptions,
    prior: Mapping[str, float] | None = None,
    progress: Progress = no_progress,
    panels: Panels | None = None,
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The calls as JSON, and the report of what was read."""
    with read_files(files, options, progress=progress, known_panels=panels) as intake:
        _, calls = classify_intake(bundle, intake, prior, progress)
    return calls, intake.report()


def classify_intake(
    bundle: Bundle, intake: Intake, prior: Mapping[str, float] | None = None, progress: Progress = no_progress
) -> tuple[list[Sample], list[dict[str, Any]]]:
    """The samples of an open intake, and their calls as JSON."""
    intake.require_valid()
    samples = samples_of(intake)
    settings = bundle.recipe.Settings.for_features(bundle.manifest.parameters)
    calls = calls_for(bundle, samples, bundle.recipe.features(samples, intake, progress, **settings), prior)
    shared = intake.identity_warnings
    return samples, [_as_json(sample, call, shared) for sample, call in zip(samples, calls, strict=True)]


def _as_json(sample: Sample, call: Call, warnings: Sequence[str]) -> dict[str, Any]:
    return {
        "sample_id": sample.sample_id,
        "cancer_type": call.cancer_type,
        "status": call.status,
        "reason": call.reason,
        "probabilities": call.probabilities,
        "prediction_set": call.prediction_set,
        "inputs": list(call.inputs),
        "warnings": [*filter(None, [call.reason]), *call.warnings, *warnings],
        **explanation(call),
    }


def explanation(call: Call) -> dict[str, Any]:
    return {
        "evidence": [dict(vars(evidence)) for evidence in call.evidence],
        "votes": {kind: {"cancer_type": name, "probability": p} for kind, (name, p) in call.votes.items()},
        "organ": call.organ and {"name": call.organ[0], "probability": call.organ[1]},
        "confident_from": call.confident_from,
        "track_record": call.track_record and dict(vars(call.track_record)),
    }
