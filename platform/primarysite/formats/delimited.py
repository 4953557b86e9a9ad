"""Delimited text as Arrow tables, a block at a time, each row with the number of its line."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from primarysite.formats.files import InputFile
from primarysite.formats.header import MISSING, Header, is_blank, is_comment
from primarysite.wording import count

BLOCK_BYTES = 4 * 2**20
# Each column of a block has a fixed cost, so wide tables take longer blocks.
_COLUMNS_PER_BLOCK, _MOST_BLOCKS = 500, 8


def ragged_cause(fields: int, width: int) -> str:
    advice = " The file may be truncated." if fields < width else ""
    return f"has {count(fields, 'field')}, but the header has {width:,}.{advice}"


@dataclass(frozen=True)
class Block:
    file: InputFile
    first_line: int
    data: bytes
    separator: str
    width: int

    def parse(
        self, types: Mapping[int, pa.DataType], on_ragged: Callable[[int, str], None]
    ) -> tuple[pa.Table, NDArray[np.int64]]:
        """The columns at the given positions, named by them. `on_ragged` gets a line and its fault."""
        passed_over: list[int] = []

        def handle(row: Any) -> str:
            passed_over.append(row.number - 1)
            if not is_blank(row.text) and not is_comment(row.text):
                on_ragged(self.first_line + row.number - 1, ragged_cause(row.actual_columns, self.width))
            return "skip"

        self._check_text()
        table = pyarrow.csv.read_csv(
            pa.BufferReader(self.data),
            pyarrow.csv.ReadOptions(
                column_names=[str(position) for position in range(self.width)],
                block_size=len(self.data) + 1,
                use_threads=False,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator, ignore_empty_lines=False, invalid_row_handler=handle
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=[str(position) for position in types],
                column_types={str(position): kind for position, kind in types.items()},
                null_values=list(MISSING),
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        rows = len(table) + len(passed_over)
        if b'"' in self.data and rows != self.data.count(b"\n") + (not self.data.endswith(b"\n")):
            self._refuse_open_quote()
        return table, self.first_line + np.delete(np.arange(rows), passed_over)

    def _check_text(self) -> None:
        try:
            if not self.data.isascii():
                self.data.decode()
        except UnicodeDecodeError as error:
            raise self.file.not_utf8(self._line_at(error.start)) from None
        if (null := self.data.find(b"\0")) >= 0:
            raise self.file.error("holds zero bytes, so the file is damaged.", self._line_at(null))

    def _refuse_open_quote(self) -> None:
        """A quote left open would swallow the rows after it."""
        lines = enumerate(self.data.split(b"\n"), self.first_line)
        odd = next((number for number, line in lines if line.count(b'"') % 2), self.first_line)
        raise self.file.error("opens a quote that it does not close. A cell cannot hold a line break.", odd)

    def _line_at(self, offset: int) -> int:
        return self.first_line + self.data.count(b"\n", 0, offset)


def blocks_below(header: Header, end_mark: bytes | None = None) -> Iterator[Block]:
    file, separator = header.head.file, header.separator
    for line, data in file.blocks(
        BLOCK_BYTES * min(_MOST_BLOCKS, 1 + len(header.names) // _COLUMNS_PER_BLOCK)
    ):
        if line <= header.line:
            *above, data = data.split(b"\n", header.line - line + 1)
            line += len(above)
            if line <= header.line:
                continue
        if separator == " ":
            data = re.sub(rb"(?m)^ +| +$", b"", re.sub(rb"  +", b" ", data))
        elif b'"' in data:
            data = re.sub(b"(" + re.escape(separator.encode()) + rb') +"', rb'\1"', data)
        data, has_ended, _ = data.partition(end_mark) if end_mark else (data, b"", b"")
        if data:
            yield Block(file, line, data, separator, len(header.names))
        if has_ended:
            return
