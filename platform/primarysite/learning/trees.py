"""Gradient-boosted trees that take labels as they are, and save without pickle."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import xgboost
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


class BoostedTrees(ClassifierMixin, BaseEstimator):
    def __init__(
        self,
        rounds: int = 100,
        max_depth: int = 6,
        learning_rate: float = 0.3,
        subsample: float = 1.0,
        colsample_bytree: float = 1.0,
        reg_lambda: float = 1.0,
        random_state: int = 0,
    ) -> None:
        self.rounds = rounds
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.subsample = subsample
        self.colsample_bytree = colsample_bytree
        self.reg_lambda = reg_lambda
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, on_round: Callable[[float], None] | None = None) -> Self:
        X, y = validate_data(self, X, y, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_, codes = np.unique(np.asarray(y), return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The labels hold one class, so there is nothing to tell apart.")
        parameters = self.get_params() | {"objective": "multi:softprob", "num_class": len(self.classes_)}
        del parameters["rounds"]
        data = xgboost.QuantileDMatrix(X, codes)
        self.booster_ = xgboost.Booster(parameters, [data])
        for done in range(self.rounds):
            self.booster_.update(data, done)
            if on_round:
                on_round((done + 1) / self.rounds)
        self.booster_.reset()
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
        return np.asarray(self.booster_.inplace_predict(X), dtype=np.float64)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def to_bytes(self) -> bytes:
        return bytes(self.booster_.save_raw("ubj"))

    @classmethod
    def from_bytes(cls, data: bytes, classes: list[str]) -> Self:
        trees = cls()
        trees.booster_ = xgboost.Booster(model_file=bytearray(data))
        trees.classes_ = np.array(classes)
        trees.n_features_in_ = trees.booster_.num_features()
        return trees

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
