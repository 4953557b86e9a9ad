"""Expression and methylation at one byte a value, under whatever feature names each source has."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from primarysite.features.arrays import Floats, Integers
from primarysite.genome.feature_lists import unpacked
from primarysite.measurements import VALUES_PER_BATCH, Kind, Progress, Sample, Source, in_batches

WORDS = {Kind.MIRNA: "miRNA", Kind.MRNA: "mRNA", Kind.LNCRNA: "lncRNA", Kind.METHYLATION: "methylation"}
KINDS = tuple(WORDS)
# These compare a sample with a cohort or a reference, and say nothing of one gene against another.
RELATIVE = {"zscore": "z-scores", "log2_ratio": "log ratios"}

_MISSING, _TOP = 255, 254
_STEPS_PER_DOUBLING = 10
_BETAS = np.append(np.linspace(0, 1, _TOP + 1), np.nan).astype(np.float32)
_AMOUNTS = np.concatenate([[0], 2 ** (np.arange(1 - _TOP, 1) / _STEPS_PER_DOUBLING), [np.nan]]).astype(
    np.float32
)


def level_columns(
    samples: Sequence[Sample], kind: Kind, source: Source, progress: Progress
) -> dict[str, pa.Array]:
    """Samples with the same features share one copy of their names."""
    rows = [row for row, s in enumerate(samples) if kind in s.assays and s.assays[kind].unit not in RELATIVE]
    layouts: dict[str, int] = {}
    layout: list[int | None] = [None] * len(samples)
    levels: list[bytes | None] = [None] * len(samples)
    done = 0
    for batch in in_batches(samples[row].assays[kind] for row in rows):
        names = source.features(batch)
        number = layouts.setdefault("\n".join(names), len(layouts))
        for row, own in zip(rows[done:], _quantized(kind, source.matrix(batch, names)), strict=False):
            layout[row], levels[row] = number, own.tobytes()
        done += len(batch)
        progress(f"featurizing {kind}", done / len(rows))
    shared = pa.DictionaryArray.from_arrays(
        pa.array(layout, pa.int32()), pa.array(list(layouts), pa.string())
    )
    return {f"{kind}_names": shared, kind.value: pa.array(levels, pa.large_binary())}


def _quantized(kind: Kind, values: Floats) -> NDArray[np.uint8]:
    if kind == Kind.METHYLATION:
        levels = values * _TOP
    else:
        highest = np.fmax.reduce(values, axis=1, keepdims=True, initial=1e-30)
        levels = _TOP + _STEPS_PER_DOUBLING * np.log2(np.maximum(values / highest, 1e-30))
    return np.where(np.isnan(values), _MISSING, np.clip(np.round(levels), 0, _TOP)).astype(np.uint8)


def of_kind(table: pa.Table, kind: Kind) -> pa.Table:
    """The kind's columns, for the samples that have it."""
    own = table.select([kind.value, f"{kind}_names"])
    return own.filter(own[kind.value].is_valid()) if own[kind.value].null_count else own


def blocks(table: pa.Table, kind: Kind, among: Integers) -> Iterator[tuple[Integers, pa.Array, Floats]]:
    """Rows that share their features, those features, and the values: betas, or linear amounts."""
    column, levels = table[f"{kind}_names"].combine_chunks(), table[kind.value]
    layout = np.asarray(column.indices.fill_null(-1))[among]
    meaning = _BETAS if kind == Kind.METHYLATION else _AMOUNTS
    for number in np.unique(layout[layout >= 0]).tolist():
        names = unpacked(column.dictionary[number].as_py())
        rows = among[layout == number]
        for own in np.array_split(rows, min(len(rows), 1 + len(rows) * len(names) // VALUES_PER_BATCH)):
            yield (
                own,
                names,
                meaning[np.array([np.frombuffer(levels[row].as_buffer(), np.uint8) for row in own])],
            )


def values_of(table: pa.Table, kind: Kind, features: pa.Array) -> Floats:
    """What a sample lacks is NaN."""
    matrix = np.full((len(table), len(features)), np.nan, dtype=np.float32)
    for rows, names, values in blocks(table, kind, np.arange(len(table))):
        place = np.asarray(pc.index_in(names, features).fill_null(-1))
        matrix[np.ix_(rows, place[place >= 0])] = values[:, place >= 0]
    return matrix


def on_log_scale(kind: Kind, values: Floats) -> Floats:
    """Log2 of parts per million. Betas are stretched to a like range."""
    if kind == Kind.METHYLATION:
        return values * 8
    total = np.maximum(np.nansum(values, axis=1, keepdims=True), 1e-20)
    return np.asarray(np.log2(1 + values * (1e6 / total)))
