"""Steps that read a matrix a block of columns at a time, so that one too large to copy will do."""

from collections.abc import Iterator
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

Matrix = NDArray[np.floating]
Positions = NDArray[np.int64]

# Small enough to stay in the processor's cache between one operation and the next.
_VALUES_PER_BLOCK = 1_000_000


@runtime_checkable
class View(Protocol):
    """Samples by features, of which only what is asked for is copied."""

    @property
    def columns(self) -> pd.Index: ...

    @property
    def shape(self) -> tuple[int, int]: ...

    def __getitem__(self, rows: Any) -> "View": ...

    def block(self, columns: slice | Positions) -> Matrix: ...

    def select(self, columns: Positions) -> "View": ...


Readable = View | Matrix


def checked(step: BaseEstimator, X: Any, reset: bool = False) -> Readable:
    """`validate_data`, but a view stays one. Missing values are allowed."""
    if not isinstance(X, View):
        floats = [np.float64, np.float32]
        return np.asarray(validate_data(step, X, reset=reset, dtype=floats, ensure_all_finite="allow-nan"))
    if reset:
        step.n_features_in_ = X.shape[1]
    elif X.shape[1] != step.n_features_in_:
        raise ValueError(f"X has {X.shape[1]} features, and the step was fitted on {step.n_features_in_}.")
    return X


def class_codes(X: Readable, y: Any) -> tuple[NDArray[Any], Positions]:
    if y is None:
        raise ValueError("This step requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    check_classification_targets(y)
    if len(y) != X.shape[0]:
        raise ValueError(f"There are {X.shape[0]} samples and {len(y)} labels.")
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("The labels hold one class, so there is nothing to tell apart.")
    return classes, codes


def selected(X: Readable, columns: Positions) -> Readable:
    return X.select(columns) if isinstance(X, View) else X[:, columns]


def column_blocks(X: Readable) -> Iterator[tuple[slice, Matrix]]:
    step = max(1, _VALUES_PER_BLOCK // max(1, X.shape[0]))
    for start in range(0, X.shape[1], step):
        own = slice(start, start + step)
        yield own, X[:, own] if isinstance(X, np.ndarray) else X.block(own)
