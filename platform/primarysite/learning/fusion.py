"""Joining the opinions of models that read different data, and may know different classes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from primarysite.learning.calibration import Probabilities, among, softmax

UNTRIED = (0.6, 0.6)
"""For kinds never seen together. Kinds repeat each other, so their plain product is too sure."""
_PULL = 3.0


def pooled(
    logs: Probabilities, weights: Probabilities, prior: Probabilities, known: NDArray[np.bool_]
) -> Probabilities:
    """The weighted product of models x samples x classes, given as logs. Their common prior counts once."""
    return among(np.log(prior) + (weights * (logs - np.log(prior))).sum(axis=0), known)


def fused(
    first: Probabilities, second: Probabilities, weights: Sequence[float], prior: Probabilities
) -> Probabilities:
    """A probability of exactly zero means that the model has no examples of the class.

    The classes that both know are ranked by a weighted product. A class that only one knows keeps the
    odds which that one gave it against them, so the other's ignorance is no evidence.
    """
    shared = (first > 0) & (second > 0)
    overlap = shared.any(axis=1, keepdims=True)
    joint = pooled(_logs(first, second), np.reshape(weights, (2, 1, 1)), prior, shared)
    for own in (first, second):
        joint += own * ~shared / np.where(overlap, (own * shared).sum(axis=1, keepdims=True), 1)
    return np.asarray(joint / np.maximum(joint.sum(axis=1, keepdims=True), 1e-300))


def best_weights(
    first: Probabilities, second: Probabilities, truth: NDArray[np.intp], prior: Probabilities
) -> list[float]:
    """The likeliest weights on held-out samples, drawn towards `UNTRIED` where those are few."""
    from scipy.optimize import minimize  # Classifying needs no SciPy, which is slow to import.

    shared = (first > 0) & (second > 0)
    rows = np.flatnonzero(shared[np.arange(len(truth)), truth])
    evidence = _logs(first[rows], second[rows]) - np.log(prior)
    base = np.where(shared[rows], np.log(prior), -np.inf)
    is_true = truth[rows, None] == np.arange(len(prior))

    def loss(weights: Probabilities) -> tuple[float, Probabilities]:
        joint = softmax(base + np.tensordot(weights, evidence, 1))
        drift = weights - UNTRIED
        value = -np.log(np.maximum(joint[is_true], 1e-300)).sum() + _PULL * drift @ drift
        return value, np.tensordot(evidence, joint - is_true, 2) + 2 * _PULL * drift

    return list(minimize(loss, UNTRIED, jac=True, bounds=[(0, 2)] * 2).x.round(4).tolist())


def _logs(*opinions: Probabilities) -> Probabilities:
    return np.asarray(np.log(np.maximum(opinions, 1e-300)))
