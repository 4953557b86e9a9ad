"""The cells of a sample sheet, as people type them."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from primarysite.genome.barcodes import SAMPLE_TYPES

_NOT_STATED = re.compile(
    r"\[?(unknown|not (available|reported|applicable|evaluated|collected|specified))\]?|unspecified|'?--?|\?",
    re.IGNORECASE,
)
_SEXES = {"female": "female|f|woman|xx|w", "male": "male|m|man|xy", None: "u|other|undetermined|ambiguous"}
_SAMPLE_TYPES = {
    "metastatic": r".*metasta.*|mets?",
    "normal": r".*(normal|healthy|adjacent|non.?(tumou?r|neoplastic|cancer|malignant)).*"
    r"|n|nat|germline|benign",
    "control": r".*control.*",
    "recurrent": r".*(recurren|relapse).*",
    "primary": r".*primary.*",
    "tumour": r"tumou?r( tissue)?|cancer|t",
    "cell line": r"cell.?lines?",
    "xenograft": r".*xenograft.*|pdx",
}
_EVENTS = {True: r"1(\.0)?(:.*)?|true|yes|dead|deceased", False: r"0(\.0)?(:.*)?|false|no|alive|living"}
_OLDEST = 125
DAYS_PER_MONTH = 365.25 / 12


def attribute_name(title: str) -> str:
    return re.sub(r"\W+", "_", title.lower()).strip("_")


def _choice(text: str, choices: Mapping[Any, str], expected: str) -> Any:
    for value, pattern in choices.items():
        if re.fullmatch(pattern, text, re.IGNORECASE):
            return value
    raise ValueError(f"is not {expected}")


def sex(text: str) -> str | None:
    chosen: str | None = _choice(text, _SEXES, "female or male")
    return chosen


def sample_type(text: str) -> str:
    if code := SAMPLE_TYPES.get(text.zfill(2)):
        return code
    return next(
        (name for name, words in _SAMPLE_TYPES.items() if re.fullmatch(words, text.lower())), text.lower()
    )


def is_known_sample_type(name: str) -> bool:
    return name in _SAMPLE_TYPES


def _number(text: str, most: float, expected: str) -> float:
    # De-identified ages are written >89 or 90+.
    match = re.fullmatch(r"[<>]?=? ?(-?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?) ?\+? ?(?:y|yrs?|years?)?", text.lower())
    if not match or abs(value := float(match[1].replace(",", "."))) > most:
        raise ValueError(f"is not {expected}")
    return value


def _age(text: str) -> float:
    if (years := _number(text, _OLDEST, "an age in years")) < 0:
        raise ValueError("is not an age in years")
    return years


_PARSERS: dict[str, Callable[[str], Any]] = {
    "sex": sex,
    "sample_type": sample_type,
    "age": _age,
    "survival_days": lambda text: _number(
        re.sub(r",(?=\d{3}$)", "", text), _OLDEST * 366, "a number of days"
    ),
    "survival_months": lambda text: _number(text, _OLDEST * 12, "a number of months"),
    "survival_event": lambda text: _choice(text, _EVENTS, "1 (dead) or 0 (alive)"),
}


def parsed(column: str, text: str) -> Any:
    """None where the cell says that it does not know. Raises ValueError with the fault."""
    if column not in _PARSERS:
        return text
    return None if _NOT_STATED.fullmatch(text) else _PARSERS[column](text)
