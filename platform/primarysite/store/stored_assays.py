"""The database as a `Source` of assays' values."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sqlalchemy import Engine

from primarysite.measurements import Assay
from primarysite.store import matrices, rows


class StoredAssays:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def rows(self, assays: Sequence[Assay], columns: Sequence[str]) -> pa.Table:
        return rows.read_rows(self._engine, _each_once(assays), columns)

    def features(self, assays: Sequence[Assay]) -> list[str]:
        return matrices.read_features(self._engine, assays)

    def matrix(self, assays: Sequence[Assay], features: Sequence[str]) -> NDArray[np.float32]:
        return matrices.read_matrix(self._engine, _each_once(assays), features)


def _each_once(assays: Sequence[Assay]) -> Sequence[Assay]:
    if len({assay.id for assay in assays}) < len(assays):
        raise ValueError("An assay is listed twice, and only one of its places would be filled.")
    return assays
