"""Simulated tumours, for the demo and for tests. They support no claim of accuracy."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from primarysite.genome.builds import AUTOSOMES, chromosomes
from primarysite.genome.genes import packaged_genes
from primarysite.measurements import Kind
from primarysite.recipes.outlines import PROFILE_KINDS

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
_UNITS = {Kind.METHYLATION: "betas", Kind.GENE_COPY_NUMBER: "gistic"}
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


def write_profiles(
    folder: Path,
    kinds: Sequence[Kind] = PROFILE_KINDS,
    per_type: int = 30,
    normals_per_type: int = 0,
    features: int = 300,
    seed: int = 0,
    prefix: str = "SIM",
) -> None:
    """A matrix of each kind and a sample sheet. The first patients of each type give a normal sample too."""
    rng = np.random.default_rng(seed)
    tumours = pd.DataFrame({"cancer_type": list(TYPES) * per_type, "sample_type": "primary"})
    tumours["sample_id"] = tumours["patient_id"] = [f"{prefix}-{n + 1:04}" for n in range(len(tumours))]
    normals = tumours.head(normals_per_type * len(TYPES))
    sheet = pd.concat([tumours, normals.assign(sample_id=normals["sample_id"] + "-N", sample_type="normal")])
    codes = np.arange(len(sheet)) % len(TYPES)
    folder.mkdir(parents=True, exist_ok=True)
    sheet.to_csv(folder / "samples.tsv", sep="\t", index=False)
    for kind in kinds:
        shifts = (
            planted_markers(len(TYPES), features)[codes] * (sheet[["sample_type"]] == "primary").to_numpy()
        )
        table = pd.DataFrame(profiles(kind, shifts, rng).T, feature_names(kind, features), sheet["sample_id"])
        name = f"{kind}.{_UNITS.get(kind, 'counts')}.tsv"
        table.to_csv(folder / name, sep="\t", index_label="id", float_format="%.8g")


def planted_markers(types: int, features: int, each: int = 10) -> NDArray[np.int8]:
    """Types by features, 1 where raised. A type has `each` markers, and shares as many with a sibling."""
    block, own = np.arange(features) // each, np.arange(types)[:, None]
    return np.asarray((block == own) | (block == types + own // 2), dtype=np.int8)


def profiles(kind: Kind, shifts: NDArray[np.int8], rng: np.random.Generator) -> NDArray[np.float64]:
    """Betas, GISTIC calls or counts, a sample for each row of `shifts`. A feature's usual level is fixed."""
    usual = np.random.default_rng(0).normal(size=shifts.shape[1])
    levels = 2 * shifts + rng.normal(0, 0.7, shifts.shape)
    if kind == Kind.METHYLATION:
        return np.asarray(np.round(1 / (1 + np.exp(1 - usual / 2 - levels)), 4))
    if kind == Kind.GENE_COPY_NUMBER:
        return np.clip(np.round(levels * 0.7), -2, 2) + 0
    depth = rng.uniform(100, 400, (len(shifts), 1))
    return np.asarray(rng.poisson(depth * 2 ** (usual + levels)), dtype=np.float64)


def feature_names(kind: Kind, number: int) -> list[str]:
    if kind == Kind.METHYLATION:
        return [f"cg9{n:07}" for n in range(number)]
    if kind == Kind.MIRNA:
        return [f"hsa-mir-{90_000 + n}" for n in range(number)]
    genes = packaged_genes()
    names = sorted(genes.lncrnas) if kind == Kind.LNCRNA else genes.coding_positions(BUILD)["symbol"].tolist()
    return names[:: len(names) // number][:number]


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
