"""A matrix's cells as checked float32 blocks on disk."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from primarysite.formats import numbers, parquet
from primarysite.formats.cells import trimmed
from primarysite.formats.contents import Contents
from primarysite.formats.delimited import Block, blocks_below, ragged_cause
from primarysite.formats.header import MISSING, Header, is_blank, is_comment, split
from primarysite.formats.scale import Scale, Values, extremes
from primarysite.measurements import Kind
from primarysite.parallel import ordered_map
from primarysite.units import Unit
from primarysite.wording import quoted

DETECTION_P = 0.01
# Illumina's offset, which keeps dim probes away from 0 and 1.
_BETA_OFFSET = 100
_LONGEST_NAME = 1000
_AMBIGUOUS_COMMA = r"^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"
_DECIMAL_COMMA = re.compile(r"-?(0,\d+|\d+,(\d{1,2}|\d{4,})|\d{4,},\d+)([eE][-+]?\d+)?")

Place = Callable[[int, int], tuple[int, str]]
"""From a position in a block of values to its line and its column's title."""


@dataclass
class Plan:
    """Which column of the header is what. With `is_transposed`, `values` are features, not samples."""

    header: Header
    ids: dict[str, int]
    """`name`, and perhaps `symbol` and `entrez`."""
    samples: list[str | None]
    values: list[int]
    family: str | None
    kind: Kind | None = None
    unit: str | None = None
    unmethylated: list[int] = field(default_factory=list)
    """With these, `values` are methylated signals."""
    detection: list[int] = field(default_factory=list)
    is_transposed: bool = False
    end_mark: bytes | None = None


class Piece(NamedTuple):
    """A block of rows, on disk."""

    ids: pa.Table
    offset: int
    extremes: tuple[float, float]
    is_whole: bool
    negatives: int
    has_values: NDArray[np.bool_]


def _may_group_by_points(cells: list[str]) -> bool:
    """Fractional counts have other numbers of decimals too, or a decimal point in every value."""
    known = [cell for cell in cells if cell not in MISSING and cell != "0"]
    grouped = sum("." in cell for cell in known)
    return 2 < grouped < len(known) and all(re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})*", cell) for cell in known)


