"""Somatic calls in the MAF convention, whatever format they came in."""

import re
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from primarysite.formats import numbers
from primarysite.formats.cells import Cells, map_distinct, mask
from primarysite.formats.feature_names import gene_notes
from primarysite.formats.loci import Loci, builds_of, check_bounds, chromosomes_of, sample_ids
from primarysite.genome.genes import Genes
from primarysite.genome.variants import (
    THREE_LETTER_CODES,
    allele_lengths,
    short_protein_change,
    variant_class,
)

SCHEMA = pa.schema(
    {
        "start_pos": pa.int32(),
        "end_pos": pa.int32(),
        "vaf": pa.float64(),
        "depth": pa.int32(),
        **dict.fromkeys(
            ["chrom", "ref", "alt", "variant_type", "variant_class", "gene", "protein_change", "context"],
            pa.string(),
        ),
    }
)
IDENTITY = ("end_pos", "ref", "alt")
"""With the chromosome and start, what makes two rows the same call."""

_TYPES = pa.array(["SNP", "DNP", "TNP", "ONP", "INS", "DEL", None])
_BASES = re.compile(r"[ACGTURYKMSWBDHVN]+|-")
# R and spreadsheets read a column of T as TRUE.
_ALLELE_SPELLINGS = {"TRUE": "T", "--": "-", "0": "-"}
# MC3 flags every call from an amplified library. That is most of OV and LAML, and no verdict on the call.
_PASSING = {"PASS", "WGA", "NATIVE_WGA_MIX"}
_LONG_FORM = rf"{THREE_LETTER_CODES}|%|\("
_NO_GENE = pa.array(["", "unknown"])
_NOT_SOMATIC = {"GERMLINE", "LOH", "WILDTYPE"}


def add_calls(cells: Cells, stated_build: str | None = None) -> None:
    """Check a block of calls and spool it. Its columns are named as in `maf.COLUMNS`."""
    ids = sample_ids(cells)
    start = cells.integers("start")
    # Xena's mark for a sample that was sequenced and has no mutation.
    cells.kept &= ~mask(pc.and_(pc.equal(start, -1), cells["gene"].is_null()))
    _skip_non_calls(cells)
    chrom = chromosomes_of(cells)
    cells.require("start")
    ref, alt = _alleles(cells)
    variant_type = _variant_types(cells, ref, alt)
    span = pc.if_else(pc.equal(ref, "-"), 2, pc.binary_length(ref)).fill_null(1)
    loci = Loci(
        chrom, start, pc.coalesce(cells.integers("end"), pc.add(start, pc.subtract(span, 1)).cast("int32"))
    )
    builds = builds_of(cells, stated_build)
    check_bounds(cells, builds, loci)
    vaf, depth = _allele_fractions(cells)
    columns = loci._asdict() | {
        "vaf": vaf,
        "depth": depth,
        "ref": ref,
        "alt": alt,
        "variant_type": variant_type,
        "variant_class": _variant_classes(cells, variant_type),
        "gene": _genes(cells, chrom),
        "protein_change": _protein_changes(cells["protein_change"]),
        "context": pc.ascii_upper(cells["context"]),
    }
    cells.contents.rows.add(ids, builds, pa.record_batch(columns, SCHEMA), cells.kept)


def _skip_non_calls(cells: Cells) -> None:
    def failed(flags: str) -> str | None:
        return None if _PASSING.issuperset(re.split("[,;]", flags.upper())) else flags

    cells.skip(map_distinct(failed, cells["filter"]).is_valid(), "calls that failed their caller's filters")
    status = pc.ascii_upper(cells["status"])
    cells.skip(pc.is_in(status, pa.array(_NOT_SOMATIC)), "calls marked germline, LOH or wild type")
    cells.skip(pc.is_in(cells["variant_class"], pa.array(["Fusion", "FUSION", "fusion"])), "fusions")


def _allele(text: str) -> str | None:
    bases = _ALLELE_SPELLINGS.get(text.upper(), text.upper())
    return bases if _BASES.fullmatch(bases) else None


