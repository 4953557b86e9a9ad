"""What a report draws of a tumour's DNA, from the features that the default classifier reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from primarysite.features.arrays import Floats
from primarysite.features.calls import FIRST_DOUBLET, FIRST_INDEL, SUBSTITUTIONS, Effect
from primarysite.features.copy_number import BIN_ARMS, BIN_CHROMS, BINS, cancer_genes
from primarysite.features.dna import KINDS, array_of, dna_columns
from primarysite.genome.arms import positions_in
from primarysite.genome.builds import CHROMOSOMES
from primarysite.measurements import Assay, Kind, Sample, Source, no_progress

_BATCH = 200
_SHOWN_RANGE = 1.5
_FOCAL, _DEEP = 0.4, 0.8
_MOST_FOCAL = 6
_LABEL_WIDTH = BINS // 12
_EDGES = np.searchsorted(BIN_CHROMS, np.arange(BIN_CHROMS[-1] + 2)).tolist()
_CENTROMERES = np.searchsorted(BIN_ARMS, 2 * np.arange(BIN_CHROMS[-1] + 1) + 1).tolist()


class Span(NamedTuple):
    """A chromosome, in percent of the genome."""

    name: str
    start: float
    centromere: float
    end: float


SPANS = [
    Span(name, *(round(100 * at / BINS, 2) for at in (start, centromere, end)))
    for name, centromere, (start, end) in zip(CHROMOSOMES, _CENTROMERES, pairwise(_EDGES), strict=False)
]


class Focal(NamedTuple):
    gene: str
    place: float
    """In percent of the genome."""
    level: float


@dataclass(frozen=True)
class CopyNumber:
    gains: str
    losses: str
    """SVG paths, in bins across and hundredths of a log2 ratio down."""
    focal: list[Focal]
    unmeasured: list[Span]


@dataclass(frozen=True)
class Mutations:
    total: int
    spectrum: dict[str, int]
    in_cancer_genes: list[tuple[str, str]]
    is_annotated: bool


@dataclass(frozen=True)
class Profile:
    """None where it was not measured."""

    copy_number: CopyNumber | None
    mutations: Mutations | None
    trinucleotides: list[float] | None


def profiles(samples: Sequence[Sample], source: Source) -> Iterator[Profile]:
    for start in range(0, len(samples), _BATCH):
        batch = [sample.assays for sample in samples[start : start + _BATCH]]
        # Several calls may be of one sample, and a source reads an assay only once.
        assays = list(dict.fromkeys(own[kind] for own in batch for kind in KINDS if kind in own))
        drawn: dict[Assay | None, Profile] = dict(zip(assays, _each_alone(assays, source), strict=True))
        drawn[None] = Profile(None, None, None)
        for own in batch:
            yield Profile(
                drawn[own.get(Kind.SEGMENTS) or own.get(Kind.GENE_COPY_NUMBER)].copy_number,
                drawn[own.get(Kind.MUTATIONS)].mutations,
                drawn[own.get(Kind.SBS96)].trinucleotides,
            )


def _each_alone(assays: Sequence[Assay], source: Source) -> Iterator[Profile]:
    alone = [Sample(assay.sample_id, "", {assay.kind: assay}) for assay in assays]
    table = pa.table(dna_columns(alone, source, no_progress))
    bins, genes, spectra = (array_of(table, name) for name in ("bins", "genes", "spectrum"))
    for row, (calls, annotated) in enumerate(zip(table["calls"], table["annotated"], strict=True)):
        yield Profile(
            _copy_number(bins[row], genes[row]) if np.isfinite(bins[row]).any() else None,
            _mutations(calls.values, annotated.as_py()) if calls.is_valid else None,
            spectra[row].tolist() if np.isfinite(spectra[row]).all() else None,
        )


def _copy_number(bins: Floats, genes: Floats) -> CopyNumber:
    heights = np.round(np.clip(np.nan_to_num(bins), -_SHOWN_RANGE, _SHOWN_RANGE) * -100).astype(int)
    unmeasured = [span for span, start in zip(SPANS, _EDGES, strict=False) if np.isnan(bins[start])]
    return CopyNumber(
        _steps(np.minimum(heights, 0)), _steps(np.maximum(heights, 0)), _focal(bins, genes), unmeasured
    )


def _steps(heights: Floats) -> str:
    changes = np.flatnonzero(np.diff(heights, prepend=0))
    steps = zip(changes.tolist(), heights[changes].tolist(), strict=True)
    return "M0 0" + "".join(f"H{at}V{height}" for at, height in steps) + f"H{BINS}V0Z"


def _focal(bins: Floats, genes: Floats) -> list[Focal]:
    """Cancer genes far above or below their chromosome: the deepest, and no two whose labels would touch."""
    loci = cancer_genes()
    around = np.array([np.median(bins[start:end]) for start, end in pairwise(_EDGES)])[BIN_CHROMS[loci.bins]]
    stands_out = (np.abs(genes) > _DEEP) & ((genes - around) * np.sign(genes) > _FOCAL)
    chosen: list[int] = []
    for at in sorted(np.flatnonzero(stands_out).tolist(), key=lambda at: -abs(genes[at])):
        rivals = [other for other in chosen if genes[other] * genes[at] > 0]
        if all(abs(loci.bins[at] - loci.bins[other]) > _LABEL_WIDTH for other in rivals):
            chosen.append(at)

    def named(at: int) -> str:
        together = stands_out & (loci.bins == loci.bins[at]) & (np.abs(genes - genes[at]) < _FOCAL)
        first, *others = [loci.names[own] for own in np.flatnonzero(together)]
        return "/".join([first, *others[:1]]) + ("/…" if others[1:] else "")

    return [
        Focal(
            named(at),
            round(100 * (int(loci.bins[at]) + 0.5) / BINS, 2),
            float(np.clip(genes[at], -_SHOWN_RANGE, _SHOWN_RANGE)),
        )
        for at in chosen[:_MOST_FOCAL]
    ]


def _mutations(calls: pa.StructArray, is_annotated: bool) -> Mutations:
    channels = np.asarray(calls.field("channel"))
    tally = np.bincount(channels[channels >= 0], minlength=FIRST_DOUBLET + 1).tolist()
    spectrum = dict(zip(SUBSTITUTIONS, tally, strict=False))
    spectrum |= {"Indel": sum(tally[FIRST_INDEL:FIRST_DOUBLET]), "Doublet": sum(tally[FIRST_DOUBLET:])}
    is_named = positions_in(cancer_genes().names, calls.field("gene")) >= 0
    notable = calls.filter(is_named & (np.asarray(calls.field("effect")) != Effect.SILENT)).to_pylist()
    changes = sorted(
        (call["gene"], call["change"] or Effect(call["effect"]).name.lower().replace("_", "-"))
        for call in notable
    )
    return Mutations(len(calls), spectrum, changes, is_annotated)
