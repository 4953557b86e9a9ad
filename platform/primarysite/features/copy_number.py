"""Copy number as log2 ratios in fixed bins and cancer genes, from segments or from values by gene."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from primarysite.features.arrays import Floats, Integers
from primarysite.features.tables import builds_of_rows
from primarysite.genome.arms import LENGTHS, arm_at, positions_in
from primarysite.genome.builds import CHROMOSOMES
from primarysite.genome.genes import packaged_genes
from primarysite.genome.liftover import HG19, in_hg19
from primarysite.genome.panels import packaged_panels
from primarysite.measurements import Assay

Doubles = NDArray[np.float64]

COLUMNS = ("chrom", "start_pos", "end_pos", "log2_ratio", "probes")
X, Y = CHROMOSOMES.index("X"), CHROMOSOMES.index("Y")

_BIN = 5_000_000
_LOWEST, _HIGHEST = -2.0, 3.0
_LENGTHS = LENGTHS[HG19, :Y]
# Chromosomes lie end to end on one axis.
_OFFSETS = np.concatenate([[0], np.cumsum(_LENGTHS)])
_BINS_OF = np.round(_LENGTHS / _BIN).astype(np.int64)
BIN_CHROMS = np.repeat(np.arange(Y), _BINS_OF)
_EDGES = np.interp(np.arange(len(BIN_CHROMS) + 1), np.concatenate([[0], np.cumsum(_BINS_OF)]), _OFFSETS)
BIN_MIDDLES = ((_EDGES[1:] + _EDGES[:-1]) / 2 - _OFFSETS[BIN_CHROMS]).astype(np.int64)
BIN_ARMS = arm_at(np.full_like(BIN_CHROMS, HG19), BIN_CHROMS, BIN_MIDDLES)
BINS = len(BIN_CHROMS)
AUTOSOME_STARTS = np.searchsorted(BIN_CHROMS, np.arange(X))

_SIZES = (1e5, 3e5, 1e6, 3e6, 1e7, 4e7)
_STEPS = (0.1, 0.2, 0.4, 0.8)
SHAPES = 3 * (len(_SIZES) + 1) + len(_STEPS) + 1 + Y
DETAILS = SHAPES + 2 * BINS
# Typical log2 ratios of GISTIC's five levels.
_GISTIC = (-1.1, -0.35, 0.0, 0.3, 1.2)


class Loci(NamedTuple):
    names: list[str]
    starts: Integers
    ends: Integers
    bins: Integers


class CopyNumber(NamedTuple):
    """A row for each assay. What was not measured is NaN."""

    bins: Floats
    genes: Floats
    """At `cancer_genes`."""
    detail: Floats
    """Counts of segments by size, step and chromosome, then each bin's deepest focal loss and highest
    focal gain. They depend on the platform's resolution."""
    probes: Floats
    sex_chromosomes: Floats
    """The levels of X and Y against the autosomes."""

    @classmethod
    def unmeasured(cls, rows: int) -> "CopyNumber":
        widths = (BINS, len(cancer_genes().names), DETAILS, 1, 2)
        return cls(*(np.full((rows, width), np.nan, dtype=np.float32) for width in widths))

    def put(self, rows: Sequence[int], others: "CopyNumber") -> None:
        for own, values in zip(self, others, strict=True):
            own[rows] = values


@cache
def cancer_genes() -> Loci:
    """One panel's and no more: were a new panel to change them, stored features would change meaning."""
    return _loci(sorted(packaged_panels()["IMPACT468"]))[0]


def _loci(names: Sequence[str]) -> tuple[Loci, Integers]:
    """Those of the genes that hg19 places on 1 to X, in its order, and where each stands in `names`."""
    genes = packaged_genes().table.select(["symbol", "chrom", "hg19_start", "hg19_end"])
    genes = genes.filter(pc.field("symbol").isin(names) & pc.field("chrom").isin(CHROMOSOMES[:Y])).drop_null()
    offsets = _OFFSETS[positions_in(CHROMOSOMES, genes["chrom"])]
    starts, ends = (offsets + np.asarray(genes[f"hg19_{edge}"]) for edge in ("start", "end"))
    order = np.argsort(starts, kind="stable")
    symbols = genes["symbol"].take(order)
    loci = Loci(symbols.to_pylist(), starts[order] - 1, ends[order], _bin_at(starts[order]))
    return loci, positions_in(names, symbols)


def segment_profiles(assays: Sequence[Assay], rows: pa.Table) -> CopyNumber:
    assay = np.asarray(rows["assay"], dtype=np.int64)
    chrom = positions_in(CHROMOSOMES[: Y + 1], rows["chrom"])
    build = builds_of_rows(assays, rows)
    start, end = (in_hg19(build, chrom, np.asarray(rows[edge], dtype=np.int64)) for edge in COLUMNS[1:3])
    start, end = start + _OFFSETS[chrom] - 1, np.maximum(start, end) + _OFFSETS[chrom]
    ratio, probes = np.asarray(rows["log2_ratio"]), np.asarray(rows["probes"].fill_null(0))
    order = np.lexsort((ratio, end, start, assay))
    order = order[chrom[order] >= 0]
    profiles = CopyNumber.unmeasured(len(assays))
    for row, own in enumerate(np.split(order, np.searchsorted(assay[order], np.arange(1, len(assays))))):
        _fill(profiles, row, chrom[own], start[own], end[own], ratio[own])
        profiles.probes[row] = probes[own].sum() or np.nan
    return profiles


