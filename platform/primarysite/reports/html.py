"""The templates of reports, on which the pages build. They escape all text."""

import math

from jinja2 import Environment, PackageLoader, StrictUndefined

from primarysite.reports.names import kind_name, split_name, type_name
from primarysite.wording import count


def probability(value: float) -> str:
    """No model is certain, so rounding must not say that it is."""
    return ">99%" if value >= 0.995 else "<1%" if value < 0.005 else f"{value:.0%}"


def share(part: float, whole: float = 1) -> str:
    """0% and 100% only of none and all."""
    return f"{part / whole:.0%}" if part in (0, whole) else probability(part / whole)


def odds(weight: float) -> str:
    """Log odds as the factor that they stand for."""
    factor = math.exp(min(weight, 10))
    digits = 0 if factor >= 10 else 1 if factor >= 1.1 else 2
    return ">100" if factor > 100 else "<0.01" if factor < 0.01 else f"{factor:.{digits}f}"


def css_string(text: str) -> str:
    """HTML's escapes mean nothing in a style sheet."""
    return "".join(f"\\{ord(character):x}" for character in text)


templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= {
    "probability": probability,
    "share": share,
    "odds": odds,
    "css_string": css_string,
    "split_name": split_name,
    "type_name": type_name,
    "kind_name": kind_name,
    "counted": count,
    "number": "{:,}".format,
}
