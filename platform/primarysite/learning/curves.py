"""ROC, precision-recall and reliability curves, thinned to what a figure can show."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import precision_recall_curve, roc_curve

from primarysite.learning.calibration import Probabilities
from primarysite.learning.metrics import Codes, bin_of

Points = list[list[float]]

ALL_TYPES = ""
_MOST_POINTS = 40


def curves(
    truth: Codes, probabilities: Probabilities, classes: Sequence[str]
) -> dict[str, dict[str, Points]]:
    """By curve and type. `ALL_TYPES` pools every sample and type, or for reliability takes the calls."""
    is_true = truth[:, None] == np.arange(len(classes))
    series = {ALL_TYPES: (is_true.ravel(), probabilities.ravel())}
    series |= {
        classes[code]: (is_true[:, code], probabilities[:, code]) for code in np.unique(truth).tolist()
    }
    contested = {name: own for name, own in series.items() if not own[0].all()}
    of_calls = {ALL_TYPES: (probabilities.argmax(axis=1) == truth, probabilities.max(axis=1))}
    return {
        "roc": {name: _thinned(*roc_curve(*own)[:2]) for name, own in contested.items()},
        "precision_recall": {
            name: _thinned(*precision_recall_curve(*own)[1::-1])[::-1] for name, own in contested.items()
        },
        "reliability": {name: _reliability(*own) for name, own in (series | of_calls).items()},
    }


def _thinned(x: NDArray[np.float64], y: NDArray[np.float64]) -> Points:
    """Points of the curve at even distances along it."""
    along = np.r_[0, np.hypot(np.diff(x), np.diff(y)).cumsum()]
    kept = np.unique(np.searchsorted(along, np.linspace(0, along[-1], _MOST_POINTS)))
    return list(np.column_stack([x, y])[kept].round(4).tolist())


def _reliability(happened: NDArray[np.bool_], probability: NDArray[np.float64]) -> Points:
    """Each bin's mean probability, how often it came true, and its samples."""
    bins = bin_of(probability)
    return [
        [round(probability[own].mean().item(), 4), round(happened[own].mean().item(), 4), int(own.sum())]
        for own in (bins == number for number in np.unique(bins))
    ]
