"""Scores of a classifier on labelled samples. Means are over the types that the samples have."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix, matthews_corrcoef, roc_auc_score

Scores = dict[str, Any]
"""`overall`: {metric: value}; `per_type`: {type: {metric: value}}; `confusion`: {true: {called: samples}}."""


def scores(truth: NDArray[np.intp], probabilities: NDArray[np.float64], classes: Sequence[str]) -> Scores:
    """A score that the samples leave undefined is None."""
    called = probabilities.argmax(axis=1)
    confusion = confusion_matrix(truth, called, labels=np.arange(len(classes)))
    present = np.unique(truth).tolist()
    per_type = {classes[code]: _one_against_rest(code, confusion, truth, probabilities) for code in present}

    def mean(metric: str) -> float | None:
        values = [own[metric] for own in per_type.values()]
        return None if None in values else float(np.mean(np.array(values)))

    overall = {
        "samples": len(truth),
        "accuracy": float(np.mean(called == truth)),
        "balanced_accuracy": mean("sensitivity"),
        **{metric: mean(metric) for metric in ("auc", "sensitivity", "specificity", "f1")},
        "mcc": float(matthews_corrcoef(truth, called)) if len(present) > 1 else None,
        "log_loss": float(-np.log(np.maximum(probabilities[np.arange(len(truth)), truth], 1e-15)).mean()),
        "calibration_error": calibration_error(probabilities.max(axis=1), called == truth),
    }
    cells = {
        classes[true]: {
            classes[code]: int(confusion[true, code]) for code in np.flatnonzero(confusion[true]).tolist()
        }
        for true in present
    }
    return {"overall": overall, "per_type": per_type, "confusion": cells}


def calibration_error(confidence: NDArray[np.float64], is_right: NDArray[np.bool_], bins: int = 10) -> float:
    """The expected gap between the top probability and being right, over bins of equal width."""
    bin_of = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(bin_of, weights=confidence - is_right)).sum() / len(confidence))


def _one_against_rest(
    code: int, confusion: NDArray[np.int64], truth: NDArray[np.intp], probabilities: NDArray[np.float64]
) -> dict[str, float | None]:
    hits, samples, calls = (
        int(confusion[code, code]),
        int(confusion[code].sum()),
        int(confusion[:, code].sum()),
    )
    others = len(truth) - samples
    return {
        "samples": samples,
        "sensitivity": hits / samples,
        "specificity": 1 - (calls - hits) / others if others else None,
        "precision": hits / calls if calls else None,
        "f1": 2 * hits / (samples + calls),
        "auc": float(roc_auc_score(truth == code, probabilities[:, code])) if others else None,
    }
