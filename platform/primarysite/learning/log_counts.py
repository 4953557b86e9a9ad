"""For classifiers that one hypermutated tumour's counts would overwhelm."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data


class LogCounts(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """log(1 + count). A `FunctionTransformer` would do, but a bundle may hold no function."""

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        validate_data(self, X, ensure_non_negative=True)
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.floating]:
        check_is_fitted(self)
        return np.asarray(np.log1p(validate_data(self, X, reset=False, ensure_non_negative=True)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags
