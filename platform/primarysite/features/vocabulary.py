"""The genes, hotspots and copy-number details that a cohort shows to be worth a network's attention."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from primarysite.features.arrays import Floats, Integers, Mask
from primarysite.features.calls import Effect
from primarysite.features.copy_number import SHAPES, CopyNumber, cancer_genes
from primarysite.features.landscape import sound_genes
from primarysite.genome.arms import positions_in

ENRICHED_GENES, HOTSPOTS, ALLELES, FOCAL_GENES, FOCAL_BINS = 100, 300, 120, 200, 300
_FEWEST_CARRIERS = 4
_HYPERMUTATED = 500
HIDDEN = -1
"""The label of a sample that will calibrate the model. Features chosen by its type would flatter it."""
_FEWEST_TO_CONTRAST = 500


@dataclass(frozen=True)
class Vocabulary:
    genes: list[str]
    """The most telling first."""
    shares: list[float]
    """Of an exome's non-silent calls, the part that falls in each gene."""
    hotspots: list[str]
    """Codons: `IDH1 R132`."""
    alleles: list[str]
    """`IDH1 R132H`."""
    sites: list[int]
    site_alleles: list[str]
    """What the training calls at each site were named. Annotators differ, and some name nothing."""
    focal_genes: list[str]
    details: list[int]
    probes: list[float]
    """The range of probe counts on which `details` were learnt; empty if they were not."""

    @classmethod
    def learn(
        cls, lists: pa.ListArray, profiles: CopyNumber, labels: Integers, panels: Sequence[frozenset[str]]
    ) -> Self:
        """With few labels that are not `HIDDEN`, it takes the commonest features."""
        labels = labels if np.sum(labels != HIDDEN) >= _FEWEST_TO_CONTRAST else np.zeros_like(labels)
        calls = pa.Table.from_struct_array(lists.flatten()).append_column("row", lists.value_parent_indices())
        calls = calls.filter(pc.field("effect") != Effect.SILENT.value)
        burden = np.bincount(np.asarray(calls["row"]), minlength=len(labels))
        genes = _genes(calls, burden, labels, frozenset(cancer_genes().names).union(*panels))
        gene = positions_in(genes, calls["gene"])
        shares = (np.bincount(gene[gene >= 0], minlength=len(genes)) + 1) / (len(calls) + 20_000)
        # A hypermutated tumour repeats changes by chance.
        calls = calls.filter((gene >= 0) & (burden < _HYPERMUTATED)[np.asarray(calls["row"])])
        calls = calls.filter(pc.field("effect") != Effect.TRUNCATING.value)
        allele = allele_names(calls["gene"], calls["change"])
        calls = calls.append_column("allele", allele).append_column("codon", codon_names(allele))
        hotspots, alleles = (
            [row[name] for row in _recurrent(calls, [name], _FEWEST_CARRIERS)[:most]]
            for name, most in (("codon", HOTSPOTS), ("allele", ALLELES))
        )
        at_hotspots = _recurrent(
            calls.filter(positions_in(hotspots, calls["codon"]) >= 0), ["site", "allele"], 2
        )
        sites = {row["site"]: row["allele"] for row in reversed(at_hotspots)}
        focal = _most_telling(np.abs(profiles.genes - profiles.bins[:, cancer_genes().bins]) > 0.2, labels)
        return cls(
            genes,
            shares.round(8).tolist(),
            hotspots,
            alleles,
            list(sites),
            list(sites.values()),
            [cancer_genes().names[column] for column in sorted(focal[:FOCAL_GENES])],
            *_details(profiles, labels),
        )

    @cached_property
    def hotspot_genes(self) -> Integers:
        return np.array([self.genes.index(name.split()[0]) for name in self.hotspots], dtype=np.int64)

    @cached_property
    def allele_genes(self) -> Integers:
        return np.array([self.genes.index(name.split()[0]) for name in self.alleles], dtype=np.int64)

    @cached_property
    def focal_columns(self) -> Integers:
        return np.array([cancer_genes().names.index(name) for name in self.focal_genes], dtype=np.int64)

    @cached_property
    def focal_bins(self) -> Integers:
        return cancer_genes().bins[self.focal_columns]

    def coverage(self, panel: frozenset[str]) -> Mask:
        return np.array([gene in panel for gene in self.genes], dtype=np.bool_)

    def genes_of(self, calls: pa.StructArray) -> Integers:
        return positions_in(self.genes, calls.field("gene"))

    def alleles_of(self, calls: pa.StructArray) -> pa.Array:
        """By position where that is a known site, else as annotated."""
        site = pc.index_in(calls.field("site"), pa.array(self.sites, pa.int64()))
        known = pa.array(self.site_alleles, pa.string()).take(site)
        return pc.coalesce(known, allele_names(calls.field("gene"), calls.field("change")))


