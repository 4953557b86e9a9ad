"""CSV that a spreadsheet opens without running any of it."""

import csv
import io
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import IO, Any

from fastapi.responses import StreamingResponse
from pydantic_core import to_json

# Where the list separator is a semicolon, a cell also starts after one, or after a line break.
_FORMULA = re.compile(r"[;\t\r\n](?=[ \"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_AS_TEXT: dict[type, Callable[[Any], str]] = {
    list: lambda value: ", ".join(map(str, value)),
    dict: lambda value: to_json(value).decode(),
    datetime: lambda value: value.astimezone(UTC).isoformat(timespec="seconds"),
}
_ROWS_AT_A_TIME = 2000


def safe_cells(values: Sequence[Any]) -> Sequence[Any]:
    """Few columns hold a formula, so each is searched once, whole."""
    if not _AS_TEXT.keys().isdisjoint(map(type, values)):
        values = [_AS_TEXT[type(own)](own) if type(own) in _AS_TEXT else own for own in values]
    if not _FORMULA.search("\n".join(["", *(own for own in values if isinstance(own, str))])):
        return values
    return [_FORMULA.sub(r"\g<0>'", "\n" + own)[1:] if isinstance(own, str) else own for own in values]


def download(name: str, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> StreamingResponse:
    """The rows are written out first, so that a slow reader holds no connection to the database."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    # Without the byte-order mark, Excel reads UTF-8 as another encoding.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(safe_cells(header))
    rows = iter(rows)
    while batch := list(islice(rows, _ROWS_AT_A_TIME)):
        writer.writerows(zip(*map(safe_cells, zip(*batch, strict=True)), strict=True))
    text.detach()
    headers = {
        "Content-Disposition": f'attachment; filename="{name}.csv"',
        "Content-Length": str(file.tell()),
    }
    return StreamingResponse(_chunks(file), headers=headers, media_type="text/csv")


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(2**20), b"")