class ValueReader:
    def __init__(self, contents: Contents, plan: Plan, scale: Scale) -> None:
        self.contents, self.plan, self.scale = contents, plan, scale
        self.columns = [*plan.values, *plan.unmethylated, *plan.detection]
        self.number = (
            pa.float64() if scale.is_converted or len(self.columns) > len(plan.values) else pa.float32()
        )
        cells = [
            row[column]
            for row in plan.header.rows
            for column in plan.values[:50] + plan.unmethylated[:50]
            if column < len(row)
        ]
        is_small = scale.kind == Kind.METHYLATION and not plan.unmethylated
        self.has_decimal_commas = is_small or any(map(_DECIMAL_COMMA.fullmatch, cells))
        if (scale.unit == Unit("counts") or plan.unmethylated) and _may_group_by_points(cells):
            cause = "has numbers such as 1.234, which may have thousands separators. Save them without any."
            raise contents.file.error(cause, plan.header.line + 1)
        self._is_plain = True

    def by_feature(self) -> list[Piece]:
        file, header, mark = self.contents.file, self.plan.header, self.plan.end_mark
        last: list[Block] = []

        def blocks() -> Iterator[Block]:
            for block in blocks_below(header):
                self.contents.check_patience()
                last[:] = [block]
                yield block

        found = list(ordered_map(self._block, blocks()))
        if mark and not any(mark in block.data[-(2**20) :] for block in last):
            line = last[0].first_line + last[0].data.count(b"\n") if last else header.line
            raise file.error(f"ends without {mark.decode()}, so it is truncated.", line)
        return found

    def _block(self, block: Block) -> Piece:
        names = dict.fromkeys(self.plan.ids.values(), pa.string())
        ragged: list[tuple[int, str]] = []
        table = None
        if self._is_plain:
            try:
                table, lines = block.parse(
                    names | dict.fromkeys(self.columns, self.number), lambda *f: ragged.append(f)
                )
            except pa.ArrowInvalid:
                self._is_plain, ragged = False, []
        if table is None:
            table, lines = block.parse(
                names | dict.fromkeys(self.columns, pa.string()), lambda *f: ragged.append(f)
            )
        for line, cause in ragged:
            self.contents.problem(line, cause)
        return self._piece(table, lines, b" " in block.data or not block.data.isascii())

    def by_column(self) -> list[Piece]:
        """Of a Parquet file: a piece for each sample."""
        file, plan = self.contents.file, self.plan
        ids = pa.table(
            list(map(trimmed, parquet.columns(file, list(plan.ids.values()), pa.string()))), list(plan.ids)
        )
        self._check_names(ids["name"].combine_chunks(), 2 + np.arange(len(ids)))

        def finished(titled: tuple[int, pa.Array]) -> Piece:
            self.contents.check_patience()
            values = titled[1].to_numpy(zero_copy_only=False)[None]
            return self._finished(ids, values, lambda _, row: (row + 2, plan.header.names[titled[0]]))

        return list(
            ordered_map(
                finished, zip(plan.values, parquet.columns(file, plan.values, self.number), strict=True)
            )
        )

    def _piece(self, table: pa.Table, lines: NDArray[np.int64], may_be_padded: bool) -> Piece:
        """`table` has the plan's ids, then its numbers."""
        ids = [table[position].combine_chunks() for position in range(len(self.plan.ids))]
        ids = list(map(trimmed, ids)) if may_be_padded else ids
        cells = table.select(range(len(ids), table.num_columns))
        titles = self.plan.header.names

        def place(column: int, row: int) -> tuple[int, str]:
            return int(lines[row]), titles[self.columns[column]]

        if pa.types.is_string(cells.schema[0].type):
            text = pa.chunked_array(
                [chunk for column in cells.columns for chunk in column.chunks], pa.string()
            )
            values = self._parsed(text.combine_chunks(), (cells.num_columns, len(cells)), place)
        elif len(cells):
            values = (
                cells.combine_chunks()
                .to_batches()[0]
                .to_tensor(null_to_nan=True, row_major=False)
                .to_numpy()
                .T
            )
        else:
            values = np.empty((cells.num_columns, 0), np.float32)
        if ids[0].null_count:  # Blank lines.
            kept = ~(np.asarray(ids[0].is_null()) & np.isnan(values).all(axis=0))
            ids, values, lines = [column.filter(kept) for column in ids], values[:, kept], lines[kept]
        self._check_names(ids[0], lines)
        return self._finished(pa.table(ids, names=list(self.plan.ids)), self._combined(values), place)

    def by_sample(self) -> list[Piece]:
        header = self.plan.header
        lines = ((number, text) for number, text in self.contents.file.lines() if number > header.line)
        rows = (line for line in lines if not (is_blank(line[1]) or is_comment(line[1])))
        return [piece for piece in ordered_map(self._sample, rows) if piece]

    def _sample(self, numbered: tuple[int, str]) -> Piece | None:
        line, text = numbered
        header = self.plan.header
        self.contents.check_patience()
        if header.separator == " " or text.count('"') > 2:
            cells = pa.array(split(text, header.separator), pa.string())
        else:
            cells = pc.utf8_trim(pc.split_pattern(pa.array([text]), header.separator).flatten(), '"')
        if len(cells) != len(header.names):
            self.contents.problem(line, ragged_cause(len(cells), len(header.names)))
            return None

        def place(_: int, feature: int) -> tuple[int, str]:
            return line, header.names[self.columns[feature]]

        name = pc.utf8_trim(cells.take([self.plan.ids["name"]]), " ")
        if not name[0].as_py():
            self.contents.problem(line, "has no sample id.")
        self._check_names(name, np.array([line]))
        values = self._parsed(cells.take(self._positions), (1, len(self.columns)), place)
        return self._finished(pa.table({"name": name}), values, place)

    @cached_property
    def _positions(self) -> pa.Array:
        return pa.array(self.columns)

    def _check_names(self, names: pa.Array, lines: NDArray[np.int64]) -> None:
        if (pc.max(pc.binary_length(names)).as_py() or 0) > _LONGEST_NAME:
            too_long = np.flatnonzero(pc.greater(pc.binary_length(names), _LONGEST_NAME).fill_null(False))
            self.contents.reject(
                lines[too_long], lambda _: f"has a name of more than {_LONGEST_NAME} characters."
            )

    def _parsed(self, text: pa.Array, shape: tuple[int, int], place: Place) -> Values:
        text = trimmed(text)
        # Detection p-values are written <1E-16.
        plain = pc.utf8_ltrim(text, "<>") if self.plan.detection or self.contents.hint.kind else text
        parsed = numbers.decimals(plain)
        faults = {"is not a number": pc.and_(parsed.is_null(), text.is_valid())}
        if (
            not self.has_decimal_commas
            and (is_ambiguous := pc.match_substring_regex(text, _AMBIGUOUS_COMMA)).true_count
        ):
            fault = "could have a decimal comma or a thousands separator. Save the numbers without separators"
            faults = {fault: is_ambiguous.fill_null(False)}
        for fault, wrong in faults.items():
            self._reject(
                np.asarray(wrong).reshape(shape),
                lambda at: text[int(np.ravel_multi_index(at, shape))],
                fault,
                place,
            )
        return np.asarray(parsed.fill_null(np.nan)).reshape(shape)

    def _reject(
        self, wrong: NDArray[np.bool_], value: Callable[[tuple[int, int]], object], fault: str, place: Place
    ) -> None:
        rows, columns = np.nonzero(wrong.T) if wrong.any() else (np.array([]), np.array([]))
        first = [(int(column), int(row)) for column, row in zip(columns[:3], rows[:3], strict=True)]
        lines = np.resize([place(*at)[0] for at in first], len(rows))
        self.contents.reject(
            lines, lambda nth: f"{quoted(value(first[nth]))} in column {place(*first[nth])[1]} {fault}."
        )

    def _combined(self, values: Values) -> Values:
        """Betas from signals, without those that the array did not detect."""
        count = len(self.plan.values)
        betas = values[:count]
        if self.plan.unmethylated:
            methylated, unmethylated = np.maximum(betas, 0), np.maximum(values[count : 2 * count], 0)
            with np.errstate(invalid="ignore"):
                betas = methylated / (methylated + unmethylated + _BETA_OFFSET)
            betas[np.isinf(methylated) | np.isinf(unmethylated)] = np.inf  # To be refused.
        if self.plan.detection:
            undetected = (values[-count:] > DETECTION_P) & ~np.isnan(betas)
            self.contents.tally(
                f"Made missing, as their detection p is above {DETECTION_P}", int(undetected.sum())
            )
            betas = np.where(undetected, np.nan, betas)
        return betas

    def _finished(self, ids: pa.Table, values: Values, place: Place) -> Piece:
        span = extremes(values)
        wrong, fault = self.scale.faults(values, span)
        if wrong is not None and wrong.any():
            self._reject(wrong, lambda at: f"{values[at]:g}", fault, place)
            values = np.where(wrong, np.nan, values)
        glance = values[:, :1000]
        is_whole = not (np.floor(glance) < glance).any()
        stored = np.ascontiguousarray(self.scale.stored(values))
        has_values = np.asarray(~np.isnan(glance).all(axis=1))
        has_values[~has_values] = ~np.isnan(values[~has_values]).all(axis=1)
        offset = self.contents.spool.append(stored.data) if stored.size else 0
        negatives = int(np.count_nonzero(stored < 0)) if span[0] < 0 else 0
        return Piece(ids, offset, span, is_whole, negatives, has_values)
