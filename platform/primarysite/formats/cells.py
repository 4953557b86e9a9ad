"""A block of a table with named columns, and the checks that name the line at fault."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from primarysite.formats import numbers
from primarysite.formats.contents import Contents
from primarysite.formats.delimited import Block, blocks_below
from primarysite.formats.header import MISSING, Columns, Header
from primarysite.parallel import ordered_map
from primarysite.wording import quoted

Mask = NDArray[np.bool_]


def mask(condition: pa.Array | Mask) -> Mask:
    """Null is false."""
    return condition if isinstance(condition, np.ndarray) else np.asarray(condition.fill_null(False))


def map_distinct(function: Callable[..., str | None], *columns: pa.Array) -> pa.Array:
    """Apply a Python function once for each distinct row. One column's nulls stay null."""
    if len(columns) == 1:
        encoded = columns[0].dictionary_encode()
        results = [function(value) for value in encoded.dictionary.to_pylist()]
    else:
        encoded = pc.binary_join_element_wise(*columns, "\n", null_handling="replace").dictionary_encode()
        rows = (row.split("\n") for row in encoded.dictionary.to_pylist())
        results = [function(*row) for row in rows]
    return pa.array(results, pa.string()).take(encoded.indices)


def trimmed(text: pa.Array) -> pa.Array:
    text = pc.utf8_trim(text, " \t\xa0")
    return pc.if_else(pc.is_in(text, pa.array(list(MISSING))), None, text)


class Cells:
    """A row that is rejected or skipped is left out of later checks, so each is reported once."""

    def __init__(
        self,
        contents: Contents,
        columns: Mapping[str, pa.Array],
        titles: Mapping[str, str],
        lines: NDArray[np.int64],
    ) -> None:
        self.contents = contents
        self.columns = dict(columns)
        self.lines = lines
        self._titles = titles
        self.kept: Mask = ~mask(reduce(pc.and_, (column.is_null() for column in columns.values())))
        # Files joined end to end repeat their header.
        self.kept &= ~mask(pc.equal(self["chrom"], titles.get("chrom", "")))
        if not self.kept.all():
            self.columns = {name: pc.if_else(self.kept, column, None) for name, column in columns.items()}

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> pa.Array:
        return self.columns[name] if name in self else pa.nulls(len(self.lines), pa.string())

    def integers(self, name: str) -> pa.Array:
        return self.parsed(name, numbers.integers(self[name]), "a whole number")

    def decimals(self, name: str) -> pa.Array:
        values = numbers.decimals(self[name])
        return self.parsed(name, pc.if_else(pc.is_finite(values), values, None), "a finite number")

    def parsed(self, name: str, values: pa.Array, expected: str) -> pa.Array:
        """Reject the cells that gave no value."""
        if values.null_count > self[name].null_count:
            self.reject_cells(name, pc.and_(values.is_null(), self[name].is_valid()), f"is not {expected}")
        return values

    def require(self, *names: str) -> None:
        for name in names:
            if self[name].null_count:
                cause = f"{self._titles.get(name, name)} is empty."
                self.reject(self[name].is_null(), lambda _, cause=cause: cause)  # type: ignore[misc]

    def reject_cells(self, name: str, condition: pa.Array | Mask, fault: str) -> None:
        title = self._titles.get(name, name)
        self.reject(condition, lambda row: f"{title} {quoted(self[name][row])} {fault}.")

    def reject(self, condition: pa.Array | Mask, cause: Callable[[int], str]) -> None:
        rows = self._leave_out(condition)
        self.contents.reject(self.lines[rows], lambda nth: cause(int(rows[nth])))

    def skip(self, condition: pa.Array | Mask, what: str) -> None:
        self.contents.tally(f"Skipped {what}", len(self._leave_out(condition)))

    def _leave_out(self, condition: pa.Array | Mask) -> NDArray[np.intp]:
        rows = np.flatnonzero(mask(condition) & self.kept)
        self.kept[rows] = False
        return rows


def read_cells(
    contents: Contents,
    header: Header,
    columns: Columns,
    handle: Callable[[Cells], Any],
    end_mark: bytes | None = None,
) -> None:
    """Call `handle` on each block of the table, from several threads."""
    positions = header.positions(columns)
    titles = {name: header.names[position] for name, position in positions.items()}

    def read(block: Block) -> None:
        table, lines = block.parse(dict.fromkeys(positions.values(), pa.string()), contents.problem)
        found = {name: table[str(position)].combine_chunks() for name, position in positions.items()}
        if b" " in block.data or not block.data.isascii():
            found = {name: trimmed(column) for name, column in found.items()}
        handle(Cells(contents, found, titles, lines))

    for _ in ordered_map(read, blocks_below(header, end_mark)):
        contents.check_patience()
