"""Tools that write several measures of one sample, and Firehose's tables that join such files."""

from typing import NamedTuple

from primarysite.formats.contents import Contents, Hint, NotReadError
from primarysite.formats.feature_names import GENES, family_of
from primarysite.formats.header import Header, key, split
from primarysite.formats.matrix import read_matrix
from primarysite.formats.matrix_columns import names_below
from primarysite.formats.matrix_values import Plan
from primarysite.formats.rows import rows_below
from primarysite.measurements import Kind
from primarysite.units import unit_named


class Tool(NamedTuple):
    name: str
    id_column: str
    kind: Kind
    columns: dict[str, str]
    """By unit. The first is read unless --unit asks for another."""


TOOLS = (
    Tool(
        "STAR",
        "geneid",
        Kind.MRNA,
        {
            "counts": "unstranded",
            "tpm": "tpmunstranded",
            "fpkm": "fpkmunstranded",
            "fpkm_uq": "fpkmuqunstranded",
        },
    ),
    Tool("RSEM", "geneid", Kind.MRNA, {"counts": "expectedcount", "tpm": "tpm", "fpkm": "fpkm"}),
    Tool("RSEM", "geneid", Kind.MRNA, {"counts": "rawcount"}),
    Tool("RSEM", "geneid", Kind.MRNA, {"rsem": "normalizedcount"}),
    Tool("Firehose", "gene", Kind.MRNA, {"counts": "rawcounts", "fpkm": "rpkm"}),
    Tool("Salmon", "name", Kind.MRNA, {"counts": "numreads", "tpm": "tpm"}),
    Tool("kallisto", "targetid", Kind.MRNA, {"counts": "estcounts", "tpm": "tpm"}),
    Tool("BCGSC", "mirnaid", Kind.MIRNA, {"counts": "readcount", "cpm": "readspermillionmirnamapped"}),
    Tool("GDC", "geneid", Kind.GENE_COPY_NUMBER, {"absolute": "copynumber"}),
    Tool("TCGA", "compositeelementref", Kind.METHYLATION, {"beta": "betavalue"}),
)
_TRANSCRIPT_TITLES = "txname txid tx transcript transcriptid transcriptname targetid"


def _find(contents: Contents) -> tuple[Header, Tool] | None:
    for header in contents.head.headers():
        for tool in TOOLS:
            if header.has(tool.id_column) and header.has(next(iter(tool.columns.values()))):
                return header, tool
    return None


def recognise(contents: Contents) -> bool:
    return _find(contents) is not None


def read(contents: Contents) -> None:
    found = _find(contents)
    assert found
    header, tool = found
    if header.has("isoformcoords"):
        raise NotReadError("it counts miRNA isoforms, and we store miRNAs")
    asked = unit_named(contents.options.unit or "")
    unit = asked.name if asked and header.has(tool.columns.get(asked.name, "")) else next(iter(tool.columns))
    values = [column for column, own in enumerate(header.keys) if own == tool.columns[unit]]
    ids = {"name": header.keys.index(tool.id_column)} | header.positions({"symbol": "genename"})
    family = family_of(names_below(header, ids["name"]), contents.genes)
    if family is None and tool.kind in (Kind.MRNA, Kind.GENE_COPY_NUMBER):
        family = GENES
    contents.format = f"{tool.name} table"
    read_matrix(contents, Plan(header, ids, _samples(header, values), values, family, tool.kind, unit))


def _samples(header: Header, columns: list[int]) -> list[str | None]:
    above = [split(text, header.separator) for number, text in header.head.lines if number < header.line]
    if above and key(above[-1][0]) == "hybridizationref" and len(above[-1]) > max(columns):
        return [above[-1][column] for column in columns]
    if len(columns) > 1:
        raise header.head.file.error(f"has several columns named {header.names[columns[0]]}.", header.line)
    return [None]


def _is_transcript_table(header: Header) -> bool:
    has_gene = header.has("geneid gene genename symbol")
    return (
        has_gene and header.has(_TRANSCRIPT_TITLES) and len(header.names) <= 4 and not header.has("rawcount")
    )


def _transcript_header(contents: Contents) -> Header | None:
    if header := contents.head.header(_is_transcript_table):
        return header
    if contents.file.says("tx2gene|t2g") and contents.head.lines:  # Often written without a header.
        number, text = contents.head.lines[0]
        return Header(contents.head, number - 1, text + " ")
    return None


def recognise_transcripts(contents: Contents) -> bool:
    return _transcript_header(contents) is not None


def read_transcripts(contents: Contents) -> None:
    header = _transcript_header(contents)
    assert header
    at = {"transcript": 0, "gene": 1}
    at |= header.positions({"transcript": _TRANSCRIPT_TITLES, "gene": "geneid gene genename symbol"})
    rows = (row for _, row in rows_below(contents, header) if len(row) > max(at.values()))
    genes = {row[at["transcript"]]: row[at["gene"]] for row in rows}
    without_versions = {name.partition(".")[0]: gene for name, gene in genes.items()}
    contents.input_wide = Hint(transcripts=without_versions | genes)
