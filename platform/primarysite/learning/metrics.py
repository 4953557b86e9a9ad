"""Scores of a classifier on labelled samples. Means are over the types that the samples have.

Each is written once, over weighted samples, and so gives the score and its bootstrap together.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from primarysite.learning.bootstrap import RESAMPLES, Draws, Resamples, interval
from primarysite.learning.calibration import Probabilities

Scores = dict[str, Any]
"""`overall`: {metric: value}; `per_type`: {type: {metric: value}}; `confusion`: {true: {called: samples}};
`intervals`: `overall` and `per_type` again, with [low, high] for a value."""
Codes = NDArray[np.intp]

BINS = 10
LOWER_IS_BETTER = ("log_loss", "calibration_error")
_TOP_K = {f"top_{k}_accuracy": k for k in (2, 3, 5)}
_MEANS = ("auc", "average_precision", "sensitivity", "specificity", "precision", "f1")


def scores(
    truth: Codes,
    probabilities: Probabilities,
    classes: Sequence[str],
    patients: ArrayLike | None = None,
    rates: Mapping[str, tuple[ArrayLike, ArrayLike]] | None = None,
) -> Scores:
    """A score that the samples leave undefined is None. Intervals need the samples' patients.

    `rates` are more scores, each as which samples count for it and out of which.
    """
    drawn = (
        Resamples.bootstrap(truth * 0, 0) if patients is None else Resamples.bootstrap(patients, RESAMPLES)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        overall, per_type = _draws(truth, probabilities, drawn)
        overall |= {name: drawn.total(some) / drawn.total(of) for name, (some, of) in (rates or {}).items()}
    present, sizes = (own.tolist() for own in np.unique(truth, return_counts=True))
    by_type = {classes[code]: {metric: own[code] for metric, own in per_type.items()} for code in present}
    confusion: dict[str, dict[str, int]] = {name: {} for name in by_type}
    called = probabilities.argmax(axis=1)
    cells = np.unique(np.column_stack([truth, called]), axis=0, return_counts=True)
    for (true, call), number in zip(*cells, strict=True):
        confusion[classes[true]][classes[call]] = int(number)
    of_all = dict.fromkeys(["accuracy", *_TOP_K], 1) | {name: of for name, (_, of) in (rates or {}).items()}
    return {
        "overall": {"samples": len(truth), **_values(overall)},
        "per_type": {
            name: {"samples": size, **_values(own)}
            for (name, own), size in zip(by_type.items(), sizes, strict=True)
        },
        "confusion": confusion,
        "intervals": {}
        if patients is None
        else {
            "overall": _intervals(overall, drawn, of_all),
            "per_type": {
                name: _intervals(own, drawn, _out_of(truth == code, called == code))
                for (name, own), code in zip(by_type.items(), present, strict=True)
            },
        },
    }


def calibration_error(
    confidence: NDArray[np.float64], is_right: NDArray[np.bool_], bins: int = BINS
) -> float:
    """The expected gap between the top probability and being right, over bins of equal width."""
    return float(_calibration_error(confidence, is_right, bins, Resamples.bootstrap(is_right * 0, 0))[0])


def losses(truth: Codes, probabilities: Probabilities) -> NDArray[np.float64]:
    return np.asarray(-np.log(np.maximum(probabilities[np.arange(len(truth)), truth], 1e-15)))


def bin_of(confidence: NDArray[np.float64], bins: int = BINS) -> Codes:
    return np.minimum((confidence * bins).astype(np.intp), bins - 1)


def _values(draws: Mapping[str, Draws]) -> dict[str, float | None]:
    return {metric: float(own[0]) if np.isfinite(own[0]) else None for metric, own in draws.items()}


def _intervals(
    draws: Mapping[str, Draws], drawn: Resamples, out_of: Mapping[str, ArrayLike]
) -> dict[str, list[float]]:
    found = {
        metric: drawn.rate_interval(own, out_of[metric]) if metric in out_of else interval(own)
        for metric, own in draws.items()
    }
    return {metric: edges for metric, edges in found.items() if edges}


def _out_of(is_own: NDArray[np.bool_], is_called: NDArray[np.bool_]) -> Mapping[str, ArrayLike]:
    """For a type's scores that are shares of samples, of which samples."""
    return dict.fromkeys(["sensitivity", *_TOP_K], is_own) | {"specificity": ~is_own, "precision": is_called}


