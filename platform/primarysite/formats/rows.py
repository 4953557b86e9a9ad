"""Small tables that people type, a row at a time."""

import csv
from collections.abc import Iterator

from primarysite.formats.contents import Contents
from primarysite.formats.delimited import ragged_cause
from primarysite.formats.header import Header, is_blank, is_comment, key


def rows_below(contents: Contents, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Cells may hold line breaks, and a typed row may stop after its last value."""
    text = [line for number, line in contents.file.lines() if number > header.line]
    separator = header.separator if key(header.text) != "sampleid" or header.separator != " " else "\t"
    lines = ((line.strip() if separator == " " else line) + "\n" for line in text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=False)
    done = 0
    for row in reader:
        first, done = done, reader.line_num
        line, raw = header.line + first + 1, "\n".join(text[first:done])
        cells = [cell.replace("\xa0", " ").strip() for cell in row]
        if is_blank(raw) or raw == header.text or (is_comment(raw) and not any(cells[1:])):
            continue
        swallows_a_row = any(
            later.count(separator) >= len(header.names) - 1 > 0 for later in text[first + 1 : done]
        )
        if (raw.count('"') % 2 and row[-1].endswith("\n")) or (
            swallows_a_row and _is_badly_quoted(raw, separator)
        ):
            contents.problem(line, "opens a quote that it does not close.")
        elif any(cells[len(header.names) :]) or (
            len(cells) < len(header.names) and done == len(text) and not contents.file.ends_a_line()
        ):
            contents.problem(line, ragged_cause(len(cells), len(header.names)))
        else:
            yield line, cells


def _is_badly_quoted(text: str, separator: str) -> bool:
    try:
        list(csv.reader(text.splitlines(keepends=True), delimiter=separator, strict=True))
    except csv.Error:
        return True
    return separator == "\t"  # No one types a tab into a cell.
