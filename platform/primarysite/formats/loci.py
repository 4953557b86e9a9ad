"""The columns that calls and segments share: whose they are and where they lie."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from primarysite.formats.cells import Cells, map_distinct, mask
from primarysite.genome.arms import LENGTHS, positions_in
from primarysite.genome.builds import BUILDS, CHROMOSOMES, build_named, chromosome_named, is_other_contig
from primarysite.measurements import USABLE_ID, is_usable_id

_OTHER_CONTIG = "other"


class Loci(NamedTuple):
    chrom: pa.Array
    start_pos: pa.Array
    end_pos: pa.Array


def sample_ids(cells: Cells) -> pa.Array:
    """An empty id stands for the file's own sample, where the file has no such column."""
    if "sample" not in cells:
        return cells["sample"].fill_null("")
    cells.require("sample")
    unfit = [name for name in cells["sample"].unique().drop_null().to_pylist() if not is_usable_id(name)]
    if unfit:
        cells.reject_cells("sample", pc.is_in(cells["sample"], pa.array(unfit)), f"is not {USABLE_ID}")
    return cells["sample"]


def builds_of(cells: Cells, stated: str | None) -> pa.Array:
    """Each row's own build, or the file's."""
    own = map_distinct(build_named, cells["build"])
    cells.parsed("build", own, "hg19 or hg38. Lift the file over to one of them")
    distinct = [cells.contents.build(build) for build in own.unique().drop_null().to_pylist()]
    if not mask(own.is_null())[cells.kept].any():
        return own
    return own.fill_null(distinct[0] if len(distinct) == 1 else cells.contents.build(stated))


def chromosomes_of(cells: Cells) -> pa.Array:
    def named(name: str) -> str | None:
        return chromosome_named(name) or (_OTHER_CONTIG if is_other_contig(name) else None)

    cells.require("chrom")
    chrom = cells.parsed("chrom", map_distinct(named, cells["chrom"]), "a human chromosome")
    cells.skip(pc.equal(chrom, _OTHER_CONTIG), "rows on unplaced or alternative contigs")
    return chrom


def check_bounds(cells: Cells, builds: pa.Array, loci: Loci) -> None:
    chrom, start, end = loci
    cells.reject_cells("start", pc.less(start, 1), "is before the chromosome's first base")
    cells.reject(pc.less(end, start), lambda row: f"ends at {end[row]}, before its start at {start[row]}.")
    lengths = LENGTHS[positions_in(BUILDS, builds), positions_in(CHROMOSOMES, chrom)]

    def past_the_end(row: int) -> str:
        build, position = builds[row].as_py(), end[row].as_py()
        cause = f"chr{chrom[row]} ends at {position:,}, past its length in {build}."
        other = BUILDS[1 - BUILDS.index(build)]
        if position > LENGTHS[BUILDS.index(other), CHROMOSOMES.index(chrom[row].as_py())]:
            return cause
        advice = "correct the build that it states" if "build" in cells else f"pass --build {other}"
        return f"{cause} If the file is {other}, {advice}."

    cells.reject(np.asarray(end.fill_null(0)) > lengths, past_the_end)
