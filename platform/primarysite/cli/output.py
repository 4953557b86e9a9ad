"""Printing results, for people and as JSON. Users' text is never taken for markup or terminal codes."""

import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from typing import Annotated, Any, TypeVar

import typer

from primarysite.errors import PrimarysiteError

Result = TypeVar("Result")
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_PAGE = 20_000
_AS_THEY_ARE = {str, int, bool, type(None)}
_AS_JSON = json.JSONEncoder(ensure_ascii=False).encode
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class AlreadyShownError(PrimarysiteError):
    """A failure whose JSON has been printed."""


def say(text: str = "") -> None:
    print(_CONTROL.sub(" ", text))


def note(text: str) -> None:
    """On standard error, so that it does not mix with a result."""
    print(_CONTROL.sub(" ", text), file=sys.stderr)


def _plain(value: Any) -> Any:
    if type(value) in _AS_THEY_ARE:
        return value
    if isinstance(value, Decimal):
        return (
            int(value) if value.is_finite() and value == value.to_integral_value() else _plain(float(value))
        )
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _plain(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(own) for own in value]
    if isinstance(value, date):
        return value.isoformat()
    return value.hex() if isinstance(value, bytes) else value


def print_json(result: Any) -> None:
    print(json.dumps(_plain(result), default=str))


def show(result: Result, as_json: bool, for_people: Callable[[Result], None]) -> None:
    (print_json if as_json else for_people)(result)


def tell(result: Any, as_json: bool, text: str) -> None:
    show(result, as_json, lambda _: say(text))


def show_table(rows: Sequence[Mapping[str, Any]], as_json: bool, columns: Sequence[str]) -> None:
    show(rows, as_json, lambda _: table(rows, columns))


def cell(value: Any, digits: int | None = 3) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and digits:
        return f"{value:.{digits}f}"
    if isinstance(value, datetime) and digits:
        return f"{value.astimezone():%Y-%m-%d %H:%M}"
    if isinstance(value, list):
        return ", ".join(cell(own, digits) for own in value)
    return _AS_JSON(value) if isinstance(value, dict) else str(value).replace("\n", " ")


def table(
    rows: Iterable[Mapping[str, Any]], columns: Sequence[str], digits: int | None = 3, has_header: bool = True
) -> None:
    """Numbers align right. `digits` of None leaves values as they are."""
    listed = list(rows)
    cells = [list(columns), *([cell(row.get(name), digits) for name in columns] for row in listed)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    numeric = [any(type(row.get(name)) in (int, float, Decimal) for row in listed[:100]) for name in columns]
    cells.insert(1, ["-" * width for width in widths])
    line = "  ".join(
        f"{{:{'>' if right else '<'}{width}}}" for right, width in zip(numeric, widths, strict=True)
    )
    say("\n".join(line.format(*row).rstrip() for row in cells[0 if has_header else 2 :]))


def stream(rows: Iterator[Mapping[str, Any]], as_json: bool) -> None:
    """A page at a time. Nothing is printed if the first fails."""
    pages = iter(lambda: list(islice(rows, _PAGE)), [])
    number = -1
    for number, page in enumerate(pages):
        if as_json:
            print("," if number else "[", json.dumps(_plain(page), default=str)[1:-1], sep="", end="")
        else:
            table(page, list(page[0]), digits=None, has_header=number == 0)
    if as_json:
        print("]" if number >= 0 else "[]")
    elif number < 0:
        note("No rows.")


def counts(numbers: Mapping[str, int]) -> str:
    ranked = sorted(numbers.items(), key=lambda item: (-item[1], item[0]))
    return ", ".join(f"{name} {number:,}" for name, number in ranked)
