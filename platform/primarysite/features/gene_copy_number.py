"""Each protein-coding gene's copy number, from segments."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from primarysite.genome.arms import positions_in
from primarysite.genome.builds import CHROMOSOMES
from primarysite.genome.genes import packaged_genes
from primarysite.measurements import Assay

COLUMNS = ("chrom", "start_pos", "end_pos", "log2_ratio")
_CHROMOSOME_SPAN = 2**28


class _Genes(NamedTuple):
    symbols: list[str]
    before: NDArray[np.int64]
    """The base before each one's first, on a line of all chromosomes end to end."""
    last: NDArray[np.int64]


@cache
def _genes(build: str) -> _Genes:
    genes = packaged_genes().coding_positions(build)
    origin = positions_in(CHROMOSOMES, pa.array(genes["chrom"])) * _CHROMOSOME_SPAN
    return _Genes(genes["symbol"].tolist(), origin + genes["start"] - 1, origin + genes["end"])


def gene_symbols(build: str) -> list[str]:
    """Sorted."""
    return _genes(build).symbols


def gene_log2_ratios(assays: Sequence[Assay], rows: pa.Table) -> NDArray[np.float32]:
    """For assays on one build: the mean over a gene's bases that lie in a segment, or NaN if none does."""
    genes = _genes(assays[0].build or "")
    origin = positions_in(CHROMOSOMES, rows["chrom"]) * _CHROMOSOME_SPAN
    before, last = origin + np.asarray(rows["start_pos"]) - 1, origin + np.asarray(rows["end_pos"])
    ratios, owner = np.asarray(rows["log2_ratio"]), np.asarray(rows["assay"])
    values = np.full((len(assays), len(genes.symbols)), np.nan, np.float32)
    for position in range(len(assays)):
        own = np.flatnonzero(owner == position)
        edges = np.concatenate([before[own], last[own]])
        order = np.argsort(edges, kind="stable")

        def over_genes(weights: NDArray[np.float64], edges: Any = edges[order], order: Any = order) -> Any:
            height = np.cumsum(np.concatenate([weights, -weights])[order])[:-1]
            area = np.append(0, np.cumsum(height * np.diff(edges)))
            return np.interp(genes.last, edges, area) - np.interp(genes.before, edges, area)

        if len(own):
            bases = over_genes(np.ones(len(own)))
            np.divide(
                over_genes(ratios[own]), bases, out=values[position], where=bases > 0.5, casting="same_kind"
            )
    return values
