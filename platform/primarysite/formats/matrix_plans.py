"""Any table of features by samples, in either orientation."""

import re
from collections.abc import Sequence

from primarysite.formats import sheet
from primarysite.formats.array_columns import array_plan
from primarysite.formats.axis import GENES, NOT_A_FEATURE, family_of
from primarysite.formats.contents import Contents
from primarysite.formats.header import MISSING, Header, is_comment, key, split
from primarysite.formats.matrix import read_matrix
from primarysite.formats.matrix_values import Plan
from primarysite.measurements import Kind
from primarysite.units import unit_in_file_name

_NUMBER = re.compile(r"[<>]?[-+\N{MINUS SIGN}]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_ENTREZ = ("entrezgeneid", "entrezid", "entrez", "locusid")
_SYMBOL = ("hugosymbol", "genesymbol", "genename", "symbol", "externalgenename")
_ANNOTATIONS = frozenset(
    [
        *_ENTREZ,
        *_SYMBOL,
        *"geneid cytoband name description transcriptid probeid index chr chrom chromosome start end strand "  # noqa: SIM905
        "length genelength mapinfo position genomiccoordinate genetype genebiotype biotype".split(),
    ]
)
# Words stand among the numbers only at a table's edges.
_EDGE = 15


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _is_words(header: Header, column: int) -> bool:
    cells = [row[column] for row in header.rows if column < len(row) and row[column] not in MISSING]
    return bool(cells) and not any(map(is_number, cells))


def _edges(header: Header) -> list[int]:
    columns = range(len(header.names))
    return sorted({*columns[:_EDGE], *columns[-_EDGE:]})


def _value_columns(header: Header, name_column: int, skipped: frozenset[str]) -> list[int]:
    others = {
        column
        for column in _edges(header)
        if key(header.names[column]) in skipped or _is_words(header, column)
    }
    # A spreadsheet may add empty columns, and pandas and R number the rows under an empty title.
    return [
        column
        for column, name in enumerate(header.names)
        if name and column != name_column and column not in others
    ]


def _name_column(contents: Contents, header: Header) -> int | None:
    """The first column, unless that holds row numbers or values."""
    cells = [row[0] for row in header.rows if row and row[0] not in MISSING]
    if _is_words(header, 0) or not all(map(is_number, cells)):
        return 0
    words = [
        column
        for column in _edges(header)
        if any(_is_title(cell) for row in header.rows for cell in row[column : column + 1])
    ]
    are_whole = all(map(str.isdecimal, cells))
    is_numbering = (
        not header.names[0] and cells == [str(int(cells[0]) + n) for n in range(len(cells))]
        if cells and are_whole
        else False
    )
    if features := [column for column in words if family_of(names_below(header, column), contents.genes)]:
        return features[0]
    if (is_numbering and words[:1] == [1]) or not are_whole or _is_feature(contents, header.names[0]):
        return words[0] if words else None
    return 0


def names_below(header: Header, column: int) -> list[str]:
    """From all of the head, where `header.rows` may be only a few."""
    below = (
        text[:1000] if column < _EDGE else text for number, text in header.head.lines if number > header.line
    )
    rows = (split(text, header.separator) for text in below)
    return [row[column] for row in rows if len(row) > column and row[column] not in MISSING]


def _features_in_rows(contents: Contents, header: Header, is_expected: bool) -> Plan | None:
    if (first := _name_column(contents, header)) is None:
        return None
    title = key(header.names[first])
    if not header.rows or sheet.is_surely_header(header) or title in ("sampleid", "patientid"):
        return None
    numbers_are_genes = title in (*_ENTREZ, "geneid", "gene")
    family = family_of(names_below(header, first), contents.genes, numbers_are_genes)
    titles = [name for column, name in enumerate(header.names[: first + 4]) if column != first][-3:]
    if _is_feature(contents, header.names[first]) and all(is_number(own) or own in MISSING for own in titles):
        return None  # A row of values, under no header or a commented one.
    if (
        any(abs(len(row) - len(header.names)) > 1 for row in header.rows[:1])
        and not header.is_as_wide_as_rows
    ):
        return None
    if plan := array_plan(header, first, family):
        return plan
    values = _value_columns(header, first, _ANNOTATIONS)
    if not values or not (family or is_expected) or 2 * len(values) < len(header.names) - _EDGE:
        return None
    if all(column < len(header.rows[0]) and _is_title(header.rows[0][column]) for column in values[:_EDGE]):
        return None  # The header is the next line.
    keys = [key(name) for name in header.names[:_EDGE]]
    ids = {"name": first}
    for name, spellings in (("symbol", _SYMBOL), ("entrez", _ENTREZ)):
        if columns := [column for column, own in enumerate(keys) if own in spellings and column != first]:
            ids[name] = columns[0]
    plan = Plan(header, ids, [header.names[column] for column in values], values, family)
    if keys[0] == "geneid" and "length" in keys and "strand" in keys:
        plan.kind, plan.unit, plan.samples = Kind.MRNA, "counts", _without_paths(header, values)
    elif "cytoband" in keys and not contents.hint.unit and not contents.options.unit:
        # GISTIC writes its calls and its continuous values in one layout.
        is_whole = all(re.fullmatch(r"-?\d", row[c]) for row in header.rows for c in values if c < len(row))
        plan.kind, plan.unit = Kind.GENE_COPY_NUMBER, "gistic" if is_whole else "copy_change"
    return plan


def _is_feature(contents: Contents, name: str) -> bool:
    family = family_of([name], contents.genes)
    return family is not None and (family != GENES or contents.genes.is_current(name))


def _is_title(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def _without_paths(header: Header, columns: Sequence[int]) -> list[str | None]:
    """featureCounts titles a column with its alignment file."""
    titles = [header.names[column] for column in columns]
    stems = [
        re.sub(r"([._]?Aligned\..*|\.sorted)?\.[bs]am$", "", title.rpartition("/")[2]) for title in titles
    ]
    return list(stems if len(set(stems)) == len(stems) and all(stems) else titles)


def _samples_in_rows(contents: Contents, header: Header) -> Plan | None:
    if (first := _name_column(contents, header)) is None:
        return None
    values = _value_columns(header, first, frozenset(" ".join(sheet.COLUMNS.values()).split()))
    fewest = 50 if sheet.is_surely_header(header) else 2
    if not header.rows or len(values) < fewest:
        return None
    titles = [header.names[column] for column in values[:: max(1, len(values) // 200)]]
    family = family_of(titles, contents.genes)
    # Ids such as S1 and T2 are also genes' aliases, so the rows have the first say.
    if family is None or (family == GENES and sum(map(contents.genes.is_current, titles)) < len(titles) / 2):
        return None
    rows = family_of(names_below(header, first), contents.genes)
    if rows and (rows != GENES or (family == GENES and not key(header.names[first]).startswith("sample"))):
        return None
    return Plan(header, {"name": first}, [], values, family, is_transposed=True)


def _without_header(contents: Contents, header: Header) -> Plan | None:
    """The GDC's betas, HTSeq's counts and STAR's: one sample, named by its file."""
    name, *cells = header.names
    if not cells or not all(is_number(cell) or cell in MISSING for cell in cells):
        return None
    is_star = name == "N_unmapped" and len(cells) == 3
    if not is_star and (
        len(cells) > 1 or not (re.search(NOT_A_FEATURE, name) or family_of([name], contents.genes))
    ):
        return None
    if any(is_comment(own.text) and own.is_as_wide_as_rows for own in contents.head.headers()):
        return None
    above = Header(header.head, header.line - 1, header.text)
    plan = Plan(above, {"name": 0}, [None], [1], family_of(names_below(above, 0), contents.genes))
    if is_star or (contents.file.says("htseq") and not unit_in_file_name(contents.file.plain_name)):
        plan.kind, plan.unit = Kind.MRNA, "counts"
    return plan


def find_plan(contents: Contents, is_expected: bool = False) -> Plan | None:
    """`is_expected` accepts features that we do not know."""
    for header in contents.head.likely_headers():
        if plan := (
            _without_header(contents, header)
            or _samples_in_rows(contents, header)
            or _features_in_rows(contents, header, is_expected)
        ):
            return plan
    return None


def _is_expected(contents: Contents) -> bool:
    options = contents.options
    said = contents.file.is_named and (options.kind or options.unit)
    return bool(said or unit_in_file_name(contents.file.plain_name) or contents.head.comment("Program"))


def recognise(contents: Contents) -> bool:
    return find_plan(contents, _is_expected(contents)) is not None


def read(contents: Contents) -> None:
    plan = find_plan(contents, _is_expected(contents))
    assert plan
    names, used = plan.header.names, {*plan.ids.values(), *plan.values, *plan.unmethylated, *plan.detection}
    contents.name(
        "Columns not read", [name for column, name in enumerate(names) if name and column not in used]
    )
    untitled = [column for column, name in enumerate(names) if not name and column > plan.ids["name"]]
    if any(column < len(row) and row[column] for row in plan.header.rows for column in untitled):
        raise contents.file.error(f"has no title for column {untitled[0] + 1}.", plan.header.line)
    read_matrix(contents, plan)
