"""Each sample's coding calls, in terms that depend on neither the build nor the caller."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from primarysite.features.arrays import Integers, Mask
from primarysite.features.tables import builds_of_rows
from primarysite.genome.arms import positions_in
from primarysite.genome.builds import CHROMOSOMES
from primarysite.genome.liftover import in_hg19
from primarysite.genome.variants import CODING, NON_CODING, allele_lengths
from primarysite.measurements import Assay


class Effect(IntEnum):
    SILENT = 0
    MISSENSE = 1
    TRUNCATING = 2
    IN_FRAME = 3


SUBSTITUTIONS = ("C>A", "C>G", "C>T", "T>A", "T>C", "T>G")
INDELS = (
    "1-base deletions",
    "2- to 4-base deletions",
    "long deletions",
    "1-base insertions",
    "long insertions",
)
DOUBLETS = ("CC>AA", "CC>TT", "other doublets")
CHANNELS = (*SUBSTITUTIONS, *INDELS, *DOUBLETS)
FIRST_INDEL, FIRST_DOUBLET = len(SUBSTITUTIONS), len(SUBSTITUTIONS) + len(INDELS)

COLUMNS = ("chrom", "start_pos", "ref", "alt", "variant_class", "gene", "protein_change", "vaf")
CALL = pa.struct(
    {
        "gene": pa.string(),
        "change": pa.string(),
        "site": pa.int64(),
        "effect": pa.int8(),
        "channel": pa.int8(),
        "codon_change": pa.int16(),
    }
)
SCHEMA = pa.schema(
    {"calls": pa.list_(CALL), "annotated": pa.bool_(), "faint_calls": pa.int32(), "germline_like": pa.bool_()}
)

_BASES = "TCAG"
_GENETIC_CODE = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG"
_AMINO_ACIDS = sorted(set(_GENETIC_CODE))
_EFFECTS = {"Silent": Effect.SILENT, "Missense_Mutation": Effect.MISSENSE}
_EFFECTS |= dict.fromkeys(["In_Frame_Ins", "In_Frame_Del"], Effect.IN_FRAME)
_MOST_UNANNOTATED = 2000
_FAINT = 0.1


def _substitution(ref: str, alt: str) -> int:
    change = f"{ref}>{alt}"
    if ref in "AG":
        change = change.translate(str.maketrans("ACGT", "TGCA"))
    return SUBSTITUTIONS.index(change) if ref != alt else -1


def _codon_changes() -> list[tuple[str, str, int]]:
    code = dict(zip(map("".join, product(_BASES, repeat=3)), _GENETIC_CODE, strict=True))
    changes = {
        (code[codon], code[codon[:place] + alt + codon[place + 1 :]], _substitution(codon[place], alt))
        for codon, place, alt in product(code, range(3), _BASES)
        if alt != codon[place] and code[codon] != "*"
    }
    return sorted(changes)


CODON_CHANGES = _codon_changes()
"""Amino acid before, after, and the substitution. Together they give away the strand and often the
neighbouring bases, so they stand in for mutational signatures with no reference genome at hand."""

# In these tables the last row and column answer the index -1, of what was not recognised.
_SUBSTITUTION_OF = np.full((5, 5), -1)
_SUBSTITUTION_OF[:4, :4] = [[_substitution(ref, alt) for alt in _BASES] for ref in _BASES]
_CODON_CHANGE_OF = np.full((len(_AMINO_ACIDS) + 1, len(_AMINO_ACIDS) + 1, len(CHANNELS) + 1), -1)
for _number, (_before, _after, _channel) in enumerate(CODON_CHANGES):
    _CODON_CHANGE_OF[_AMINO_ACIDS.index(_before), _AMINO_ACIDS.index(_after), _channel] = _number


def call_lists(assays: Sequence[Assay], rows: pa.Table) -> pa.Table:
    """A row of `SCHEMA` for each assay."""
    assay = np.asarray(rows["assay"], dtype=np.int64)
    total = np.bincount(assay, minlength=len(assays))

    def count(which: Mask) -> Integers:
        return np.bincount(assay[which], minlength=len(assays))

    named = np.asarray(pc.or_(rows["variant_class"].is_valid(), rows["gene"].is_valid()))
    coding = named & (positions_in(NON_CODING, rows["variant_class"]) < 0)
    # Some annotators write nothing for calls between genes, which are about half of a genome's.
    annotated = count(named) >= total / 5
    chrom = positions_in(CHROMOSOMES[:-1], rows["chrom"])
    position = in_hg19(builds_of_rows(assays, rows), chrom, np.asarray(rows["start_pos"], dtype=np.int64))
    alt = positions_in(_BASES, rows["alt"])
    site = ((chrom << 28) + position) * 8 + alt + 1
    channel = _channels(rows, alt)

    in_territory = (chrom >= 0) & np.where(
        annotated[assay], coding, position % (total // _MOST_UNANNOTATED + 1)[assay] == 0
    )
    vaf = np.asarray(rows["vaf"].fill_null(np.nan), dtype=np.float64)
    faint = in_territory & _formalin_like(assay, channel, vaf, len(assays))
    kept = np.flatnonzero(in_territory & ~faint)
    kept = kept[np.lexsort((site[kept], assay[kept]))]
    kept, channel = _with_doublets_joined(kept, assay, site, channel)

    calls = _calls(rows.take(kept), site[kept], channel)
    offsets = np.searchsorted(assay[kept], np.arange(len(assays) + 1)).astype(np.int32)
    # Inherited variants sit on half of the reads or on all. Few tumours are pure enough to do the same.
    inherited = count(in_territory & ((np.abs(vaf - 0.5) < 0.07) | (vaf > 0.95)))
    germline_like = (inherited >= 5) & (inherited > 0.5 * count(in_territory))
    columns = [pa.ListArray.from_arrays(offsets, calls), annotated, count(faint), germline_like]
    return pa.table(columns, schema=SCHEMA)


def _channels(rows: pa.Table, alt: Integers) -> Integers:
    before, after = allele_lengths(rows["ref"]), allele_lengths(rows["alt"])
    pairs = pc.binary_join_element_wise(rows["ref"], rows["alt"], ">")
    doublet = positions_in(["CC>AA", "GG>TT", "CC>TT", "GG>AA"], pairs) // 2
    lost = before - after
    cases = [
        ((before < 0) | (after < 0), -1),
        (lost > 0, FIRST_INDEL + np.digitize(lost, [2, 5])),
        (lost < 0, FIRST_INDEL + 3 + (lost < -1)),
        (before > 1, FIRST_DOUBLET + doublet % len(DOUBLETS)),
    ]
    single = _SUBSTITUTION_OF[positions_in(_BASES, rows["ref"]), alt]
    return np.select([when for when, _ in cases], [then for _, then in cases], single)


def _formalin_like(assay: Integers, channel: Integers, vaf: NDArray[np.float64], assays: int) -> Mask:
    """Faint C>T calls, in assays where C>T is far commoner among faint calls than among the rest."""
    deaminated = channel == SUBSTITUTIONS.index("C>T")
    faint, faint_ct, clear, clear_ct = (
        np.bincount(assay[among & which], minlength=assays)
        for among in (vaf < _FAINT, vaf >= _FAINT)
        for which in (True, deaminated)
    )
    damaged = (faint_ct >= 5) & (faint_ct / (faint + 1) > np.maximum(0.7, 0.1 + clear_ct / (clear + 1)))
    return np.asarray(damaged[assay] & deaminated & (vaf < _FAINT))


def _with_doublets_joined(
    order: Integers, assay: Integers, site: Integers, channel: Integers
) -> tuple[Integers, Integers]:
    """Some callers write a doublet as two calls. Left so, they would tell which caller it was."""
    assay, position, channel = assay[order], site[order] // 8, channel[order]
    single = (channel >= 0) & (channel < FIRST_INDEL)
    first = np.flatnonzero((np.diff(position) == 1) & (np.diff(assay) == 0) & single[:-1] & single[1:])
    alike = channel[first] == channel[first + 1]
    kinds = [alike & (channel[first] == SUBSTITUTIONS.index(name)) for name in ("C>A", "C>T")]
    channel[first] = FIRST_DOUBLET + np.select(kinds, [0, 1], 2)
    return np.delete(order, first + 1), np.delete(channel, first + 1)


def _calls(rows: pa.Table, site: Integers, channel: Integers) -> pa.StructArray:
    change = pc.utf8_slice_codeunits(rows["protein_change"], 2).combine_chunks()
    before = positions_in(_AMINO_ACIDS, pc.utf8_slice_codeunits(change, 0, 1))
    last = pc.utf8_slice_codeunits(change, -1)
    after = np.where(positions_in(["="], last) == 0, before, positions_in(_AMINO_ACIDS, last))
    effects = np.array([*(_EFFECTS.get(name, Effect.TRUNCATING) for name in CODING), Effect.MISSENSE])
    known = positions_in(CODING, rows["variant_class"])
    effect = np.where((known < 0) & (before == after) & (before >= 0), Effect.SILENT, effects[known])
    codon_change = _CODON_CHANGE_OF[before, after, channel]
    columns = [rows["gene"].combine_chunks(), change, site, effect, channel, codon_change]
    arrays = [pa.array(column, field.type) for column, field in zip(columns, CALL, strict=True)]
    return pa.StructArray.from_arrays(arrays, fields=list(CALL))
