"""Any table of features by samples, in either orientation."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from primarysite.formats import sheet
from primarysite.formats.array_columns import array_plan
from primarysite.formats.contents import Contents, NotReadError
from primarysite.formats.feature_names import GENES, NOT_A_FEATURE, family_of
from primarysite.formats.header import MISSING, Header, is_comment, key
from primarysite.formats.matrix import read_matrix
from primarysite.formats.matrix_columns import (
    ANNOTATION_TITLES,
    EDGE,
    ENTREZ_TITLES,
    LONG_TABLE,
    SYMBOL_TITLES,
    is_feature,
    is_number,
    is_row_of_values,
    is_word,
    name_column,
    names_below,
    value_columns,
)
from primarysite.formats.matrix_values import Plan
from primarysite.genome.barcodes import is_global
from primarysite.measurements import Kind
from primarysite.units import unit_in_file_name
from primarysite.wording import quoted

_SHEET_TITLES = frozenset(" ".join(sheet.COLUMNS.values()).split())
# A sample sheet may have a few columns named after genes.
_FEWEST_FEATURES_IN_A_SHEET = 50


def _without_header(contents: Contents, header: Header) -> Plan | None:
    """The GDC's betas, HTSeq's counts and STAR's: one sample, named by its file."""
    name, *cells = header.names
    while len(cells) > 1 and not cells[-1] and not any(any(row[len(cells) :]) for row in header.rows):
        cells.pop()
    words = [column for column, cell in enumerate(cells, 1) if is_word(cell)]
    if len(cells) - len(words) != (3 if name == "N_unmapped" else 1) or words not in ([], [1]):
        return None
    above = Header(header.head, header.line - 1, header.text)
    if len(above.names) != len(header.names):
        return None  # Its line is shorter than the rows below.
    family = family_of(names_below(above, 0), contents.genes)
    if words:
        is_row = is_feature(name, contents.genes)
    else:
        is_row = bool(
            family_of([name], contents.genes) or (family and is_row_of_values(header, 0, contents.genes))
        )
    if not (is_row or re.search(NOT_A_FEATURE, name)):
        return None
    if any(is_comment(own.text) and own.is_as_wide_as_rows for own in contents.head.headers()):
        return None
    ids = {"name": 0, "symbol": 1} if words else {"name": 0}
    plan = Plan(above, ids, [None], [len(ids)], family)
    if name == "N_unmapped" or (
        contents.file.says("htseq") and not unit_in_file_name(contents.file.plain_name)
    ):
        plan.kind, plan.unit = Kind.MRNA, "counts"
    return plan


