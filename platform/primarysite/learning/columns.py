"""Steps that read a matrix a block of columns at a time, so that one too large to copy will do."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d, validate_data

Matrix = NDArray[np.floating]
Positions = NDArray[np.int64]

# Small enough to stay in the processor's cache between one operation and the next.
_VALUES_PER_BLOCK = 500_000


@dataclass(frozen=True, eq=False)
class View:
    """Some rows and columns of a matrix. They are copied only when asked for, as by `np.asarray`."""

    matrix: Matrix
    rows: Positions
    places: Positions
    names: pd.Index | None = None
    """Selecting columns drops them, as scikit-learn's selectors do."""

    @classmethod
    def of(cls, X: "pd.DataFrame | Matrix | View") -> "View":
        if isinstance(X, View):
            return X
        names = X.columns if isinstance(X, pd.DataFrame) else None
        return cls(np.asarray(X), np.arange(X.shape[0]), np.arange(X.shape[1]), names)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.places)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, rows=self.rows[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Matrix:
        return np.asarray(self._copy(self.places), dtype=dtype)

    def select(self, columns: Positions) -> Self:
        return replace(self, places=self.places[columns], names=None)

    def filled(self) -> Matrix:
        """A copy in which a missing value is its feature's mean."""
        values = np.asarray(self)
        if (missing := np.isnan(values)).any():
            means = np.nansum(values, axis=0) / np.maximum(len(values) - missing.sum(axis=0), 1)
            np.copyto(values, means, where=missing)
        return values

    def blocks(self) -> Iterator[tuple[slice, Matrix]]:
        """Runs of columns, and copies of their values."""
        step = max(1, _VALUES_PER_BLOCK // len(self))
        for start in range(0, len(self.places), step):
            yield slice(start, start + step), self._copy(self.places[start : start + step])

    def _copy(self, places: Positions) -> Matrix:
        first, end = (places.min(), places.max() + 1) if len(places) else (0, 0)
        # Copying a run and thinning it out is several times faster than picking each value.
        if end - first > 4 * len(places):
            return self.matrix[np.ix_(self.rows, places)]
        run = self.matrix[self.rows, first:end]
        return run if np.array_equal(places, np.arange(first, end)) else run.take(places - first, axis=1)


def with_some_complete(values: NDArray[Any]) -> NDArray[Any]:
    """For steps that use only features that every sample measured. If there is none, gaps are filled."""
    return View.of(values).filled() if np.isnan(values).any(axis=0).all() else values


def checked(step: BaseEstimator, X: Any, reset: bool = False) -> View:
    """`validate_data`, which would copy a view. Missing values are allowed."""
    if not isinstance(X, View):
        floats = [np.float64, np.float32]
        return View.of(validate_data(step, X, reset=reset, dtype=floats, ensure_all_finite="allow-nan"))
    if reset:
        step.n_features_in_ = X.shape[1]
        if X.names is not None:
            step.feature_names_in_ = np.asarray(X.names, dtype=object)
    elif X.shape[1] != step.n_features_in_:
        raise ValueError(f"X has {X.shape[1]} features, and the step was fitted on {step.n_features_in_}.")
    return X


def class_codes(X: View | NDArray[Any], y: Any) -> tuple[NDArray[Any], Positions]:
    if y is None:
        raise ValueError("This step requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    if len(y) != X.shape[0]:
        raise ValueError(f"There are {X.shape[0]} samples and {len(y)} labels.")
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("The labels hold one class, so there is nothing to tell apart.")
    return classes, codes
