"""A table on a page."""

import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from primarysite.store import browse

Row = Mapping[str, Any]
SAMPLE_LINK = "/sample?dataset={dataset}&id={sample_id}"


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    style: str = "text"
    """A case of the macro `cell`."""
    link: str | None = None
    """With `{key}` for a row's values."""

    @property
    def is_number(self) -> bool:
        return self.style in ("number", "probability", "decimal", "p")

    def address(self, row: Row) -> str | None:
        values = {key: row[key] for _, key, _, _ in string.Formatter().parse(self.link or "") if key}
        if self.link is None or None in values.values():
            return None
        return self.link.format_map({key: quote(str(value), safe="@") for key, value in values.items()})


@dataclass
class Table:
    columns: Sequence[Column]
    source: browse.Rows | Sequence[Row]
    """Rows that are given are shown whole, and in their order."""
    filters: Mapping[str, Any] = field(default_factory=dict)
    per_page: int = 50

    @property
    def is_sortable(self) -> bool:
        return isinstance(self.source, browse.Rows)


@dataclass(frozen=True)
class Shown:
    """One page of a table."""

    name: str
    table: Table
    rows: Sequence[Row]
    sort: str | None = None
    page: int = 1
    has_more: bool = False


def side_by_side(rows: Sequence[Row], down: str, across: str) -> list[dict[str, Any]]:
    """A row for each value of `down`, with the `value` and interval of each value of `across`."""
    wide: dict[Any, dict[str, Any]] = {}
    for row in rows:
        own = {
            f"{row[across]}{end}": row[key]
            for key, end in (("value", ""), ("low", " low"), ("high", " high"))
        }
        wide.setdefault(row[down], {down: row[down]}).update(own)
    return list(wide.values())
