"""Methylation arrays."""

import re

PROBE = r"(?i)^(cg\d+|ch\.[\dXY]+\.\d+[FR]?|rs\d+|nv-\S+|ctl_\S+)(_[TB][CO]\d\d+)?$"
REPLICATE_SUFFIX = r"_[TB][CO]\d\d+$"
"""EPICv2 tells apart its several probes for one CpG by such an ending."""

_PROBES = {"27K": 27_578, "450K": 485_577, "EPIC": 866_895, "EPICv2": 937_690}
GEO_IDS = {
    "27K": ["GPL8490"],
    "450K": ["GPL13534", "GPL16304"],
    "EPIC": ["GPL21145", "GPL23976", "GPL29753"],
    "EPICv2": ["GPL33022"],
}
_WORDS = {
    "EPICv2": r"epic[ _-]?v?2",
    "EPIC": r"(?<![a-z])epic(?![a-z])|methylationepic|850k",
    "450K": r"450k|(methylation|hm) ?450",
    "27K": r"(?<!\d)27k|(methylation|hm) ?27(?!\d)",
}


def platform_in(text: str) -> str | None:
    """None where the text names none, or two."""
    named = [
        name
        for name, words in _WORDS.items()
        if re.search("|".join([words, *GEO_IDS[name]]), text, re.IGNORECASE)
    ]
    return named[0] if len(named) == 1 or named == ["EPICv2", "EPIC"] else None


def platform_of_size(probes: int) -> str | None:
    return next((name for name, size in _PROBES.items() if 0.97 <= probes / size <= 1.005), None)
