"""The templates of reports, on which the pages build. They escape all text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from primarysite.reports.names import kind_name, type_name
from primarysite.wording import count


def probability(value: float) -> str:
    """No model is certain, so rounding must not say that it is."""
    return ">99%" if value >= 0.995 else "<1%" if value < 0.005 else f"{value:.0%}"


def share(part: float, whole: float = 1) -> str:
    """0% and 100% only of none and all."""
    return f"{part / whole:.0%}" if part in (0, whole) else probability(part / whole)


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
    "type_name": type_name,
    "kind_name": kind_name,
    "counted": count,
    "number": "{:,}".format,
}
