"""hg38 positions in hg19, from the genes that both builds place.

Between two changes to the assembly, every base moves by the same distance. A gene's edge shows that
distance unless its annotation changed too, so an edge counts only where a neighbour moved as far.
"""

from functools import cache

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from primarysite.genome.arms import LENGTHS, positions_in
from primarysite.genome.builds import BUILDS, CHROMOSOMES
from primarysite.genome.genes import packaged_genes

Integers = NDArray[np.int64]

HG19, HG38 = BUILDS.index("hg19"), BUILDS.index("hg38")
_NEIGHBOURS = 6


def in_hg19(build: Integers, chrom: Integers, position: Integers) -> Integers:
    """From indices into `BUILDS` and `CHROMOSOMES`. Near a change to the assembly it is approximate."""
    lifted = position.copy()
    for code in np.unique(chrom[build == HG38]).tolist():
        anchors, shifts = _anchors(code)
        if len(anchors):
            own = (build == HG38) & (chrom == code)
            nearest = np.searchsorted((anchors[1:] + anchors[:-1]) // 2, position[own])
            lifted[own] = np.clip(position[own] + shifts[nearest], 1, LENGTHS[HG19, code])
    return lifted


@cache
def _anchors(chrom: int) -> tuple[Integers, Integers]:
    """Sorted hg38 positions, and what to add to each."""
    chroms, old, new = _edges()
    own = np.flatnonzero(chroms == chrom)
    own = own[np.argsort(new[own], kind="stable")]
    anchors, shifts = new[own], old[own] - new[own]
    agreeing = np.zeros(len(own), dtype=np.int64)
    for step in range(1, _NEIGHBOURS + 1):
        same = shifts[step:] == shifts[:-step]
        agreeing[step:] += same
        agreeing[:-step] += same
    return anchors[agreeing > 0], shifts[agreeing > 0]


@cache
def _edges() -> tuple[Integers, Integers, Integers]:
    genes = packaged_genes().table.select(["chrom", "hg19_start", "hg19_end", "hg38_start", "hg38_end"])
    genes = genes.filter(pc.field("hg19_start").is_valid() & pc.field("hg38_start").is_valid())
    old, new = (
        np.concatenate([np.asarray(genes[f"{build}_{edge}"], dtype=np.int64) for edge in ("start", "end")])
        for build in ("hg19", "hg38")
    )
    return np.tile(positions_in(CHROMOSOMES, genes["chrom"]), 2), old, new
