"""Samples' exact values of one matrix kind, held once however many folds and models read them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from primarysite.features.arrays import Floats, Integers
from primarysite.genome.feature_lists import unpacked
from primarysite.measurements import Assay, Kind, Progress, Sample, Source, no_progress
from primarysite.units import EXPRESSION

_VALUES_PER_READ = 32_000_000


def value_columns(
    samples: Sequence[Sample], kind: Kind, source: Source, progress: Progress = no_progress
) -> dict[str, pa.Array]:
    """Columns `KIND`, `KIND_names` and `KIND_unit`, which are null for a sample without the kind.

    The first two are dictionary-encoded, so `Table.take` copies no values.
    """
    rows = [row for row, sample in enumerate(samples) if kind in sample.assays]
    assays = [samples[row].assays[kind] for row in rows]
    names = source.features(assays) if assays else []
    matrix = _read(assays, names, source, progress)
    offsets = np.arange(len(rows) + 1, dtype=np.int64) * matrix.shape[1] * matrix.itemsize
    cells = pa.Array.from_buffers(
        pa.large_binary(), len(rows), [None, pa.py_buffer(offsets), pa.py_buffer(matrix.reshape(-1))]
    )
    lacking = np.ones(len(samples), dtype=np.bool_)
    lacking[rows] = False
    place = np.cumsum(~lacking, dtype=np.int32) - 1
    return {
        kind.value: pa.DictionaryArray.from_arrays(place, cells, mask=lacking),
        f"{kind}_names": pa.DictionaryArray.from_arrays(place * 0, ["\n".join(names)], mask=lacking),
        f"{kind}_unit": pa.array([(own := s.assays.get(kind)) and own.unit for s in samples], pa.string()),
    }


def _read(assays: Sequence[Assay], names: Sequence[str], source: Source, progress: Progress) -> Floats:
    matrix = np.empty((len(assays), len(names)), dtype=np.float32)
    step = max(1, _VALUES_PER_READ // max(1, len(names)))
    for start in range(0, len(assays), step):
        progress(f"reading {assays[0].kind}", start / len(assays))
        matrix[start : start + step] = source.matrix(assays[start : start + step], names)
    return matrix


@dataclass(frozen=True, eq=False)
class Values:
    """A view of samples by features, in which what a sample lacks is NaN. Only `frame` and `block` copy."""

    kind: Kind
    columns: pd.Index
    _matrix: Floats
    _rows: Integers
    _places: Integers
    """Of `columns` in `_matrix`, or -1."""
    _per_million: Floats | None = None

    @classmethod
    def of(cls, table: pa.Table, kind: Kind, features: Sequence[str] | None = None) -> Self:
        """From rows of `value_columns` that all have the kind: on `features`, or on all that were read."""
        column = table[kind.value].chunk(0) if len(table) else None
        if column is None or column.null_count or len(column) != len(table):
            raise ValueError(f"Expected one chunk of samples that all have {kind}.")
        names, cells = unpacked(table[f"{kind}_names"].chunk(0).dictionary[0].as_py()), column.dictionary
        matrix = np.frombuffer(cells.buffers()[2], np.float32, len(cells) * len(names))
        wanted = names if features is None else pa.array(features, pa.string())
        places = np.asarray(pc.index_in(wanted, names).fill_null(-1), dtype=np.int64)
        rows = np.asarray(column.indices, dtype=np.int64)
        return cls(kind, pd.Index(wanted.to_pandas()), matrix.reshape(len(cells), -1), rows, places)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self._rows), len(self._places)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, rows: Any) -> Self:
        """Some of the samples, by positions, a mask or a slice."""
        scale = None if self._per_million is None else self._per_million[rows]
        return replace(self, _rows=self._rows[rows], _per_million=scale)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.block(slice(None)), dtype=dtype)

    def on_log_scale(self) -> Self:
        """Expression becomes log2(1 + parts per million of `columns`), so that depth drops out."""
        if self.kind not in EXPRESSION:
            return self
        step = max(1, _VALUES_PER_READ // 8 // len(self._places))
        parts = (self[start : start + step].block(slice(None)) for start in range(0, len(self), step))
        totals = np.concatenate([np.nansum(part, axis=1, dtype=np.float64) for part in parts])
        return replace(self, _per_million=(1e6 / np.maximum(totals, 1e-20)).astype(np.float32))

    def select(self, columns: Integers) -> Self:
        """The columns at these positions, still as a view."""
        return replace(self, columns=self.columns[columns], _places=self._places[columns])

    def block(self, columns: slice | Integers) -> Floats:
        """The columns at these positions."""
        places = self._places[columns]
        if len(places) and places[0] >= 0 and (np.diff(places) == 1).all():
            values = self._matrix[self._rows, places[0] : places[-1] + 1]
        else:
            values = self._matrix[np.ix_(self._rows, places)]
            values[:, places < 0] = np.nan
        if self._per_million is not None:
            values = np.log2(1 + np.maximum(values, 0) * self._per_million[:, None])
        return values

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.block(slice(None)), columns=self.columns, copy=False)
