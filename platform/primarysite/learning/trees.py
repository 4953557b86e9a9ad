"""Gradient-boosted trees that take labels as they are, and save without pickle."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import xgboost
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from primarysite.learning.columns import class_codes
from primarysite.learning.probabilistic import Probabilistic


class BoostedTrees(Probabilistic):
    """With `balanced`, each class weighs the same in the loss, whatever its size."""

    def __init__(
        self,
        rounds: int = 100,
        max_depth: int = 6,
        learning_rate: float = 0.3,
        subsample: float = 1.0,
        colsample_bytree: float = 1.0,
        reg_lambda: float = 1.0,
        random_state: int = 0,
        max_bin: int = 256,
        balanced: bool = False,
    ) -> None:
        self.rounds = rounds
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.subsample = subsample
        self.colsample_bytree = colsample_bytree
        self.reg_lambda = reg_lambda
        self.random_state = random_state
        self.max_bin = max_bin
        self.balanced = balanced

    def fit(self, X: ArrayLike, y: ArrayLike, on_round: Callable[[float], None] | None = None) -> Self:
        X, y = validate_data(self, X, y, ensure_all_finite="allow-nan")
        self.classes_, codes = class_codes(np.asarray(X), y)
        parameters = self.get_params() | {"objective": "multi:softprob", "num_class": len(self.classes_)}
        del parameters["rounds"], parameters["balanced"]
        weights = compute_sample_weight("balanced", codes) if self.balanced else None
        data = xgboost.QuantileDMatrix(X, codes, weight=weights, max_bin=self.max_bin)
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

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """The mean gain of each feature's splits, as a share: XGBoost's own default."""
        scores = self.booster_.get_score(importance_type="gain")
        gains = np.array([scores.get(f"f{position}", 0.0) for position in range(self.n_features_in_)])
        return np.asarray(gains / (gains.sum() or 1))

    @classmethod
    def from_bytes(cls, data: bytes, classes: list[str]) -> Self:
        trees = cls()
        trees.booster_ = _loaded(data, len(classes))
        trees.classes_ = np.array(classes)
        trees.n_features_in_ = trees.booster_.num_features()
        return trees

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "booster_" in state:
            state["booster_"] = np.frombuffer(self.booster_.save_raw("ubj"), np.uint8)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "booster_" in state:
            self.booster_ = _loaded(state["booster_"].tobytes(), len(self.classes_))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _loaded(data: bytes, classes: int) -> xgboost.Booster:
    """XGBoost follows a tree's indices without checking them, so they are checked here, as it writes them."""
    booster = xgboost.Booster(model_file=bytearray(data))
    written = bytes(booster.save_raw("ubj"))
    left, right, feature = (
        _node_arrays(written, key) for key in (b"left_children", b"right_children", b"split_indices")
    )
    sizes = np.array([len(own) // 4 for own in left])
    if not len(sizes) or not sizes.all() or len(sizes) != classes * booster.num_boosted_rounds():
        raise ValueError("its trees and its types disagree")
    lefts, rights, features = (np.frombuffer(b"".join(own), ">i4") for own in (left, right, feature))
    node = np.arange(sizes.sum()) - np.repeat(sizes.cumsum() - sizes, sizes)
    # A child that follows its parent also rules out cycles.
    inside = (lefts > node) & (rights == lefts + 1) & (rights < np.repeat(sizes, sizes))
    if not ((lefts == -1) | (inside & (features >= 0) & (features < booster.num_features()))).all():
        raise ValueError("a tree points outside its nodes or its features")
    return booster


def _node_arrays(ubjson: bytes, key: bytes) -> list[bytes]:
    """Each tree's array under this key, which is a 64-bit count and then as many 32-bit integers."""
    return [own[8 : 8 + 4 * int.from_bytes(own[:8])] for own in ubjson.split(key + b"[$l#L")[1:]]
