"""Gene panels: cBioPortal's panel files, plain lists of genes, and BED files."""

import re

import numpy as np
import pyarrow as pa

from primarysite.formats.axis import GENES, family_of, gene_notes
from primarysite.formats.cbioportal import fields_of
from primarysite.formats.contents import Contents
from primarysite.formats.header import is_blank, is_comment, key, separator_of, split
from primarysite.genome.builds import chromosome_named

_BED = re.compile(r"(\S+)[\t ]+(\d{1,10})[\t ]+(\d{1,10})(?:[\t ]+(\S+).*)?\s*")
_TITLES = ("gene", "genes", "symbol", "genesymbol", "hugosymbol", "genename")


def recognise(contents: Contents) -> bool:
    return "gene_list" in fields_of(contents.head.lines)


def read(contents: Contents) -> None:
    fields = fields_of(contents.file.lines())
    _add(
        contents, fields.get("stable_id") or contents.file.stem, re.findall(r"[^\s,;]+", fields["gene_list"])
    )


def _rows(contents: Contents) -> list[tuple[int, str]]:
    lines = contents.file.lines()
    return [
        (n, text)
        for n, text in lines
        if not (is_blank(text) or is_comment(text) or re.match("track|browser", text))
    ]


def _listed(texts: list[str]) -> list[str]:
    rows = [split(text, separator_of(text)) for text in texts]
    if (
        rows
        and (column := next((n for n, title in enumerate(rows[0]) if key(title) in _TITLES), None))
        is not None
    ):
        return [row[column] for row in rows[1:] if len(row) > column and row[column]]
    return [name for row in rows for name in row if name]


def recognise_list(contents: Contents) -> bool:
    names = _listed([text[:10_000] for _, text in contents.head.lines])
    return family_of(names[:200], contents.genes) == GENES


def read_list(contents: Contents) -> None:
    _add(contents, contents.file.stem, _listed([text for _, text in _rows(contents)]))


def recognise_bed(contents: Contents) -> bool:
    return any((m := _BED.fullmatch(text)) and chromosome_named(m[1]) for _, text in contents.head.lines[:3])


def read_bed(contents: Contents) -> None:
    """The genes that its fourth column names, else the coding genes that its regions touch."""
    regions = []
    for line, text in _rows(contents):
        if match := _BED.fullmatch(text):
            regions.append((chromosome_named(match[1]), int(match[2]) + 1, int(match[3]), match[4] or ""))
        elif regions:
            contents.problem(line, "is not a chromosome, a start and an end.")
    named = [
        contents.genes.resolve(re.split(r"[_:;,|(]", name)[0], chrom=chrom) for chrom, _, _, name in regions
    ]
    if 2 * sum(map(bool, named)) > len(regions):
        contents.tally("Skipped regions that name no gene", named.count(None))
        _add(contents, contents.file.stem, [name for name in named if name])
        return
    genes, touched = contents.genes.coding_positions(contents.build()), set[str]()
    for chrom, start, end, _ in regions:
        overlaps = (genes["chrom"] == chrom) & (genes["start"] <= end) & (genes["end"] >= start)
        touched.update(genes["symbol"][np.flatnonzero(overlaps)])
    _add(contents, contents.file.stem, sorted(touched))


def _add(contents: Contents, name: str, written: list[str]) -> None:
    if not written:
        raise contents.file.error("names no gene.")
    symbols = contents.genes.resolve_panel(written)
    for what, names in gene_notes(pa.array(written, pa.string()), pa.array(symbols, pa.string())).items():
        contents.name(what, names)
    contents.panels[name.upper()] = frozenset(
        symbol or gene for symbol, gene in zip(symbols, written, strict=True)
    )
