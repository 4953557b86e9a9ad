"""Reducing each sample's calls or segments to one row of numbers, a batch of assays at a time."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from primarysite.genome.builds import BUILDS
from primarysite.measurements import Assay, Kind, Progress, Sample, Source, in_batches
from primarysite.parallel import ordered_map

Reduce = Callable[[Sequence[Assay], pa.Table], NDArray[np.float32]]
"""Gives a row for each assay, from the assays' calls or segments."""


def reduce_rows(
    samples: Sequence[Sample],
    kind: Kind,
    source: Source,
    columns: Sequence[str],
    reduce: Reduce,
    width: int,
    progress: Progress,
) -> NDArray[np.float32]:
    """A sample without an assay of the kind gets NaN: not measured is not zero."""
    matrix = np.full((len(samples), width), np.nan, dtype=np.float32)
    measured = [position for position, sample in enumerate(samples) if kind in sample.assays]
    batches = in_batches(samples[position].assays[kind] for position in measured)
    done = 0
    for block in ordered_map(lambda batch: reduce(batch, source.rows(batch, columns)), batches):
        matrix[measured[done : done + len(block)]] = block
        done += len(block)
        progress(f"featurizing {kind}", done / len(measured))
    return matrix


def builds_of_rows(assays: Sequence[Assay], rows: pa.Table) -> NDArray[np.int64]:
    builds = np.array([BUILDS.index(assay.build or "") for assay in assays], dtype=np.int64)
    return builds[np.asarray(rows["assay"], dtype=np.int64)]


def tally(assay: NDArray[np.int64], bins: NDArray[np.int64], assays: int, width: int) -> NDArray[np.float32]:
    """How many rows of each assay fall in each bin."""
    counts = np.bincount(assay * width + bins, minlength=assays * width)
    return counts.reshape(assays, width).astype(np.float32)