def allele_names(gene: pa.Array, change: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(gene, change, " ")


def codon_names(alleles: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(alleles, r"^(\S+ \D*\d+).*$", r"\1")


def _recurrent(calls: pa.Table, keys: list[str], fewest: int) -> list[dict[str, Any]]:
    counted = calls.select([*keys, "row"]).drop_null().group_by(keys).aggregate([("row", "count_distinct")])
    counted = counted.filter(pc.field("row_count_distinct") >= fewest)
    order = [("row_count_distinct", "descending"), *((key, "ascending") for key in keys)]
    return list(counted.sort_by(order).to_pylist())


def _genes(calls: pa.Table, burden: Integers, labels: Integers, wanted: frozenset[str]) -> list[str]:
    """The genes of panels, and those mutated in some type more often than its burden explains."""
    names = sorted({*sound_genes(), *wanted})
    gene, row = positions_in(names, calls["gene"]), np.asarray(calls["row"], dtype=np.int64)
    counted = (gene >= 0) & (burden[row] < _HYPERMUTATED)
    row, gene = np.divmod(np.unique(row[counted] * len(names) + gene[counted]), len(names))
    seen = np.zeros((labels.max() + 2, len(names)))  # The last row is that of the hidden.
    np.add.at(seen, (labels[row], gene), 1)
    excess = _excess(seen) * (seen.sum(axis=0) >= _FEWEST_CARRIERS)
    ranked = [names[code] for code in np.argsort(-excess, kind="stable")[: np.count_nonzero(excess)]]
    enriched = set([name for name in ranked if name not in wanted][:ENRICHED_GENES])
    if not labels.any():  # By counts alone, long genes would pass for the drivers that come first.
        ranked.sort(key=lambda name: name not in wanted)
    return [name for name in ranked if name in wanted or name in enriched]


def _excess(seen: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each column of counts by type, the Poisson deviance of the types with more than their share.

    The last row has no type. The totals break ties, and so decide alone where there is one type.
    """
    typed, sizes = seen[:-1], seen[:-1].sum(axis=1)
    expected = np.outer(sizes / max(sizes.sum(), 1), typed.sum(axis=0)) + 0.5
    above = np.maximum(typed, expected)
    deviance = (above * np.log(above / expected) - (above - expected)).sum(axis=0)
    return np.asarray(deviance + 1e-9 * seen.sum(axis=0))


def _most_telling(events: Mask, labels: Integers) -> list[int]:
    codes = (*range(labels.max() + 1), HIDDEN)
    excess = _excess(np.array([events[labels == code].sum(axis=0) for code in codes], dtype=np.float64))
    return list(np.argsort(-excess, kind="stable")[: np.count_nonzero(excess)].tolist())


def _details(profiles: CopyNumber, labels: Integers) -> tuple[list[int], list[float]]:
    """Only a cohort from one platform teaches them. In a mixed one they would tell the platform."""
    probes: Floats = profiles.probes[np.isfinite(profiles.bins[:, 0] + profiles.detail[:, 0]), 0]
    if not len(probes) or not np.isfinite(usual := np.median(probes)):
        return [], []
    least, most = round(0.9 * float(usual)), round(1.1 * float(usual))
    if np.mean((probes >= least) & (probes <= most)) < 0.95:
        return [], []
    focal = _most_telling(profiles.detail[:, SHAPES:] > 0.2, labels)[:FOCAL_BINS]
    return [*range(SHAPES), *sorted(SHAPES + column for column in focal)], [least, most]
