"""Simulated tumours, for the demo and for tests. They support no claim of accuracy."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from primarysite.genome.builds import AUTOSOMES, chromosomes

BUILD = "hg19"


class _Type(NamedTuple):
    burden: int
    gains: tuple[str, ...]
    losses: tuple[str, ...]
    driver: tuple[str, str, int, str, str, str]
    """Gene, chromosome, position, reference, alternative, protein change."""


# Caricatures of real cancers, under names that cannot be taken for them.
TYPES = {
    "SIM-BRAIN": _Type(20, ("7p", "7q"), ("10p", "10q"), ("IDH1", "2", 209113112, "C", "T", "p.R132H")),
    "SIM-COLON": _Type(70, ("13q", "20q"), ("18q", "17p"), ("KRAS", "12", 25398284, "C", "T", "p.G12D")),
    "SIM-KIDNEY": _Type(35, ("5q",), ("3p", "14q"), ("TP53", "17", 7578406, "C", "T", "p.R175H")),
    "SIM-SKIN": _Type(150, ("6p", "1q"), ("9p", "6q"), ("BRAF", "7", 140453136, "A", "T", "p.V600E")),
}
_MAF = [
    "Tumor_Sample_Barcode",
    "Hugo_Symbol",
    "Chromosome",
    "Start_Position",
    "Reference_Allele",
    "Tumor_Seq_Allele2",
    "HGVSp_Short",
]
_SEG = ["Sample", "Chromosome", "Start", "End", "Segment_Mean"]


def write_cohort(folder: Path, per_type: int = 60, seed: int = 0, prefix: str = "SIM") -> None:
    """A MAF, a SEG file and a sample sheet."""
    rng = np.random.default_rng(seed)
    samples = {f"{prefix}-{n + 1:04}": name for n, name in enumerate(list(TYPES) * per_type)}
    calls = [(sample, *call) for sample, name in samples.items() for call in _calls(TYPES[name], rng)]
    segments = [(sample, *row) for sample, name in samples.items() for row in _segments(TYPES[name], rng)]
    sheet = {"sample_id": list(samples), "cancer_type": list(samples.values()), "sample_type": "primary"}
    tables = {
        "mutations.maf": pd.DataFrame(calls, columns=_MAF).assign(
            NCBI_Build="GRCh37", Variant_Classification="Missense_Mutation"
        ),
        f"segments.{BUILD}.seg": pd.DataFrame(segments, columns=_SEG),
        "samples.tsv": pd.DataFrame(sheet).assign(sex=rng.choice(["female", "male"], len(samples))),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_csv(folder / name, sep="\t", index=False)


def _calls(kind: _Type, rng: np.random.Generator) -> Iterator[tuple[Any, ...]]:
    if rng.random() < 0.6:
        yield kind.driver
    for _ in range(1 + round(kind.burden * rng.lognormal(0, 0.6))):
        chrom = AUTOSOMES[rng.integers(len(AUTOSOMES))]
        ref, alt = rng.choice(list("ACGT"), 2, replace=False)
        yield None, chrom, rng.integers(1, chromosomes(BUILD)[chrom].length), ref, alt, None


def _segments(kind: _Type, rng: np.random.Generator) -> Iterator[tuple[Any, ...]]:
    purity = rng.uniform(0.3, 1)
    for chrom in AUTOSOMES:
        length, p_end = chromosomes(BUILD)[chrom]
        for arm, start, end in ((f"{chrom}p", 1, p_end), (f"{chrom}q", p_end + 1, length)):
            typical = (arm in kind.gains) - (arm in kind.losses)
            change = typical if rng.random() < 0.65 else rng.choice([-1, 0, 1], p=[0.12, 0.76, 0.12])
            yield chrom, start, end, round(np.log2(1 + purity * change / 2) + rng.normal(0, 0.03), 4)
