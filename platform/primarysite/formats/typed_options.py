"""The options for reading as a local user gives them, whose panel may be a file."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from primarysite.errors import PrimarysiteError
from primarysite.formats.options import ReadOptions
from primarysite.measurements import Kind
from primarysite.wording import quoted


def read_options(
    kind: str | None = None,
    build: str | None = None,
    unit: str | None = None,
    panel: str | None = None,
    sex: str | None = None,
    sample: str | None = None,
    tell: Callable[[dict[str, Any]], None] | None = None,
) -> ReadOptions:
    """`tell` hears what was passed over in a panel's file."""
    if kind and kind.lower() not in list(Kind):
        raise PrimarysiteError(f"--kind {quoted(kind)} is not one of {', '.join(Kind)}.")
    options = ReadOptions.parse(Kind(kind.lower()) if kind else None, build, unit, panel, sex, sample)
    if not panel or not (
        Path(panel).is_file() or re.search(r"/|\.(txt|bed|tsv|csv)$", panel.removeprefix("WXS/"))
    ):
        return options
    from primarysite.formats.paths import files_under
    from primarysite.formats.references import read_references

    found = read_references(files_under([Path(panel)]), options)
    if len(found.panels) != 1:
        raise PrimarysiteError("--panel: Give a panel's name, or one gene list or BED file.")
    if tell:
        tell(found.report)
    ((name, genes),) = found.panels.items()
    return replace(options, panel=name, panel_genes=sorted(genes))