def gene_profiles(assays: Sequence[Assay], names: Sequence[str], values: Floats) -> CopyNumber:
    """Each gene stands for the stretch around it."""
    loci, columns = _loci(names)
    chrom = BIN_CHROMS[loci.bins]
    profiles = CopyNumber.unmeasured(len(assays))
    for row, assay in enumerate(assays):
        own = np.isfinite(values[row, columns])
        ratio = values[row, columns[own]].astype(np.float64)
        if assay.unit == "gistic":
            ratio = np.interp(ratio, range(-2, 3), _GISTIC)
        elif assay.unit in ("absolute", "copy_change"):
            copies = ratio + 2 if assay.unit == "copy_change" else ratio
            ratio = np.log2(np.maximum(copies, 0.25) / 2)
        middles = (loci.starts[own] + loci.ends[own]) // 2
        order = np.argsort(middles, kind="stable")
        _fill(profiles, row, chrom[own][order], middles[order], middles[order] + 1, ratio[order])
    profiles.detail[:] = np.nan
    return profiles


def _fill(
    profiles: CopyNumber, row: int, chrom: Integers, start: Integers, end: Integers, ratio: Doubles
) -> None:
    if not (chrom < X).any():
        return
    length = end - start
    ratio = ratio - _median(ratio[chrom < X], length[chrom < X])
    levels = [_median(ratio[chrom == code], length[chrom == code]) for code in (X, Y)]
    profiles.sex_chromosomes[row] = levels
    # X's level tells the patient's sex and the reference's, so only change within X is the tumour's.
    ratio = np.clip(np.where(chrom == X, ratio - levels[0], ratio), _LOWEST, _HIGHEST)
    own = chrom < Y
    chrom, start, end, ratio = chrom[own], start[own], end[own], ratio[own]

    # Segments grow to meet, so that a platform's gaps leave no trace.
    opens = np.diff(chrom, prepend=-1) != 0
    closes = np.roll(opens, -1)
    meeting = np.minimum((np.roll(end, 1) + start) // 2, start)
    left = np.where(opens, _OFFSETS[chrom], meeting)
    right = np.where(closes, _OFFSETS[chrom + 1], np.roll(left, -1))
    area = np.cumsum(ratio * (right - left))
    knots = np.column_stack([left, right]).ravel()
    integral = np.column_stack([area - ratio * (right - left), area]).ravel()

    def means(starts: NDArray[Any], ends: NDArray[Any], bins: Integers) -> Doubles:
        mean = (np.interp(ends, knots, integral) - np.interp(starts, knots, integral)) / (ends - starts)
        return np.where(np.bincount(chrom, minlength=Y)[BIN_CHROMS[bins]] > 0, mean, np.nan)

    genes = cancer_genes()
    profiles.bins[row] = bins = means(_EDGES[:-1], _EDGES[1:], np.arange(BINS))
    profiles.genes[row] = means(genes.starts, genes.ends, genes.bins)
    profiles.detail[row] = _detail(chrom, start, end, ratio, bins)


def _detail(chrom: Integers, start: Integers, end: Integers, ratio: Doubles, bins: Doubles) -> Doubles:
    size = np.searchsorted(_SIZES, end - start)
    at = _bin_at((start + end) // 2)
    focal = end - start < _BIN / 2
    contrast = np.nan_to_num(np.where(focal, ratio - bins[at], ratio))
    state = np.digitize(contrast, [-0.1, 0.1])
    inner = np.diff(chrom) == 0
    step = np.abs(np.diff(ratio))[inner]
    counts = [
        np.bincount(size * 3 + state, minlength=3 * (len(_SIZES) + 1)),
        np.bincount(np.searchsorted(_STEPS, step), minlength=len(_STEPS) + 1),
        np.bincount(chrom[1:][inner][step > _STEPS[0]], minlength=Y),
    ]
    peaks = np.zeros(2 * BINS)
    np.maximum.at(peaks, at[focal] + BINS * (contrast[focal] > 0), np.abs(contrast[focal]))
    return np.concatenate([np.log1p(np.concatenate(counts)), peaks])


def _bin_at(position: Integers) -> Integers:
    return np.asarray(np.clip(np.searchsorted(_EDGES, position, side="right") - 1, 0, BINS - 1))


def _median(values: Doubles, weights: Integers) -> float:
    if not len(values):
        return np.nan
    order = np.argsort(values)
    return float(values[order[np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)]])
