"""First the group of cancers, then the type within it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from primarysite.learning.columns import class_codes
from primarysite.learning.comparators import probabilities_of
from primarysite.learning.probabilistic import Probabilistic


class TwoPhase(Probabilistic):
    """One copy of `estimator` tells the groups apart, and one for each group its types.

    A type's probability is its group's times its own within the group. A type that `group_of` does not name
    is in the group `otherwise`. With `shuffle` the types change places at random, and the groups keep their
    numbers of types: the control for whether the grouping means anything.
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        group_of: Mapping[Any, str],
        otherwise: str = "other",
        shuffle: bool = False,
        random_state: int = 0,
    ) -> None:
        self.estimator = estimator
        self.group_of = group_of
        self.otherwise = otherwise
        self.shuffle = shuffle
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, on_round: Callable[[float], None] | None = None) -> Self:
        values, labels = validate_data(self, X, y)
        self.classes_, codes = class_codes(values, labels)
        named = [self.group_of.get(name, self.otherwise) for name in self.classes_.tolist()]
        self.groups_, self.group_codes_ = np.unique(named, return_inverse=True)
        if self.shuffle:
            np.random.default_rng(self.random_state).shuffle(self.group_codes_)
        group = self.group_codes_[codes]
        tasks = [(values, group), *((values[group == own], codes[group == own]) for own in np.unique(group))]

        def report(done: int, fraction: float) -> None:
            if on_round:
                on_round((done + fraction) / len(tasks))

        self.first_, *self.second_ = (self._fitted(*task, partial(report, n)) for n, task in enumerate(tasks))
        return self

    def _fitted(self, values: Any, codes: NDArray[np.intp], on_round: Callable[[float], None]) -> Any:
        model = clone(self.estimator) if np.ptp(codes) else DummyClassifier()
        return model.fit(
            values, codes, **({"on_round": on_round} if has_fit_parameter(model, "on_round") else {})
        )

    def phases(self, X: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each group's probability, and each type's given its group."""
        check_is_fitted(self)
        values = validate_data(self, X, reset=False)
        within = np.empty((len(values), len(self.classes_)))
        for model in self.second_:
            within[:, model.classes_] = probabilities_of(model, values)
        return probabilities_of(self.first_, values), within

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        group, within = self.phases(X)
        return np.asarray(group[:, self.group_codes_] * within)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        models = [model for model in (self.first_, *self.second_) if not isinstance(model, DummyClassifier)]
        return np.asarray(np.mean([model.feature_importances_ for model in models], axis=0))
