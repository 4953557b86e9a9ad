"""What this package's classifiers share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin


class Probabilistic(ClassifierMixin, BaseEstimator):
    """It has `predict_proba`, and calls the likeliest class."""

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
