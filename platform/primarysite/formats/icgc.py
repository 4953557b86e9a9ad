"""ICGC's simple somatic mutations. A call has a row for each transcript; the most severe is kept."""

import pyarrow as pa

from primarysite.formats.calls import add_calls
from primarysite.formats.cells import Cells, read_cells
from primarysite.formats.contents import Contents
from primarysite.formats.header import Header
from primarysite.measurements import Kind

COLUMNS = {
    "sample": "icgcsampleid",
    "build": "assemblyversion",
    "chrom": "chromosome",
    "start": "chromosomestart",
    "end": "chromosomeend",
    "ref": "referencegenomeallele",
    "alt": "mutatedtoallele",
    "consequence": "consequencetype",
    "gene": "geneaffected",
    "protein_change": "aamutation",
    "depth": "totalreadcount",
    "alt_count": "mutantallelereadcount",
}
_FACTS = {"patient_id": "icgcdonorid", "project": "projectcode", "submitted_sample_id": "submittedsampleid"}


def _is_header(header: Header) -> bool:
    return header.has("icgcmutationid") and header.has("mutatedtoallele")


def recognise(contents: Contents) -> bool:
    return contents.head.header(_is_header) is not None


def read(contents: Contents) -> None:
    header = contents.head.header(_is_header)
    assert header
    header.require(COLUMNS, {"sample": "icgc_sample_id", "chrom": "chromosome", "start": "chromosome_start"})

    def add(cells: Cells) -> None:
        add_calls(cells)
        names = ["sample", *_FACTS]
        for row in pa.table({name: cells[name] for name in names}).group_by(names).aggregate([]).to_pylist():
            if sample := row.pop("sample"):
                contents.samples[sample] = {name: value for name, value in row.items() if value}

    read_cells(contents, header, COLUMNS | _FACTS, add)
    contents.add_spooled_rows(Kind.MUTATIONS)
