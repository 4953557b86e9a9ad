"""GEO series matrices: the samples' characteristics, then perhaps a table of values."""

import re
from collections import Counter, defaultdict
from contextlib import suppress

from primarysite.formats import sheet_values
from primarysite.formats.contents import Contents, Hint, NotReadError
from primarysite.formats.header import MISSING, Head, split
from primarysite.formats.matrix import read_matrix
from primarysite.formats.matrix_plans import find_plan
from primarysite.genome.facts import Stated
from primarysite.wording import quoted

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_FIELDS = {"title": "title", "source_name_ch1": "source_name", "platform_id": "platform_id"}
_FACTS = {"sex": "sex", "gender": "sex", "age": "age", "age_years": "age", "age_yrs": "age", "age_y": "age"}
# Submitters' words are no labels, and no two series mean the same by "patient 1".
_RESERVED = {
    "cancer_type",
    "sample_type",
    "patient_id",
    "panel",
    "sex",
    "age",
    "survival_days",
    "survival_event",
}


def recognise(contents: Contents) -> bool:
    return any(text.lstrip('"').startswith("!Series_") for _, text in contents.head.comments[:5])


def read(contents: Contents) -> None:
    fields: dict[str, list[list[str]]] = defaultdict(list)
    line = 0
    for line, text in contents.file.lines():  # noqa: B007
        separator = next(iter(re.findall(r"[\t,;]", text[:100])), "\t")
        name, *cells = split(text, separator) or [""]
        if name.lower() == _BEGIN:
            break
        if name.lower().startswith("!sample_"):
            fields[name.lower().removeprefix("!sample_")].append(cells)
    else:
        raise contents.file.error(f"ends without {_BEGIN}, so it is truncated.", line)
    if not fields["geo_accession"]:
        raise contents.file.error("has no line !Sample_geo_accession.")
    ids = [name for name in fields["geo_accession"][0] if name]
    columns = {
        name: list(zip(*(row + [""] * len(ids) for row in rows), strict=False))
        for name, rows in fields.items()
    }
    for position, sample in enumerate(ids):
        contents.samples[sample] = _facts({name: own[position] for name, own in columns.items() if own})
    # Supplementary tables title their columns as the submitter did.
    titles = [
        (title, sample)
        for name in ("title", "description")
        for row in fields[name]
        for title, sample in zip(row, ids, strict=False)
    ]
    uses = Counter(title for title, _ in set(titles))
    contents.input_wide = Hint(aliases={title: sample for title, sample in titles if uses[title] == 1})
    contents.hint.platform = next((row[0] for row in fields["platform_id"] if row), None)
    _read_table(contents)


def _facts(fields: dict[str, tuple[str, ...]]) -> Stated:
    stated: Stated = {
        ours: fields[theirs][0] for theirs, ours in _FIELDS.items() if fields.get(theirs, [""])[0]
    }
    # These rows are not aligned across samples: each cell says what it is.
    for cell in fields.get("characteristics_ch1", ()):
        title, has_title, value = (part.strip() for part in cell.partition(":"))
        name, value = (sheet_values.attribute_name(title), value) if has_title else ("characteristic", title)
        if value in MISSING:
            continue
        if name in _FACTS:
            with suppress(ValueError):
                if (parsed := sheet_values.parsed(_FACTS[name], value)) is not None:
                    stated[_FACTS[name]] = parsed
                    continue
        name = f"reported_{name}" if name in _RESERVED else name
        stated[name] = f"{stated[name]}; {value}" if name in stated else value
    return stated


def _read_table(contents: Contents) -> None:
    head: Head = contents.head
    if len(head.lines) < 2:
        if not any(text.lstrip('"').startswith(_END) for _, text in head.comments):
            raise contents.file.error(f"ends without {_END}, so it is truncated.", head.comments[-1][0])
        contents.name("It has samples but no values, which are in", ["the series' supplementary files"])
        return
    contents.precedence = 1
    plan = find_plan(contents, is_expected=True)
    try:
        if plan is None:
            raise NotReadError(f"its table starts with {quoted(head.lines[0][1])}")
        plan.end_mark = _END.encode()
        read_matrix(contents, plan)
    except NotReadError as reason:
        contents.name("Its samples were read but not its values, as", [str(reason)])
