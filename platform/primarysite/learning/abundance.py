"""Expression on a scale that depends on neither depth nor how many other genes were measured."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from primarysite.learning.columns import Matrix, View, checked

_TINY = 1e-30


class LogPerMillion(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """log2(1 + parts per million). What a sample lacks stays missing, but counts for its usual share."""

    def fit(self, X: Any, y: Any = None) -> Self:
        X = checked(self, X, reset=True)
        totals = sum(_amounts(block).sum(axis=1, dtype=np.float64) for _, block in X.blocks())
        weights = 1 / np.maximum(totals, _TINY)
        shares = np.concatenate([weights @ _amounts(block) for _, block in X.blocks()])
        self.shares_ = shares / max(shares.sum(), _TINY)
        return self

    def transform(self, X: Any) -> Matrix:
        check_is_fitted(self)
        view = checked(self, X)
        values = np.asarray(view)
        np.maximum(values, 0, out=values)
        values *= self._scales(view)[:, None].astype(values.dtype)
        values += 1
        return np.log2(values, out=values)

    def _scales(self, X: View) -> Matrix:
        totals, measured = np.zeros((2, len(X)))
        for own, block in X.blocks():
            totals += _amounts(block).sum(axis=1, dtype=np.float64)
            measured += (~np.isnan(block) * self.shares_[own]).sum(axis=1)
        return np.asarray(1e6 * measured / np.maximum(totals, _TINY))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _amounts(block: Matrix) -> Matrix:
    """Missing values and negative ones, which batch correction can leave, add nothing."""
    return np.asarray(np.fmax(block, 0))
