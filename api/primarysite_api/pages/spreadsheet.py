"""CSV that a spreadsheet opens without running any of it."""

import csv
import io
import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import IO, Any

from fastapi.responses import StreamingResponse

# Where the list separator is a semicolon, a cell also starts after one, or after a line break.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def safe_cell(value: Any) -> Any:
    match value:
        case str():
            return _FORMULA.sub(r"\1'", value)
        case list():
            return safe_cell(", ".join(map(str, value)))
        case dict():
            return safe_cell(json.dumps(value, ensure_ascii=False))
        case datetime():
            return value.astimezone(UTC).isoformat(timespec="seconds")
    return value


def download(name: str, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> StreamingResponse:
    """The rows are written out first, so that a slow reader holds no connection to the database."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    # Without the byte-order mark, Excel reads UTF-8 as another encoding.
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(map(safe_cell, header))
    writer.writerows(map(safe_cell, row) for row in rows)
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
