"""Where a type's passenger mutations fall. That follows the chromatin and transcription of its tissue."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from primarysite.features.arrays import Floats, Integers, Mask
from primarysite.genome.genes import packaged_genes

# Regions of about 1 and 8 megabases, as the bits to drop from a site, and the calls added to every cell.
_SCALES = ((23, 5.0), (26, 10.0))
_GENE_PRIOR = 3.0
_SITE_BITS = 36
_MOST_CALLS = 300
_STEP = 1 / 64


@cache
def sound_genes() -> list[str]:
    """Those that code for protein in both builds. Call sets disagree on the rest, which would name them."""
    table = packaged_genes().table.select(["symbol", "biotype", "hg19_start", "hg38_start"]).drop_null()
    return sorted(table.filter(pc.field("biotype") == "protein_coding")["symbol"].to_pylist())


@dataclass(frozen=True)
class Landscape:
    genes: list[str]
    steps: NDArray[np.int8]
    """Types x (genes, then regions): the log of a type's rate there over all types', in steps of 1/64."""

    @classmethod
    def learn(
        cls, lists: pa.ListArray, exomes: Mask, labels: Integers, types: int, folds: Integers
    ) -> tuple[Self, Floats]:
        """Also the tumours' scores, each from a landscape learnt without its fold."""
        genes = sound_genes()
        rows, weights, cells = _cells(lists, pa.array(genes))
        widths = _widths(genes)

        def without(fold: int) -> NDArray[np.int8]:
            used = weights * (exomes & (folds != fold))[rows]
            tables = [
                _log_ratios(
                    np.bincount(labels[rows] * width + own, used, types * width).reshape(types, width), prior
                )
                for own, width, prior in zip(
                    cells, widths, (_GENE_PRIOR, *(p for _, p in _SCALES)), strict=True
                )
            ]
            return np.asarray(np.clip(np.round(np.hstack(tables) / _STEP), -127, 127), dtype=np.int8)

        scores = np.zeros((len(lists), len(widths) * types), dtype=np.float32)
        for fold in np.unique(folds).tolist():
            scores[folds == fold] = cls(genes, without(fold)).scores(lists.filter(folds == fold))
        return cls(genes, without(-1)), scores

    @cached_property
    def _names(self) -> pa.Array:
        return pa.array(self.genes, pa.string())

    def scores(self, lists: pa.ListArray) -> Floats:
        """For each scale and type, the log likelihood ratio of a tumour's calls, evened for their number."""
        rows, _, cells = _cells(lists, self._names)
        starts = np.cumsum([0, *_widths(self.genes)])
        sums = np.array(
            [
                [np.bincount(rows, steps[start + own], len(lists)) for steps in self.steps]
                for own, start in zip(cells, starts, strict=False)
            ]
        )
        sums = (
            (sums - sums.mean(axis=1, keepdims=True))
            * _STEP
            / np.sqrt(np.bincount(rows, minlength=len(lists)) + 20)
        )
        return np.asarray(sums.reshape(-1, len(lists)).T, dtype=np.float32)


def _widths(genes: list[str]) -> list[int]:
    return [len(genes), *(1 << (_SITE_BITS - bits) for bits, _ in _SCALES)]


def _cells(lists: pa.ListArray, genes: pa.Array) -> tuple[Integers, NDArray[np.float64], list[Integers]]:
    """Of the calls in `genes`: the tumour, a weight that holds back hypermutators, and each scale's cell."""
    calls = lists.flatten()
    gene = np.asarray(pc.index_in(calls.field("gene"), genes).fill_null(-1), dtype=np.int64)
    rows = np.asarray(lists.value_parent_indices(), dtype=np.int64)[gene >= 0]
    sites = np.asarray(calls.field("site"))[gene >= 0]
    weights = np.minimum(1, _MOST_CALLS / np.bincount(rows)[rows])
    return rows, weights, [gene[gene >= 0], *(sites >> bits for bits, _ in _SCALES)]


def _log_ratios(seen: NDArray[Any], prior: float) -> NDArray[np.float64]:
    shares = (seen.sum(axis=0) + 1e-3) / (seen.sum(axis=0) + 1e-3).sum()
    ratios = (seen + prior) / (np.outer(seen.sum(axis=1), shares) + prior)
    return np.asarray(np.log(ratios / (ratios @ shares)[:, None]))