def _draws(
    truth: Codes, probabilities: Probabilities, drawn: Resamples
) -> tuple[dict[str, Draws], dict[str, Draws]]:
    """The overall scores, and those with a row for each type."""
    types = probabilities.shape[1]
    order = np.argsort(-probabilities, axis=1, kind="stable")
    called, rank = order[:, 0], (order == truth[:, None]).argmax(axis=1)
    samples, calls = drawn.tally(truth, types), drawn.tally(called, types)
    hits, total = drawn.tally(truth, types, rank == 0), drawn.total()
    each = {"log_loss": losses(truth, probabilities), **{name: rank < k for name, k in _TOP_K.items()}}
    per_type = _against_the_rest(hits, samples, calls, total)
    areas = [_areas(truth == code, probabilities[:, code], drawn) for code in range(types)]
    per_type["auc"], per_type["average_precision"] = np.stack(areas, axis=1)
    per_type |= {metric: drawn.tally(truth, types, values) / samples for metric, values in each.items()}

    def mean(metric: str, weights: Draws) -> Draws:
        # As in scikit-learn, a type that is never called has a precision of 0 in a mean.
        values = np.nan_to_num(per_type[metric]) if metric == "precision" else per_type[metric]
        return np.asarray(np.where(samples > 0, values * weights, 0).sum(axis=0) / weights.sum(axis=0))

    overall = {
        "accuracy": hits.sum(axis=0) / total,
        "balanced_accuracy": mean("sensitivity", np.sign(samples)),
        **{metric: mean(metric, np.sign(samples)) for metric in _MEANS},
        **{f"weighted_{metric}": mean(metric, samples) for metric in ("precision", "f1")},
        "mcc": _matthews(hits, samples, calls, total),
        **{metric: drawn.total(values) / total for metric, values in each.items()},
        "calibration_error": _calibration_error(probabilities.max(axis=1), rank == 0, BINS, drawn),
    }
    return overall, per_type


def _against_the_rest(hits: Draws, samples: Draws, calls: Draws, total: Draws) -> dict[str, Draws]:
    others = total - samples
    rejected = others - (calls - hits)
    both = (np.stack(pair) for pair in ((hits, rejected), (samples, others), (calls, total - calls)))
    return {
        "sensitivity": hits / samples,
        "specificity": rejected / others,
        "precision": hits / calls,
        "f1": 2 * hits / (samples + calls),
        "mcc": _matthews(next(both), next(both), next(both), total),
    }


def _matthews(hits: Draws, samples: Draws, calls: Draws, total: Draws) -> Draws:
    """Zero if all calls are alike, and undefined if all samples are."""
    covariance = hits.sum(axis=0) * total - (samples * calls).sum(axis=0)
    of_truth, of_calls = (total**2 - (own**2).sum(axis=0) for own in (samples, calls))
    return np.asarray(covariance / np.sqrt(of_truth * np.maximum(of_calls, 1)))


def _areas(is_own: NDArray[np.bool_], scores: NDArray[np.float64], drawn: Resamples) -> Draws:
    """Under the ROC and the precision-recall curve. Only the type's own scores are steps in either."""
    steps = np.unique(-scores[is_own])
    # From the highest score down: an odd bin is a tie with a step, an even one the gap before it.
    bins = np.searchsorted(steps, -scores, "left") + np.searchsorted(steps, -scores, "right")
    both = drawn.tally(2 * bins + is_own, 4 * len(steps) + 2)
    own, others = both[3::4], both[::2]
    others_from = others.cumsum(axis=0)[1::2]
    auc = 1 - (own * (others_from - others[1::2] / 2)).sum(axis=0) / own.sum(axis=0) / others.sum(axis=0)
    precision = own.cumsum(axis=0) / np.maximum(own.cumsum(axis=0) + others_from, 1)
    return np.stack([auc, (own * precision).sum(axis=0) / own.sum(axis=0)])


def _calibration_error(
    confidence: NDArray[np.float64], is_right: NDArray[np.bool_], bins: int, drawn: Resamples
) -> Draws:
    gaps = drawn.tally(bin_of(confidence, bins), bins, confidence - is_right)
    return np.asarray(np.abs(gaps).sum(axis=0) / drawn.total())
