"""A logistic task for each class against the rest, tied by a penalty that makes them share features."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted, validate_data

from primarysite.learning.calibration import softmax
from primarysite.learning.columns import class_codes
from primarysite.learning.multitask_solver import Floats, Solver
from primarysite.learning.probabilistic import Probabilistic
from primarysite.learning.splits import folds

# Enough to choose between penalties, or to start from: the objective is then within about a thousandth.
_ROUGH = 0.3
_LEAD_IN = (1e-1, 1e-2, 1e-3, 1e-4)


class MultiTaskLogistic(Probabilistic):
    """`lambda1` weighs the L2,1 penalty, and `lambda2` the squared Frobenius norm.

    Given several of either, it takes the pair with the best cross-validated accuracy, and of equals the one
    with the least log loss. `cv_results_` has each pair's figures.
    """

    def __init__(
        self,
        lambda1: float | Sequence[float] = 1e-4,
        lambda2: float | Sequence[float] = 1e-5,
        folds: int = 10,
        repeats: int = 1,
        tolerance: float = 0.01,
        random_state: int = 0,
    ) -> None:
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.folds = folds
        self.repeats = repeats
        self.tolerance = tolerance
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        on_round: Callable[[float], None] | None = None,
    ) -> Self:
        """No fold parts the samples that share a value of `groups`."""
        values, labels = validate_data(self, X, y, dtype=np.float64)
        self.classes_, codes = class_codes(values, labels)
        pairs, best, self.cv_results_ = self._pairs(), 0, {}
        if len(pairs) > 1:
            patients = np.arange(len(codes)) if groups is None else np.asarray(groups)
            self.cv_results_ = self._cross_validated(values.astype(np.float32), codes, patients, on_round)
            best = int(np.lexsort([self.cv_results_["log_loss"], -self.cv_results_["accuracy"]])[0])
        self.lambda1_, self.lambda2_ = pairs[best]
        solver = self._solver(values, codes, self.lambda1_, self.lambda2_)
        self.coef_, self.intercept_ = solver.solve(self.lambda1_, self.lambda2_, self.tolerance)
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Each task's probability, as a share of their sum."""
        check_is_fitted(self)
        return _shares(validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_)

    def _pairs(self) -> list[tuple[float, float]]:
        firsts, seconds = (np.unique(own)[::-1].tolist() for own in (self.lambda1, self.lambda2))
        if not (firsts and seconds and firsts[-1] > 0 and seconds[-1] >= 0):
            raise ValueError("lambda1 must be above zero, and lambda2 at least zero.")
        return [(first, second) for first in firsts for second in seconds]

    def _solver(self, values: Floats, codes: NDArray[np.int64], lambda1: float, lambda2: float) -> Solver:
        """Brought near these penalties by way of stronger ones, which is quicker than starting at them."""
        solver = Solver(values, codes[:, None] == np.arange(len(self.classes_)))
        for stronger in _LEAD_IN:
            if stronger > lambda1:
                solver.solve(stronger, lambda2, _ROUGH)
        return solver

    def _cross_validated(
        self,
        values: Floats,
        codes: NDArray[np.int64],
        patients: NDArray[Any],
        on_round: Callable[[float], None] | None,
    ) -> dict[str, NDArray[np.float64]]:
        pairs, count = self._pairs(), min(self.folds, len(np.unique(patients)))
        if count < 2:
            raise ValueError("Choosing the penalties takes at least two folds, and two patients.")
        dealt = (
            folds(self.classes_[codes], patients, count, self.random_state + repeat)
            for repeat in range(self.repeats)
        )
        parts = [fold == number for fold in dealt for number in range(count)]
        right, loss = np.zeros((2, len(pairs)))
        for done, aside in enumerate(parts, 1):
            solver, truth = self._solver(values[~aside], codes[~aside], *pairs[0]), codes[aside]
            for position, pair in enumerate(pairs):
                weights, intercepts = solver.solve(*pair, _ROUGH)
                shares = _shares(values[aside] @ weights.T + intercepts)
                right[position] += (shares.argmax(axis=1) == truth).sum()
                loss[position] -= np.log(np.maximum(shares[np.arange(len(truth)), truth], 1e-15)).sum()
            if on_round:
                on_round(done / len(parts))
        calls, (lambda1, lambda2) = len(codes) * self.repeats, np.transpose(pairs)
        return {"lambda1": lambda1, "lambda2": lambda2, "accuracy": right / calls, "log_loss": loss / calls}


def _shares(margins: Floats) -> NDArray[np.float64]:
    return softmax(-np.logaddexp(0, -margins))
