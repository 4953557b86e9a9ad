"""Methylation tables with several columns a sample, as GenomeStudio writes them and GEO keeps them."""

import re
from collections import defaultdict

from primarysite.formats.header import Header
from primarysite.formats.matrix_values import Plan
from primarysite.measurements import Kind

_ROLES = {
    # Submitters misspell it.
    "detection": r"(?:de(?:te)?c?t(?:ion)?[ ._]?)?p[ ._-]?val(?:ue)?s?|detection(?:[ ._]?p)?|detp",
    "unmethylated": r"un[ _-]?methylated(?:[ ._]?signal)?|signal[ ._]?a|unmeth",
    "methylated": r"methylated(?:[ ._]?signal)?|signal[ ._]?b|meth",
    "beta": r"(?:avg[ ._]?)?beta(?:[ ._]?value)?",
    "other": r"signal[ ._]?(?:cy[35]|red|grn)|avg[ ._]?nbeads.*|bead[ ._]?stderr.*|intensity",
}
_TITLE = re.compile(
    r"(?P<sample>.*?)[ ._:-]*(?:{})(?:\.\d+)?".format(
        "|".join(f"(?P<{r}>{words})" for r, words in _ROLES.items())
    ),
    re.IGNORECASE,
)


def array_plan(header: Header, name_column: int, family: str | None) -> Plan | None:
    """None for a plain matrix."""
    first = [match.lastgroup for title in header.names[1:12] if (match := _TITLE.fullmatch(title))]
    if not first or (family != Kind.METHYLATION and not {"beta", "detection"} <= set(first)):
        return None
    roles: dict[str | None, dict[str, int]] = defaultdict(dict)
    last: str | None = None
    for column, title in enumerate(header.names):
        match = _TITLE.fullmatch(title)
        if column == name_column or not title:
            continue
        # A bare "Detection Pval" belongs to the sample before it.
        last = (match["sample"] or last) if match else title
        role = match.lastgroup or "" if match else "plain"
        if role != "other" and role in roles[last]:
            raise header.head.file.error(f"has two columns of {role} values for {last}.", header.line)
        roles[last][role] = column
    if any("beta" in own or "methylated" in own for own in roles.values()):
        roles = {sample: own for sample, own in roles.items() if set(own) != {"plain"}}
    from_signals = not any("beta" in own or "plain" in own for own in roles.values())
    needed = ["methylated", "unmethylated"] if from_signals else ["beta"]
    needed += ["detection"] if any("detection" in own for own in roles.values()) else []
    columns: dict[str, list[int]] = defaultdict(list)
    for sample, own in roles.items():
        for role in needed:
            if (column := own.get(role, own.get("plain", -1) if role == "beta" else -1)) < 0:
                raise header.head.file.error(f"has no column of {role} values for {sample}.", header.line)
            columns[role].append(column)
    return Plan(
        header,
        {"name": name_column},
        list(roles),
        columns[needed[0]],
        Kind.METHYLATION,
        unit="beta" if from_signals else None,
        unmethylated=columns["unmethylated"],
        detection=columns["detection"],
    )