def _samples_in_rows(contents: Contents, header: Header, first: int, is_expected: bool) -> Plan | None:
    values = value_columns(header, first, _SHEET_TITLES)
    fewest = _FEWEST_FEATURES_IN_A_SHEET if sheet.is_surely_header(header) and not is_expected else 2
    if len(values) < fewest:
        return None
    titles = [header.names[column] for column in values[:: max(1, len(values) // 200)]]
    rows = names_below(header, first)

    def share(names: Sequence[str]) -> float:
        return sum(is_feature(name, contents.genes) for name in names) / max(1, len(names))

    are_samples = key(header.names[first]).startswith("sample") or any(map(is_global, rows))
    family = family_of(
        titles, contents.genes, numbers_are_genes=are_samples and not family_of(rows, contents.genes)
    )
    # Samples are often called C1, C2 and so on, and so are some genes. The surer axis has the features.
    is_surer = all(map(str.isdecimal, titles)) or share(titles) > max(share(rows), 0.49)
    return (
        Plan(header, {"name": first}, [], values, family, is_transposed=True) if family and is_surer else None
    )


def _features_in_rows(contents: Contents, header: Header, first: int, is_expected: bool) -> Plan | None:
    title, names = key(header.names[first]), names_below(header, first)
    if sheet.is_surely_header(header) or title in ("sampleid", "patientid") or any(map(is_global, names)):
        return None
    if is_row_of_values(header, first, contents.genes):
        return None  # A row of values, under no header or a commented one.
    if abs(len(header.rows[0]) - len(header.names)) > 1 and not header.is_as_wide_as_rows:
        return None
    family = family_of(names, contents.genes, numbers_are_genes=title in (*ENTREZ_TITLES, "geneid", "gene"))
    if plan := array_plan(header, first, family):
        return plan
    values = value_columns(header, first, ANNOTATION_TITLES)
    if not values or not (family or is_expected) or 2 * len(values) < len(header.names) - EDGE:
        return None
    if all(column < len(header.rows[0]) and is_word(header.rows[0][column]) for column in values[:EDGE]):
        return None  # The header is the next line.
    keys = [key(name) for name in header.names[:EDGE]]
    ids = {"name": first}
    for name, spellings in (("symbol", SYMBOL_TITLES), ("entrez", ENTREZ_TITLES)):
        if columns := [column for column, own in enumerate(keys) if own in spellings and column != first]:
            ids[name] = columns[0]
    plan = Plan(header, ids, [header.names[column] for column in values], values, family)
    if keys[0] == "geneid" and "length" in keys and "strand" in keys:
        plan.kind, plan.unit, plan.samples = Kind.MRNA, "counts", _without_paths(header, values)
    elif "cytoband" in keys and not contents.hint.unit and not contents.options.unit:
        # GISTIC writes its calls and its continuous values in one layout.
        is_whole = all(re.fullmatch(r"-?\d", cell) for cell in _first_values(plan))
        plan.kind, plan.unit = Kind.GENE_COPY_NUMBER, "gistic" if is_whole else "copy_change"
    return plan


def _first_values(plan: Plan) -> list[str]:
    cells = (row[column] for row in plan.header.rows for column in plan.values[:500] if column < len(row))
    return [cell for cell in cells if cell not in MISSING]


def _without_paths(header: Header, columns: Sequence[int]) -> list[str | None]:
    """featureCounts titles a column with its alignment file, which may be named only by its folder."""
    paths = [PurePosixPath(header.names[column]) for column in columns]
    stems = [re.sub(r"([._]?Aligned\..*|\.sorted)?\.[bs]am$", "", path.name) for path in paths]
    for names in (stems, [path.parent.name for path in paths]):
        if len(set(names)) == len(names) and all(names):
            return list(names)
    return [header.names[column] for column in columns]


def find_plan(contents: Contents, is_expected: bool = False) -> Plan | None:
    """`is_expected` accepts features that we do not know."""
    for header in contents.head.likely_headers():
        # A comment is the header only of rows that have none: cBioPortal puts comments above its own.
        if is_comment(header.text) and not any(
            is_feature(own, contents.genes) for own in names_below(header, 0)[:1]
        ):
            continue
        if plan := _without_header(contents, header):
            return plan
        if not header.rows or (first := name_column(header, contents.genes)) is None:
            continue
        if plan := (
            _samples_in_rows(contents, header, first, is_expected)
            or _features_in_rows(contents, header, first, is_expected)
        ):
            return plan
    return None


def _is_expected(contents: Contents) -> bool:
    options = contents.options
    said = contents.file.is_named and (options.kind or options.unit)
    return bool(said or unit_in_file_name(contents.file.plain_name) or contents.head.comment("Program"))


def recognise(contents: Contents) -> bool:
    if find_plan(contents, _is_expected(contents)):
        return True
    contents.near_miss = _why_no_matrix(contents)
    return False


def read(contents: Contents) -> None:
    plan = find_plan(contents, _is_expected(contents))
    assert plan
    _refuse_lookalikes(contents, plan)
    if plan.samples != [None]:
        _account_for_columns(contents, plan)
    read_matrix(contents, plan)


def _account_for_columns(contents: Contents, plan: Plan) -> None:
    names, used = plan.header.names, {*plan.ids.values(), *plan.values, *plan.unmethylated, *plan.detection}
    contents.name(
        "Columns not read", [name for column, name in enumerate(names) if name and column not in used]
    )
    for column in range(plan.ids["name"] + 1, len(names)):
        if not names[column] and any(is_number(row[column]) for row in plan.header.rows if column < len(row)):
            raise contents.file.error(f"has no title for column {column + 1}.", plan.header.line)


def _refuse_lookalikes(contents: Contents, plan: Plan) -> None:
    """Tables with the shape of a matrix and another meaning."""
    if plan.family == GENES and contents.file.says("(focal|broad)_data_by_genes"):
        raise NotReadError(
            "it holds only a part of each gene's change; GISTIC's all_data_by_genes has the whole"
        )
    others = {
        key(name) for column, name in enumerate(plan.header.names[:EDGE]) if column not in plan.ids.values()
    }
    has_sample_column = others.intersection(sheet.COLUMNS["sample_id"].split())
    if has_sample_column and not plan.is_transposed and plan.samples != [None] and len(plan.header.names) > 2:
        raise NotReadError(LONG_TABLE)
    if plan.family == Kind.METHYLATION and not (plan.detection or plan.unmethylated):
        values = [
            abs(float(cell)) for cell in _first_values(plan) if re.fullmatch(r"\d+\.?\d*(e-\d+)?", cell, re.I)
        ]
        is_tiny = any(0 < value < 1e-6 for value in values) and sum(v < 1e-4 for v in values) > max(
            20, 0.9 * len(values)
        )
        if is_tiny or (
            contents.file.says("detp|detection|pvals?|pvalues?") and not contents.file.says("betas?")
        ):
            raise NotReadError(
                "it holds detection p-values, which we read only beside their betas in one table"
            )


def _why_no_matrix(contents: Contents) -> str | None:
    header = next(contents.head.likely_headers(), None)
    if not (header and header.rows and re.search(r"\d", header.rows[-1][-1])):
        return None
    is_headerless = is_row_of_values(header, 0, contents.genes)
    if not family_of(names_below(header, 0), contents.genes, is_headerless and _is_expected(contents)):
        return None
    if is_headerless:
        return "it has no header to name its samples; add one, as htseq-count does with --with-header"
    line = next(number for number, _ in contents.head.lines if number > header.line)
    cell = header.rows[0][-1]
    return f"its line {line} has {quoted(cell)} where a matrix has a number" if is_word(cell) else None
