"""Copy-number segments, as the GDC, Firehose, IGV, cBioPortal and Xena write them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from primarysite.formats.cells import Cells, read_cells
from primarysite.formats.contents import Contents, NotReadError
from primarysite.formats.header import Header
from primarysite.formats.loci import Loci, builds_of, check_bounds, chromosomes_of, sample_ids
from primarysite.measurements import Kind

COLUMNS = {
    "sample": "sample id sampleid samplename tumorsamplebarcode gdcaliquot gdcaliquotid",
    "build": "build ncbibuild",
    "chrom": "chromosome chrom chr",
    "start": "start locstart startposition startpos startbp chromstart",
    "end": "end locend endposition endpos endbp chromend stop",
    "probes": "numprobes nummark nummarkers probes markers nprobes numpointscopyratio",
    "log2_ratio": "segmentmean segmean log2ratio log2 meanlog2copyratio logratio segcn value mean",
}
SCHEMA = pa.schema(
    {
        "start_pos": pa.int32(),
        "end_pos": pa.int32(),
        "log2_ratio": pa.float64(),
        "probes": pa.int32(),
        "chrom": pa.string(),
    }
)
IDENTITY = ("end_pos", "log2_ratio")
"""With the chromosome and start, what makes two rows the same segment."""

_LARGEST_LOG2 = 100
_ENOUGH_TO_JUDGE_SCALE = 20


def _is_header(header: Header) -> bool:
    found = sum(header.has(COLUMNS[name]) for name in ("chrom", "start", "end"))
    return (found >= 2 and header.has(COLUMNS["log2_ratio"])) or (
        found == 3 and header.has(COLUMNS["probes"])
    )


def recognise(contents: Contents) -> bool:
    return contents.head.header(_is_header) is not None


def read(contents: Contents) -> None:
    header = contents.head.header(_is_header)
    assert header
    needed = {"chrom": "Chromosome", "start": "Start", "end": "End", "log2_ratio": "Segment_Mean"}
    header.require(COLUMNS, needed)
    if contents.file.suffix == ".cnr":
        raise NotReadError("it holds CNVkit's bins, whose segments are in the .cns file")
    is_cnvkit = header.has("log2") and header.has("gene") and not header.has(COLUMNS["sample"])
    if not (is_cnvkit or contents.options.sample or contents.hint.samples):
        header.require(COLUMNS, {"sample": "Sample"})
    build = "hg38" if header.has("gdcaliquot gdcaliquotid") else None
    ratios: list[pa.Array] = []
    read_cells(contents, header, COLUMNS, lambda cells: ratios.append(_add(cells, build, is_cnvkit)))
    contents.add_spooled_rows(Kind.SEGMENTS)
    _check_scale(contents, ratios)


def _add(cells: Cells, build: str | None, is_zero_based: bool) -> pa.Array:
    ids = sample_ids(cells)
    chrom = chromosomes_of(cells)
    cells.require("start", "end")
    start = cells.integers("start")
    # In a 1-based file, a start of 0 still means the first base.
    start = pc.if_else(True if is_zero_based else pc.equal(start, 0), pc.add(start, 1).cast("int32"), start)
    loci = Loci(chrom, start, cells.integers("end"))
    builds = builds_of(cells, build)
    check_bounds(cells, builds, loci)
    ratios = cells.decimals("log2_ratio")
    cells.reject_cells(
        "log2_ratio", pc.greater(pc.abs(ratios), _LARGEST_LOG2), "is too large for a log2 ratio"
    )
    cells.skip(ratios.is_null(), "segments without a value")
    columns = loci._asdict() | {"log2_ratio": ratios, "probes": cells.integers("probes")}
    ids = pc.if_else(cells.kept, ids, None)  # A profile with no segment left measured nothing.
    cells.contents.rows.add(ids, builds, pa.record_batch(columns, SCHEMA), cells.kept)
    return ratios.filter(cells.kept)[:10_000]


def _check_scale(contents: Contents, ratios: list[pa.Array]) -> None:
    values = np.asarray(pa.chunked_array(ratios, pa.float64()))
    if len(values) >= _ENOUGH_TO_JUDGE_SCALE and values.min() >= 0 and np.median(values) > 0.75:
        raise contents.file.error(
            "has no value below 0 and most above 0.75, so these are copy numbers or plain ratios. "
            "Convert them to log2(copies / 2)."
        )
