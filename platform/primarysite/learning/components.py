"""PCA through the smaller of the two cross-product matrices.

scikit-learn takes a whole SVD of a wide matrix, which holds the GIL while a job's lease runs out.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.utils import Tags
from sklearn.utils.extmath import svd_flip
from sklearn.utils.validation import check_is_fitted, validate_data

from primarysite.learning.columns import Matrix

_FLOATS = [np.float64, np.float32]


class PrincipalComponents(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The fewest that explain more than `variance`."""

    def __init__(self, variance: float = 0.95) -> None:
        self.variance = variance

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, dtype=_FLOATS)
        self.mean_ = X.mean(axis=0, dtype=np.float64).astype(X.dtype)
        X, is_wide = X - self.mean_, X.shape[1] > len(X)
        squares, vectors = np.linalg.eigh((X @ X.T if is_wide else X.T @ X).astype(np.float64))
        shares = squares[::-1] / (squares.sum() or 1)
        self.explained_variance_ratio_ = shares[: 1 + np.count_nonzero(shares.cumsum() <= self.variance)]
        self._n_features_out = len(self.explained_variance_ratio_)
        best = np.ascontiguousarray(vectors.T[::-1][: self._n_features_out], dtype=X.dtype)
        self.components_ = svd_flip(None, normalize(best @ X) if is_wide else best, u_based_decision=False)[1]
        return self

    def transform(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return np.asarray(
            (validate_data(self, X, reset=False, dtype=_FLOATS) - self.mean_) @ self.components_.T
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
