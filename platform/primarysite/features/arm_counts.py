"""Counts of four kinds of mutation and four kinds of segment on each chromosome arm but Y's."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from primarysite.features.tables import builds_of_rows, reduce_rows, tally
from primarysite.genome.arms import ARMS, arm_at, positions_in
from primarysite.genome.builds import CHROMOSOMES
from primarysite.genome.variants import NON_CODING
from primarysite.measurements import Assay, Kind, Progress, Sample, Source, no_progress

COUNTED_ARMS = ARMS[: ARMS.index("Yp")]
MUTATION_TYPES = ("SNP", "DEL", "INS", "ONP")
SEGMENT_TYPES = ("deletion", "shallow_deletion", "gain", "amplification")
NAMES = [
    f"{arm}_{what}" for kinds in (MUTATION_TYPES, SEGMENT_TYPES) for arm in COUNTED_ARMS for what in kinds
]

# The paper's bounds on the segment mean. Each belongs to the class below it.
_BOUNDS = (-0.3, -0.1, 0.1, 0.3)
_NEUTRAL = 2
_COUNTED_CHROMOSOMES = CHROMOSOMES[: CHROMOSOMES.index("Y")]
_WIDTH = len(NAMES) // 2


def arm_counts(samples: Sequence[Sample], source: Source, progress: Progress = no_progress) -> pd.DataFrame:
    """The 368 counts, then `untyped_calls` and `autosomes`, which say how far to trust them."""
    columns = ["chrom", "start_pos", "variant_type", "variant_class"]
    calls = reduce_rows(samples, Kind.MUTATIONS, source, columns, _count_calls, _WIDTH + 1, progress)
    columns = ["chrom", "start_pos", "end_pos", "log2_ratio"]
    segments = reduce_rows(samples, Kind.SEGMENTS, source, columns, _count_segments, _WIDTH + 1, progress)
    values = np.hstack([calls[:, :-1], segments[:, :-1], calls[:, -1:], segments[:, -1:]])
    return pd.DataFrame(values, columns=[*NAMES, "untyped_calls", "autosomes"])


def _count_calls(assays: Sequence[Assay], rows: pa.Table) -> NDArray[np.float32]:
    assay = np.asarray(rows["assay"], dtype=np.int64)
    chrom = positions_in(_COUNTED_CHROMOSOMES, rows["chrom"])
    arm = arm_at(builds_of_rows(assays, rows), chrom, np.asarray(rows["start_pos"]))
    # DNP and TNP follow ONP in this list, and count as it.
    kind = np.minimum(positions_in([*MUTATION_TYPES, "DNP", "TNP"], rows["variant_type"]), 3)
    # Pipelines differ most in how much they report around the exons.
    counted = (chrom >= 0) & (positions_in(NON_CODING, rows["variant_class"]) < 0)
    bins = np.where(kind < 0, _WIDTH, arm * 4 + kind)
    return tally(assay[counted], bins[counted], len(assays), _WIDTH + 1)


def _count_segments(assays: Sequence[Assay], rows: pa.Table) -> NDArray[np.float32]:
    assay = np.asarray(rows["assay"], dtype=np.int64)
    chrom = positions_in(_COUNTED_CHROMOSOMES, rows["chrom"])
    build = builds_of_rows(assays, rows)
    first, last = (arm_at(build, chrom, np.asarray(rows[edge])) for edge in ("start_pos", "end_pos"))
    level = np.digitize(np.asarray(rows["log2_ratio"]), _BOUNDS, right=True)
    kind = level - (level > _NEUTRAL)
    altered = (chrom >= 0) & (level != _NEUTRAL)
    counts = tally(assay[altered], (first * 4 + kind)[altered], len(assays), _WIDTH)
    across = altered & (first != last)
    counts += tally(assay[across], (last * 4 + kind)[across], len(assays), _WIDTH)
    covered = tally(assay[chrom >= 0], chrom[chrom >= 0], len(assays), len(_COUNTED_CHROMOSOMES))
    return np.column_stack([counts, np.count_nonzero(covered[:, :-1], axis=1).astype(np.float32)])
