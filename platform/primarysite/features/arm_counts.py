"""Counts of four kinds of mutation and four kinds of segment on each chromosome arm or band but Y's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from primarysite.features.arrays import Integers
from primarysite.features.tables import builds_of_rows, reduce_rows, tally
from primarysite.genome.arms import ARMS, arm_at, positions_in
from primarysite.genome.bands import BANDS, band_at
from primarysite.genome.builds import CHROMOSOMES
from primarysite.genome.variants import NON_CODING
from primarysite.measurements import Assay, Kind, Progress, Sample, Source, no_progress

Resolution = Literal["arm", "cytoband"]

MUTATION_TYPES = ("SNP", "DEL", "INS", "ONP")
SEGMENT_TYPES = ("deletion", "shallow_deletion", "gain", "amplification")
CHECKS = ("untyped_calls", "autosomes")
"""The last two columns, which say how far to trust the counts."""

# The paper's bounds on the segment mean. Each belongs to the class below it.
_BOUNDS = (-0.3, -0.1, 0.1, 0.3)
_NEUTRAL = 2
_COUNTED_CHROMOSOMES = CHROMOSOMES[: CHROMOSOMES.index("Y")]


@dataclass(frozen=True)
class _Regions:
    names: Sequence[str]
    at: Callable[[Integers, Integers, Integers], Integers]

    @property
    def width(self) -> int:
        return 4 * len(self.names)

    @property
    def columns(self) -> list[str]:
        kinds = (MUTATION_TYPES, SEGMENT_TYPES)
        return [f"{region}_{what}" for own in kinds for region in self.names for what in own]


_REGIONS = {
    "arm": _Regions(ARMS[: ARMS.index("Yp")], arm_at),
    "cytoband": _Regions(BANDS[: BANDS.index("Yp11")], band_at),
}
NAMES = _REGIONS["arm"].columns


def arm_counts(
    samples: Sequence[Sample],
    source: Source,
    progress: Progress = no_progress,
    resolution: Resolution = "arm",
) -> pd.DataFrame:
    """Eight counts for each region, which for arms are the 368 of `NAMES`; then `CHECKS`."""
    regions = _REGIONS[resolution]
    columns, count = ["chrom", "start_pos", "variant_type", "variant_class"], partial(_count_calls, regions)
    calls = reduce_rows(samples, Kind.MUTATIONS, source, columns, count, regions.width + 1, progress)
    columns, count = ["chrom", "start_pos", "end_pos", "log2_ratio"], partial(_count_segments, regions)
    segments = reduce_rows(samples, Kind.SEGMENTS, source, columns, count, regions.width + 1, progress)
    values = np.hstack([calls[:, :-1], segments[:, :-1], calls[:, -1:], segments[:, -1:]])
    return pd.DataFrame(values, columns=[*regions.columns, *CHECKS])


def _count_calls(regions: _Regions, assays: Sequence[Assay], rows: pa.Table) -> NDArray[np.float32]:
    assay = np.asarray(rows["assay"], dtype=np.int64)
    chrom = positions_in(_COUNTED_CHROMOSOMES, rows["chrom"])
    region = regions.at(builds_of_rows(assays, rows), chrom, np.asarray(rows["start_pos"]))
    # DNP and TNP follow ONP in this list, and count as it.
    kind = np.minimum(positions_in([*MUTATION_TYPES, "DNP", "TNP"], rows["variant_type"]), 3)
    # Pipelines differ most in how much they report around the exons.
    counted = (chrom >= 0) & (positions_in(NON_CODING, rows["variant_class"]) < 0)
    bins = np.where(kind < 0, regions.width, region * 4 + kind)
    return tally(assay[counted], bins[counted], len(assays), regions.width + 1)


def _count_segments(regions: _Regions, assays: Sequence[Assay], rows: pa.Table) -> NDArray[np.float32]:
    assay = np.asarray(rows["assay"], dtype=np.int64)
    chrom = positions_in(_COUNTED_CHROMOSOMES, rows["chrom"])
    build = builds_of_rows(assays, rows)
    first, last = (regions.at(build, chrom, np.asarray(rows[edge])) for edge in ("start_pos", "end_pos"))
    level = np.digitize(np.asarray(rows["log2_ratio"]), _BOUNDS, right=True)
    kind = level - (level > _NEUTRAL)
    altered = (chrom >= 0) & (level != _NEUTRAL)
    # A segment counts in every region that it touches: those begun, less those ended before.
    begun, ended = (
        tally(assay[altered], (edge * 4 + kind)[altered], len(assays), regions.width).reshape(
            len(assays), -1, 4
        )
        for edge in (first, last)
    )
    counts = (np.cumsum(begun - ended, axis=1) + ended).reshape(len(assays), -1)
    covered = tally(assay[chrom >= 0], chrom[chrom >= 0], len(assays), len(_COUNTED_CHROMOSOMES))
    return np.column_stack([counts, np.count_nonzero(covered[:, :-1], axis=1).astype(np.float32)])
