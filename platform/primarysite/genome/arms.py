"""Chromosome arms, which mean the same in every build."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from primarysite.genome.builds import BUILDS, CHROMOSOMES, chromosomes

ARMS = tuple(chrom + arm for chrom in CHROMOSOMES for arm in "pq")
LENGTHS = np.array([[chromosomes(build)[chrom].length for chrom in CHROMOSOMES] for build in BUILDS])
P_ENDS = np.array([[chromosomes(build)[chrom].p_end for chrom in CHROMOSOMES] for build in BUILDS])


def positions_in(names: Sequence[str], column: pa.Array | pa.ChunkedArray) -> NDArray[np.int64]:
    """Where each value stands in `names`; -1 where it does not."""
    found = pc.index_in(column, pa.array(names, pa.string())).fill_null(-1)
    return np.asarray(found, dtype=np.int64)


def arm_at(
    build: NDArray[np.int64], chrom: NDArray[np.int64], position: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Indices into `ARMS`, from indices into `BUILDS` and `CHROMOSOMES`."""
    on_q: NDArray[np.bool_] = position > P_ENDS[build, chrom]
    return 2 * chrom + on_q
