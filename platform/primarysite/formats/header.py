"""Finding a table's header among the comments and titles above it."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

from primarysite.formats.files import LONGEST_LINE, InputFile
from primarysite.wording import quoted

Columns = Mapping[str, str]
"""Our name for each column, and the keys that producers write for it, best first and space-separated."""

MISSING = frozenset(["", *". NA N/A n/a na Na NaN nan NAN NULL null Null None #N/A <NA>".split()])  # noqa: SIM905
_MOST_TITLES = 12
_MOST_COMMENTS = 20_000
_NOT_IN_KEYS = re.compile(r"[\W_]+")

csv.field_size_limit(LONGEST_LINE)


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """`Start_Position`, `start position` and `Start.Position` are one column."""
    return _NOT_IN_KEYS.sub("", name.lower())


def separator_of(line: str) -> str:
    """A space stands for any run of spaces."""
    if "\t" in line:
        return "\t"
    unquoted = re.sub(r'"[^"]*"', "", line)
    most_used = max(",;|", key=unquoted.count)
    return most_used if most_used in unquoted else " "


def split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        cells = line.split(None if separator == " " else separator)
    else:
        text = line.strip() if separator == " " else line
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def is_comment(line: str) -> bool:
    return line.lstrip('" ').startswith(("#", "!"))


def is_blank(line: str) -> bool:
    return not line.strip(' \t,;|"\xa0')


@dataclass(frozen=True)
class Header:
    head: "Head"
    line: int
    text: str

    @cached_property
    def separator(self) -> str:
        return separator_of(self.text[:20_000])

    @cached_property
    def names(self) -> list[str]:
        """One for each cell of a row. R leaves the column of row names without a name."""
        names = split(self.text, self.separator)
        widths = {len(row) for row in self.rows}
        if widths == {len(names) + 1}:
            return ["", *names] if any(row[-1] for row in self.rows) else [*names, ""]
        while widths and len(names) > max(widths) and not names[-1]:
            names.pop()
        return names

    @cached_property
    def keys(self) -> list[str]:
        return [key(name) for name in self.names]

    @cached_property
    def rows(self) -> list[list[str]]:
        """The first few."""
        below = [text for number, text in self.head.lines if number > self.line]
        return [split(text, self.separator) for text in below[: 3 if len(self.text) > 10_000 else None]]

    @property
    def is_as_wide_as_rows(self) -> bool:
        return any(len(row) == len(self.names) for row in self.rows[:3])

    def has(self, spellings: str) -> bool:
        return not self._written_keys.isdisjoint(spellings.split())

    @cached_property
    def _written_keys(self) -> frozenset[str]:
        return frozenset(map(key, split(self.text[:20_000], self.separator)))  # A matrix may be very wide.

    def positions(self, columns: Columns) -> dict[str, int]:
        """Where those of `columns` stand that the table has."""
        found = {}
        for name, spellings in columns.items():
            written = next((spelling for spelling in spellings.split() if spelling in self.keys), None)
            if written is None:
                continue
            found[name] = self.keys.index(written)
            if self.keys.count(written) > 1:
                twice = quoted(self.names[found[name]])
                raise self.head.file.error(f"has two columns named {twice}. Remove one.", self.line)
        return found

    def require(self, columns: Columns, needed: Mapping[str, str]) -> None:
        """`needed` gives the usual spelling of each column that the table must have."""
        if lacking := [usual for name, usual in needed.items() if not self.has(columns[name])]:
            raise self.head.file.error(f"the header has no column {' or '.join(lacking)}.", self.line)


class Head:
    """The start of a text file, from which its format is recognised."""

    def __init__(self, file: InputFile) -> None:
        self.file = file
        self.comments: list[tuple[int, str]] = []
        self.lines: list[tuple[int, str]] = []
        size = 0
        for number, text in islice(file.lines(), _MOST_COMMENTS):
            if not is_blank(text):
                (self.comments if is_comment(text) else self.lines).append((number, text))
            size += len(text)
            if len(self.lines) >= 3 * _MOST_TITLES or (size > 2**22 and len(self.lines) > 3):
                break

    @cached_property
    def _headers(self) -> list[Header]:
        first = self.lines[0][0] if self.lines else _MOST_COMMENTS
        # Some producers write the header as the last comment.
        commented = [line for line in self.comments if line[0] < first][-1:]
        return [Header(self, number, text) for number, text in self.lines[:_MOST_TITLES] + commented]

    def headers(self) -> Iterator[Header]:
        """The lines that could be the header."""
        return iter(self._headers)

    def likely_headers(self) -> Iterator[Header]:
        """For tables that no column's name gives away. Only a comment or a title can precede the header."""
        commented = [own for own in self._headers[-1:] if is_comment(own.text) and own.is_as_wide_as_rows]
        for header in self._headers:
            if len(header.names) > 1:
                yield header
            if header.is_as_wide_as_rows and sum(map(bool, header.names)) > max(1, len(header.names) / 2):
                break
        yield from commented

    def header(self, fits: Callable[[Header], bool]) -> Header | None:
        return next(filter(fits, self._headers), None)

    def comment(self, name: str) -> str | None:
        """The value of `#name: value`, `#name value` or `##name=value`."""
        pattern = re.compile(rf'[" ]*#+\s*{re.escape(name)}[:=\s]+(.*)', re.IGNORECASE)
        matches = (pattern.fullmatch(text) for _, text in self.comments)
        return next((match[1].strip(' \t,;"') for match in matches if match), None)
