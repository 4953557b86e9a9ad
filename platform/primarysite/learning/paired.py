"""Whether two classifiers differ on the same samples by more than the draw of patients explains."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from primarysite.learning.bootstrap import Draws, Resamples, interval
from primarysite.learning.calibration import Probabilities
from primarysite.learning.metrics import Codes, losses

SWAPS = 20_000
_SWAPS_AT_ONCE = 500


def paired_tests(
    truth: Codes, probabilities: Mapping[str, Probabilities], patients: ArrayLike
) -> list[dict[str, Any]]:
    """For each pair and metric: `first` less `second`, its interval, and a two-sided p-value.

    The test swaps each patient's results between the two at random. For accuracy, with a sample a patient,
    that is McNemar's exact test.
    """
    drawn = Resamples.bootstrap(patients)
    _, own_type = np.unique(truth, return_inverse=True)
    right = np.array([own.argmax(axis=1) == truth for own in probabilities.values()])
    loss = np.array([losses(truth, own) for own in probabilities.values()])
    everyone, names = np.zeros_like(truth), list(probabilities)
    metrics = {
        "accuracy": (right, everyone),
        "balanced_accuracy": (right, own_type),
        "log_loss": (loss, everyone),
    }
    tests = []
    for metric, (values, strata) in metrics.items():
        draws = [_mean_of_means(own, strata, drawn) for own in values]
        swapped = _swapped(values / np.bincount(strata)[strata], drawn.patient_of)
        pairs = list(combinations(range(len(names)), 2))
        p_values = np.array([_p_value(swapped[first] - swapped[second]) for first, second in pairs])
        for (first, second), p_value, adjusted in zip(pairs, p_values, holm(p_values), strict=True):
            difference = draws[first] - draws[second]
            low, high = interval(difference) or (None, None)
            tests.append(
                {"first": names[first], "second": names[second], "metric": metric}
                | {"difference": float(difference[0]), "low": low, "high": high}
                | {"p_value": float(p_value), "adjusted_p_value": float(adjusted)}
            )
    return tests


def holm(p_values: NDArray[np.float64]) -> NDArray[np.float64]:
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(raised, 1)[np.argsort(order)])


def _mean_of_means(values: ArrayLike, strata: Codes, drawn: Resamples) -> Draws:
    sizes = drawn.tally(strata, strata.max() + 1)
    means = drawn.tally(strata, len(sizes), values) / np.maximum(sizes, 1)
    return np.asarray(means.sum(axis=0) / (sizes > 0).sum(axis=0))


def _swapped(values: NDArray[np.float64], patient_of: Codes) -> Draws:
    """Each classifier's total, then its totals under random signs. A pair's difference is of these."""
    rng = np.random.default_rng(0)
    by_patient = np.array([np.bincount(patient_of, own) for own in values])
    shape = (by_patient.shape[1], _SWAPS_AT_ONCE)
    signed = [
        by_patient @ (2.0 * rng.integers(2, size=shape, dtype=np.bool_) - 1)
        for _ in range(SWAPS // _SWAPS_AT_ONCE)
    ]
    return np.column_stack([by_patient.sum(axis=1), *signed])


def _p_value(differences: Draws) -> float:
    return float(np.mean(np.abs(differences) >= abs(differences[0]) - 1e-9))
