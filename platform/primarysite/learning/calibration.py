"""How far to trust a classifier, learnt from its answers on patients that it did not train on."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Probabilities = NDArray[np.float64]

COVERAGE = 0.9
PRECISION = 0.95
FEWEST_SAMPLES = 20
_NEVER = 2.0
_LOG_TEMPERATURES = (-1.5, 2.5)


def softmax(logits: NDArray[np.floating]) -> Probabilities:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=np.float64)
    probabilities: Probabilities = weights / weights.sum(axis=-1, keepdims=True)
    return probabilities


def among(logits: NDArray[np.floating], possible: NDArray[np.bool_]) -> Probabilities:
    """A softmax that is zero for the impossible classes, and only for them."""
    return np.asarray(np.maximum(softmax(np.where(possible, logits, -1e30)), 1e-30) * possible)


def tempered(probabilities: Probabilities, temperature: float) -> Probabilities:
    """What is impossible stays so."""
    return among(np.log(np.maximum(probabilities, 1e-30)) / temperature, probabilities > 0)


def reweighted(probabilities: Probabilities, weights: NDArray[np.float64] | None) -> Probabilities:
    if weights is None:
        return probabilities
    weighted = np.maximum(probabilities, 1e-300) * weights
    return np.asarray(weighted / weighted.sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Calibration:
    temperature: float = 1.0
    confident_from: float = _NEVER
    """Held-out calls at or above this probability were right `PRECISION` of the time."""
    set_from: float = 0.0
    """The types at or above this probability hold the true one `COVERAGE` of the time."""

    @classmethod
    def fit(
        cls,
        probabilities: Probabilities,
        truth: NDArray[np.intp],
        precision: float = PRECISION,
        log_temperatures: tuple[float, float] = _LOG_TEMPERATURES,
        cooling: float = 1.0,
    ) -> Self:
        """With too few samples to tell, no call is confident.

        `cooling` is for a model that is surer than the one that gave the probabilities.
        """
        if len(truth) < FEWEST_SAMPLES:
            return cls()
        temperature = cooling * best_temperature(probabilities, truth, log_temperatures)
        scaled = tempered(probabilities, temperature)
        # Split conformal prediction, with the true type's probability as the score.
        misses_allowed = math.floor((len(truth) + 1) * (1 - COVERAGE) + 1e-9)
        set_from = np.sort(scaled[np.arange(len(truth)), truth])[misses_allowed - 1]
        return cls(temperature, _confident_from(scaled, truth, precision), float(set_from))

    def scaled(self, probabilities: Probabilities) -> Probabilities:
        return tempered(probabilities, self.temperature)


def best_temperature(
    probabilities: Probabilities, truth: NDArray[np.intp], log_bounds: tuple[float, float] = _LOG_TEMPERATURES
) -> float:
    from scipy.optimize import minimize_scalar  # Classifying needs no SciPy, which is slow to import.

    is_true = truth[:, None] == np.arange(probabilities.shape[1])
    possible = probabilities > 0
    # No temperature helps a sample whose type is impossible, or the only one possible.
    telling = possible[is_true] & (possible.sum(axis=1) > 1)
    if not telling.any():
        return 1.0
    is_true, possible = is_true[telling], possible[telling]
    logs = np.log(np.maximum(probabilities[telling], 1e-30))
    logs -= logs.max(axis=1, keepdims=True)
    # Platt's target: without it, a small set with no errors would teach certainty.
    doubt = 1 / (len(logs) + 2)
    targets = np.where(is_true, 1 - doubt, possible * doubt / (possible.sum(axis=1, keepdims=True) - 1))
    on_targets = (targets * logs).sum()

    def loss(log_temperature: float) -> float:
        sharpness = math.exp(-log_temperature)
        return float(np.log((np.exp(logs * sharpness) * possible).sum(axis=1)).sum() - on_targets * sharpness)

    return math.exp(minimize_scalar(loss, bounds=log_bounds, method="bounded").x)


def _confident_from(probabilities: Probabilities, truth: NDArray[np.intp], precision: float) -> float:
    top = probabilities.max(axis=1)
    order = np.argsort(-top, kind="stable")
    right = np.cumsum(probabilities.argmax(axis=1)[order] == truth[order])
    calls = np.arange(1, len(truth) + 1)
    precise = np.flatnonzero((right >= precision * calls) & (calls >= FEWEST_SAMPLES))
    # However well the doubtful calls went, one that is likelier wrong than right is not confident.
    return max(0.5, float(top[order[precise[-1]]])) if len(precise) else _NEVER
