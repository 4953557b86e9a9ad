"""Selectors that put all features in order and keep the first few."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import entr
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.svm import SVC
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from primarysite.learning.columns import class_codes


class Ranking(SelectorMixin, BaseEstimator):
    """Fitting sets `order_`, the features' positions from the best down, and `scores_` in that order."""

    keep: int
    order_: NDArray[np.intp]
    scores_: NDArray[np.float64]

    def _labelled(self, X: ArrayLike, y: ArrayLike, **checks: Any) -> tuple[NDArray[Any], NDArray[np.intp]]:
        values, labels = validate_data(self, X, y, **checks)
        return values, class_codes(values, labels)[1]

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.order_[: self.keep])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class SvmRanking(Ranking):
    """By the absolute weights of a linear support vector machine, summed over its pairs of classes."""

    def __init__(self, keep: int = 75, C: float = 0.01) -> None:
        self.keep = keep
        self.C = C

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        weights = np.abs(SVC(kernel="linear", C=self.C).fit(*self._labelled(X, y)).coef_).sum(axis=0)
        self.order_ = np.argsort(-weights, kind="stable")
        self.scores_ = weights[self.order_]
        return self


class MrmrRanking(Ranking):
    """Minimum redundancy, maximum relevance (Peng, Long and Ding 2005). Only `keep` features are ranked.

    Each next feature has the most information on the class, less its mean information on those before it.
    Values count as low, middling or high, cut a standard deviation either side of the mean.
    """

    def __init__(self, keep: int = 75) -> None:
        self.keep = keep

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, codes = self._labelled(X, y, dtype=np.float64)
        centred, spread = values - values.mean(axis=0), values.std(axis=0)
        low, high = centred < -spread, centred > spread
        states = np.stack([low, ~low & ~high, high], dtype=np.float32)
        entropy = entr(states.mean(axis=1, dtype=np.float64)).sum(axis=0)

        def information(indicators: NDArray[np.float32]) -> NDArray[np.float64]:
            joint = (indicators @ states).astype(np.float64) / len(values)
            own = entr(indicators.mean(axis=1, dtype=np.float64)).sum()
            return np.asarray(entropy + own - entr(joint).sum(axis=(0, 1)))

        relevance = information(np.eye(codes.max() + 1, dtype=np.float32)[:, codes])
        redundancy, order, scores = np.zeros_like(relevance), [], []
        for chosen in range(min(self.keep, len(relevance))):
            merit = relevance - redundancy / max(chosen, 1)
            order.append(best := merit.argmax())
            scores.append(merit[best])
            relevance[best] = -np.inf
            redundancy += information(states[:, :, best])
        self.order_, self.scores_ = np.array(order), np.array(scores)
        return self