def _alleles(cells: Cells) -> tuple[pa.Array, pa.Array]:
    ref, alt, first = (
        cells.parsed(name, map_distinct(_allele, cells[name]), "a run of bases or '-'")
        for name in ("ref", "alt", "first_allele")
    )
    if "first_allele" in cells:
        first_is_the_variant = pc.and_kleene(pc.equal(pc.coalesce(alt, ref), ref), pc.not_equal(first, ref))
        alt = pc.if_else(first_is_the_variant.fill_null(False), first, alt)
    return ref, alt


def _variant_types(cells: Cells, ref: pa.Array, alt: pa.Array) -> pa.Array:
    """As the file states, else from the alleles."""

    upper = map_distinct(str.upper, cells["variant_type"])
    stated = _TYPES.take(pc.index_in(upper, _TYPES))
    if not stated.null_count:
        return stated
    before, after = allele_lengths(ref), allele_lengths(alt)
    derived = np.select(
        [(before < 0) | (after < 0), after > before, after < before], [6, 4, 5], np.clip(before, 1, 4) - 1
    )
    return pc.coalesce(stated, _TYPES.take(derived), pc.if_else(pc.equal(upper, "MNP"), "ONP", None))


def _variant_classes(cells: Cells, variant_type: pa.Array) -> pa.Array:
    classes = map_distinct(variant_class, pc.coalesce(cells["variant_class"], cells["consequence"]))
    if not mask(is_frameshift := pc.equal(classes, "Frame_Shift")).any():
        return classes
    sided = pc.if_else(pc.equal(variant_type, "INS").fill_null(False), "Frame_Shift_Ins", "Frame_Shift_Del")
    return pc.if_else(is_frameshift, sided, classes)


def _genes(cells: Cells, chrom: pa.Array) -> pa.Array:
    """Resolved once for each distinct name, and remembered across files."""
    keys = pc.binary_join_element_wise(cells["gene"], cells["entrez"], chrom, "\n", null_handling="replace")
    encoded = keys.dictionary_encode()
    found = pa.array(map(_resolver(cells.contents.genes), encoded.dictionary.to_pylist()), pa.string())
    written = pc.list_element(pc.split_pattern(encoded.dictionary, "\n"), 0)
    written = pc.if_else(pc.is_in(pc.ascii_lower(written), _NO_GENE), None, written)
    for what, names in gene_notes(written, found).items():
        cells.contents.name(what, names)
    return pc.coalesce(found, written).take(encoded.indices)


@lru_cache(maxsize=1)
def _resolver(genes: Genes) -> Callable[[str], str | None]:
    @lru_cache(maxsize=2**18)
    def resolve(key: str) -> str | None:
        name, entrez, chrom = key.split("\n")
        return genes.resolve(name, entrez, chrom or None)

    return resolve


def _protein_changes(changes: pa.Array) -> pa.Array:
    is_short = pc.and_not(pc.starts_with(changes, "p."), pc.match_substring_regex(changes, _LONG_FORM))
    others = pc.invert(is_short).fill_null(False)
    if not others.true_count:
        return changes
    return pc.replace_with_mask(changes, others, map_distinct(short_protein_change, changes.filter(others)))


def _allele_fractions(cells: Cells) -> tuple[pa.Array, pa.Array]:
    def reads(name: str) -> pa.Array:
        counts = cells.integers(name)
        return pc.if_else(pc.less(counts, 0), None, counts)  # cBioPortal writes -1 for unknown.

    alt_reads = reads("alt_count")
    depth = pc.coalesce(reads("depth"), pc.add(reads("ref_count"), alt_reads))
    counted = pc.divide(alt_reads.cast("float64"), pc.if_else(pc.greater(depth, 0), depth, None))
    cells.reject_cells(
        "alt_count", pc.and_(pc.greater(counted, 1), cells["vaf"].is_null()), "is more than the depth"
    )
    stated = cells.parsed("vaf", numbers.fractions(cells["vaf"]), "a number")
    out_of_range = pc.or_(pc.less(stated, 0), pc.greater(stated, 1))
    cells.reject_cells("vaf", out_of_range, "is not between 0 and 1. Write a percentage with its % sign")
    return pc.coalesce(stated, counted), depth
