"""Lists and names as people read and type them."""

import re
from collections.abc import Iterable


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def quoted(value: object, longest: int = 60) -> str:
    text = str(value)
    return repr(text if len(text) <= longest else text[:longest] + "...")


def listed(values: Iterable[str] | None, separator: str = ",") -> list[str]:
    """An option given several times, with commas, or both."""
    values = [values] if isinstance(values, str) else values
    names = (name.strip() for value in values or [] for name in re.split(separator, value))
    return list(dict.fromkeys(filter(None, names)))


def listed_labels(values: Iterable[str] | None) -> list[str]:
    """A comma before a space may belong to a label, as in `Adenocarcinoma, NOS`. `labels_in` decides."""
    return listed(values, ",(?! )")


def labels_in(text: str, known: Iterable[str]) -> list[str]:
    return [text] if text.casefold() in map(str.casefold, known) else listed(text)
