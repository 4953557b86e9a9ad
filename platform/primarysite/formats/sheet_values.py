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
    "cell line": r"cell.?lines?",
    "xenograft": r"xenografts?|pdx",
    "metastatic": r"metasta\w+|mets?",
    "recurrent": r"recurren\w+|relapsed?",
    "primary": r"primary",
    "normal": r"normal|healthy|adjacent|no[nt]?.?(tumou?r|neoplastic|cancer|malignant)\w*"
    r"|(tumou?r|cancer).?free|^n$|nat|germline|benign",
    "control": r"control",
    "tumour": r"tumou?r|cancer|^t$",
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
    """The first type that the words name. What is in brackets or denied does not count."""
    if code := SAMPLE_TYPES.get(text.zfill(2)):
        return code
    said = re.sub(
        r"(?<=.)\(.*?\)|\bno[nt].?(metasta|recurren)\w+|(with|vs\.?) .*", " ", text.lower().replace("_", " ")
    )
    named = [name for name, words in _SAMPLE_TYPES.items() if re.search(rf"\b({words})\b", said.strip())]
    if "normal" in named and named[0] in ("metastatic", "recurrent", "primary"):
        raise ValueError(f"could be {named[0]} or normal")
    return named[0] if named else text.lower()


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
    "patient_id": str,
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
