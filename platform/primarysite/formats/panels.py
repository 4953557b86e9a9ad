"""Gene panels: cBioPortal's panel files, plain lists of genes, and BED files."""

import re
from itertools import dropwhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from primarysite.formats.cbioportal import fields_of
from primarysite.formats.cells import Cells, map_distinct, trimmed
from primarysite.formats.contents import Contents
from primarysite.formats.feature_names import GENES, NOT_A_FEATURE, family_of, gene_notes
from primarysite.formats.header import Header, is_blank, is_comment, key, separator_of, split
from primarysite.formats.loci import chromosomes_of
from primarysite.formats.matrix_columns import names_below
from primarysite.formats.rows import rows_below
from primarysite.genome.builds import chromosome_named

_BED = {"chrom": "the chromosome", "start": "the start", "end": "the end", "name": "the name"}
_TITLES = "hugosymbol genesymbol symbol gene genes genename"


def recognise(contents: Contents) -> bool:
    return "gene_list" in fields_of(contents.head.lines)


def read(contents: Contents) -> None:
    fields = fields_of(contents.file.lines())
    _add(
        contents, fields.get("stable_id") or contents.file.stem, re.findall(r"[^\s,;]+", fields["gene_list"])
    )


def _lines(contents: Contents) -> list[tuple[int, str]]:
    return [(line, text) for line, text in contents.file.lines() if not (is_blank(text) or is_comment(text))]


def _cells(text: str) -> list[str]:
    return split(text, separator_of(text))


def _is_table_header(header: Header) -> bool:
    """Not a title, such as "Our genes"."""
    is_table = header.separator != " " or (header.is_as_wide_as_rows and len(header.names) > 1)
    return header.has(_TITLES) and is_table and key(header.text) not in _TITLES.split()


def _listed(contents: Contents, lines: list[tuple[int, str]]) -> list[str]:
    """Every word below the titles."""
    rows = [[cell for cell in _cells(text) if cell] for _, text in lines]

    def is_title(row: list[str]) -> bool:
        genes = contents.genes
        return (
            " " in " ".join(row) and not any(map(genes.is_current, row)) and not all(map(genes.resolve, row))
        )

    headers = [n for n, row in enumerate(rows[:12]) if key("".join(row)) in _TITLES.split()]
    return [
        name for row in (rows[headers[0] + 1 :] if headers else dropwhile(is_title, rows)) for name in row
    ]


def recognise_list(contents: Contents) -> bool:
    if header := contents.head.header(_is_table_header):
        names = names_below(header, header.positions({"gene": _TITLES})["gene"])
    else:
        names = _listed(contents, contents.head.lines)
    return family_of(names[:200], contents.genes) == GENES


def read_list(contents: Contents) -> None:
    if header := contents.head.header(_is_table_header):
        column = header.positions({"gene": _TITLES})["gene"]
        names = [row[column] for _, row in rows_below(contents, header) if any(row[column : column + 1])]
    else:
        names = _listed(contents, _lines(contents))
    _add(contents, contents.file.stem, [name for name in names if not re.search(NOT_A_FEATURE, name)])


def _marks_of_a_region(text: str) -> int:
    """How many of its first three cells are what a region has."""
    chrom, *edges = _cells(text)[:3] or [""]
    return bool(chromosome_named(chrom)) + sum(
        bool(re.fullmatch(r"\d[\d\s,.e+]*", own, re.I)) for own in edges
    )


def recognise_bed(contents: Contents) -> bool:
    header = contents.head.header(_is_table_header)
    if header and not re.search("start|beg", header.text, re.IGNORECASE):
        return False  # A numbered list of genes.
    return any(_marks_of_a_region(text) == 3 for _, text in contents.head.lines[:12])


def read_bed(contents: Contents) -> None:
    """The genes that its fourth column names, else the coding genes that its regions touch."""
    lines = [own for own in _lines(contents) if not own[1].startswith(("track", "browser"))]
    numbers, texts = zip(*dropwhile(lambda own: _marks_of_a_region(own[1]) < 2, lines), strict=True)
    columns = zip(*([*_cells(text), "", "", "", ""][:4] for text in texts), strict=True)
    found = {name: trimmed(pa.array(own, pa.string())) for name, own in zip(_BED, columns, strict=True)}
    cells = Cells(contents, found, _BED, np.array(numbers))
    chrom = chromosomes_of(cells)
    cells.require("start", "end")
    regions = pa.table({"chrom": chrom, "start": cells.integers("start"), "end": cells.integers("end")})

    def gene(name: str, chrom: str) -> str | None:
        return contents.genes.resolve(re.split(r"[_:;,|(]", name)[0], chrom=chrom)

    named = map_distinct(gene, cells["name"], chrom).filter(cells.kept)
    if contents.problems:
        return
    if 2 * named.null_count < len(named):
        contents.tally("Skipped regions that name no gene", named.null_count)
        _add(contents, contents.file.stem, named.drop_null().unique().to_pylist())
    else:
        _add(contents, contents.file.stem, _touched(contents, regions.filter(cells.kept)))


def _touched(contents: Contents, regions: pa.Table) -> list[str]:
    genes = contents.genes.coding_positions(contents.build())
    touched = []
    for chrom in regions["chrom"].unique().to_pylist():
        own = regions.filter(pc.field("chrom") == chrom).sort_by("start")
        # How far the regions reach that begin before each gene's end. Their starts are 0-based.
        reach = np.maximum.accumulate(np.append(0, own["end"]))[np.searchsorted(own["start"], genes["end"])]
        touched += genes["symbol"][(genes["chrom"] == chrom) & (reach >= genes["start"])].tolist()
    return touched


def _add(contents: Contents, name: str, written: list[str]) -> None:
    if not written:
        raise contents.file.error("names no gene.")
    symbols = contents.genes.resolve_panel(written)
    for what, names in gene_notes(pa.array(written, pa.string()), pa.array(symbols, pa.string())).items():
        contents.name(what, names)
    contents.panels[name.upper()] = frozenset(
        symbol or gene for symbol, gene in zip(symbols, written, strict=True)
    )
