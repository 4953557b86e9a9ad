"""The optimum of multi-task logistic regression: FISTA, with a step that adapts and momentum that restarts.

It minimises the sum of the tasks' mean logistic losses, plus `lambda1` times the sum over features of the
length of their weights, plus `lambda2` times the sum of the squared weights. Intercepts are not penalised.
"""

import warnings
from math import sqrt

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

Floats = NDArray[np.floating]

_MOST_STEPS = 20_000
# Once the classes are apart the loss is far flatter than its bound, so the step keeps trying to grow.
_GROWTH = 1.1


class Solver:
    """Works in the precision of `values`. Each `solve` starts from the last, so go from strong to weak."""

    def __init__(self, values: Floats, is_positive: NDArray[np.bool_]) -> None:
        self._centre = values.mean(axis=0)
        centred = values - self._centre
        # The intercept is the weight of a constant, of a size that lets one step suit it too.
        self._constant = sqrt((centred**2).sum(axis=1).mean()) / 4 or 1.0
        self._design = np.vstack([centred.T, np.full(len(values), self._constant, values.dtype)])
        self._signs = np.ascontiguousarray(np.where(is_positive.T, 1, -1), values.dtype)
        self._weights: Floats = np.zeros((len(self._signs), len(self._design)), values.dtype)

    def solve(self, lambda1: float, lambda2: float, tolerance: float) -> tuple[Floats, Floats]:
        """Weights, a row a task, and intercepts. No feature's slope exceeds `tolerance * lambda1`."""
        weights, margins = self._weights, self._weights @ self._design
        ahead, margins_ahead, momentum, step = weights, margins, 1.0, 1 / self._constant**2
        for _ in range(_MOST_STEPS):
            new, new_margins, step = self._descend(ahead, margins_ahead, step * _GROWTH, lambda1, lambda2)
            move, progress = new - ahead, new - weights
            if _lengths(move).max() <= step * tolerance * lambda1:
                break
            last = momentum if np.vdot(move, progress) >= 0 else 1.0
            momentum = (1 + sqrt(1 + 4 * last**2)) / 2
            share = (last - 1) / momentum
            ahead, margins_ahead = new + share * progress, new_margins + share * (new_margins - margins)
            weights, margins = new, new_margins
        else:
            warnings.warn(f"No optimum within {_MOST_STEPS} steps.", ConvergenceWarning, stacklevel=2)
        self._weights = new
        return new[:, :-1], new[:, -1] * self._constant - new[:, :-1] @ self._centre

    def _descend(
        self, weights: Floats, margins: Floats, step: float, lambda1: float, lambda2: float
    ) -> tuple[Floats, Floats, float]:
        """One proximal step, halved until the curvature along it allows it."""
        slopes = self._slopes(margins)
        gradient = slopes @ self._design.T
        while True:
            new = weights - step * gradient
            spared = 1 - step * lambda1 / np.maximum(_lengths(new[:, :-1]), step * lambda1)
            new[:, :-1] *= spared / (1 + 2 * step * lambda2)
            new_margins, move = new @ self._design, new - weights
            curvature = np.vdot(self._slopes(new_margins) - slopes, new_margins - margins)
            if not step * curvature > np.vdot(move, move) > 0:
                return new, new_margins, step
            step /= 2

    def _slopes(self, margins: Floats) -> Floats:
        """The loss's derivative by each margin. The cap keeps clear of overflow and slow subnormals."""
        odds = np.exp(np.minimum(self._signs * margins, 40))
        return np.asarray(self._signs / (-margins.shape[1] * (1 + odds)))


def _lengths(weights: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("tf,tf->f", weights, weights)))
