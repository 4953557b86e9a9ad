"""Whole assays from the spooled rows of their files."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from primarysite.formats import calls, seg
from primarysite.formats.contents import Contents, Part
from primarysite.genome.arms import positions_in
from primarysite.genome.builds import CHROMOSOMES
from primarysite.genome.variants import CLASSES
from primarysite.measurements import Assay, Kind

_TABLES = {Kind.MUTATIONS: (calls.SCHEMA, calls.IDENTITY), Kind.SEGMENTS: (seg.SCHEMA, seg.IDENTITY)}
_POSITION_BITS, _CHROM_BITS = 28, 5


def gather_rows(
    assays: Sequence[Assay], parts: Sequence[list[tuple[Contents, Part]]]
) -> tuple[pa.Table, dict[Assay, int]]:
    """The sorted rows of assays of one kind, and how many repeated rows each lost."""
    schema, identity = _TABLES[assays[0].kind]
    files = {id(contents): contents for own in parts for contents, _ in own}
    owners: dict[int, dict[int, int]] = defaultdict(dict)
    for position, own in enumerate(parts):
        for contents, part in own:
            if part.number is not None:
                owners[id(contents)][part.number] = position
    pieces = [(files[key], rows) for key in owners for rows in files[key].rows.gather(owners[key])]
    table = pa.Table.from_batches([rows for _, rows in pieces], schema.append(pa.field("assay", pa.int32())))
    table = table.combine_chunks()

    assay = np.asarray(table["assay"], dtype=np.int64)
    chrom_key = (assay << _CHROM_BITS | positions_in(CHROMOSOMES, table["chrom"])) << _POSITION_BITS
    locus = chrom_key | np.asarray(table["start_pos"])
    order = np.argsort(locus, kind="stable")
    repeats = _settle_ties(table, locus, order, identity)
    lost = np.bincount(assay[order[repeats]], minlength=len(assays))
    order = np.delete(order, repeats)
    if assays[0].kind == Kind.SEGMENTS:
        origin = np.repeat(np.arange(len(pieces)), [len(rows) for _, rows in pieces])[order]
        ends = (chrom_key | np.asarray(table["end_pos"]))[order]
        _check_overlaps(
            assays, [contents for contents, _ in pieces], origin, assay[order], locus[order], ends
        )
    return table.take(order), {
        assays[position]: int(lost[position]) for position in np.flatnonzero(lost).tolist()
    }


def _settle_ties(
    table: pa.Table, locus: np.ndarray, order: np.ndarray, identity: Sequence[str]
) -> np.ndarray:
    """Order the few rows that share a start by their other columns. Returns the places of repeats."""
    same = np.diff(locus[order]) == 0
    places = np.flatnonzero(np.append(same, False) | np.append(False, same))
    if not len(places):
        return places
    tied = table.take(order[places]).append_column("locus", [locus[order[places]]])
    keys = ["locus", *identity]
    by = keys + [name for name in table.column_names if name not in keys]
    if "variant_class" in by:  # Of a call's several annotations, the most severe comes first and is kept.
        tied = tied.append_column("severity", pc.index_in(tied["variant_class"], pa.array(CLASSES)))
        by.insert(len(keys), "severity")
    settled = np.asarray(pc.sort_indices(tied, [(name, "ascending") for name in by]))
    order[places] = order[places][settled]
    return places[np.flatnonzero(tied.take(settled).select(keys).to_pandas().duplicated())]


def _check_overlaps(
    assays: Sequence[Assay],
    files: Sequence[Contents],
    origin: np.ndarray,
    assay: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
) -> None:
    """Files may split a profile by chromosome, but two segmentations of one region do not add up.

    Within a file they are only reported: published studies list some samples twice, rounded differently.
    """
    for row in np.flatnonzero(starts[1:] < ends[:-1]).tolist():
        one, other, aliquot = files[origin[row]], files[origin[row + 1]], assays[assay[row]].aliquot
        if one is not other:
            raise one.file.error(
                f"and {other.file.name} hold different segments of the same region of {aliquot}. "
                "Give only one of them."
            )
        one.name("Samples whose segments overlap, and were kept as they are", [aliquot])
