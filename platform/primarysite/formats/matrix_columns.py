"""Telling a matrix's columns of names, of annotation and of values apart, from its first rows."""

import re
from collections.abc import Collection

from primarysite.formats.feature_names import GENES, family_of
from primarysite.formats.header import MISSING, Header, key, split
from primarysite.genome.genes import Genes

ENTREZ_TITLES = ("entrezgeneid", "entrezid", "entrez", "locusid")
SYMBOL_TITLES = ("hugosymbol", "genesymbol", "genename", "symbol", "externalgenename")
ANNOTATION_TITLES = frozenset(
    [
        *ENTREZ_TITLES,
        *SYMBOL_TITLES,
        *"geneid cytoband name description transcriptid probeid index chr chrom chromosome start end strand "  # noqa: SIM905
        "length genelength effectivelength width genestart geneend startposition endposition "
        "mapinfo position "
        "genomiccoordinate genetype genebiotype biotype gc gccontent basemean log2foldchange lfcse "
        "stat pvalue padj logfc logcpm aveexpr fdr adjpval total sum mean average".split(),
    ]
)
EDGE = 15
"""Words stand among the numbers only this near a table's edges."""
LONG_TABLE = "it has a row for each feature and sample; pivot it to a column for each sample"

_IN_TITLES = re.compile(r"(?i)gene|id|name|symbol|probe|feature|ensembl|entrez|column|[ (]|^(0|[xv.]+\d+)$")
_NUMBER = re.compile(r"[<>]?[-+\N{MINUS SIGN}]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_word(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def is_feature(name: str, genes: Genes) -> bool:
    """Aliases do not count: S1 and T2 are some."""
    family = family_of([name], genes)
    return family is not None and (family != GENES or genes.is_current(re.split(r"[| ]", name)[0]))


def is_row_of_values(header: Header, column: int, genes: Genes) -> bool:
    """Whether the would-be header is a feature, named in `column`, and its values."""
    name, others = header.names[column], header.names[:column] + header.names[column + 1 :]
    if is_feature(name, genes):
        return not is_word(others[-1] if column < len(others) else others[0])
    # Sorted tables begin with names that we may not know, such as 5S_rRNA. Samples may be numbered too.
    is_like_a_feature = re.search(r"\d", name) and not _IN_TITLES.search(name)
    return bool(is_like_a_feature) and all(map(is_number, filter(None, others))) and header.is_as_wide_as_rows


def _cells(header: Header, column: int) -> list[str]:
    return [row[column] for row in header.rows if column < len(row) and row[column] not in MISSING]


def _edges(header: Header) -> list[int]:
    columns = range(len(header.names))
    return sorted({*columns[:EDGE], *columns[-EDGE:]})


def names_below(header: Header, column: int) -> list[str]:
    """From all of the head, where `header.rows` may be only a few."""
    below = (text[:1000] if column < EDGE else text for line, text in header.head.lines if line > header.line)
    rows = (split(text, header.separator) for text in below)
    return [row[column] for row in rows if len(row) > column and row[column] not in MISSING]


def name_column(header: Header, genes: Genes) -> int | None:
    """The first column, unless that holds row numbers or values."""
    cells = _cells(header, 0)
    if not cells or any(map(is_word, cells)):
        return 0
    words = [column for column in _edges(header) if any(map(is_word, _cells(header, column)))]
    if features := [column for column in words if family_of(names_below(header, column), genes)]:
        return features[0]
    if not all(map(str.isdecimal, cells)) or is_feature(header.names[0], genes):
        return words[0] if words else None
    # pandas and R write row numbers under an empty title.
    second = key(header.names[1])
    is_titled_as_ids = second in (*ENTREZ_TITLES, "gene", "geneid", "id") or second.startswith("sample")
    return int(not header.names[0] and (is_titled_as_ids or (words[:1] == [1] and cells[0] in ("0", "1"))))


def value_columns(header: Header, names: int, annotations: Collection[str]) -> list[int]:
    others = {names}
    for column in _edges(header):
        cells = _cells(header, column)
        if key(header.names[column]) in annotations or (cells and all(map(is_word, cells))):
            others.add(column)
    return [column for column, title in enumerate(header.names) if title and column not in others]
