"""The options of `source add` and `source set`. Each is the setting of the same name."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from primarysite.wording import listed

_LISTS = ("project", "kind", "platform", "study", "series", "skip", "dataset")
_OPTIONS = {
    "project": ("ID,...", "gdc: projects, such as TCGA-LUAD."),
    "kind": ("KIND,...", "gdc: only these kinds. folder: the kind, where a file does not say."),
    "workflow": ("NAME", "gdc: that of gene copy number; by default ASCAT3."),
    "platform": ("P,...", "gdc, geo: only these arrays: 27K, 450K, EPIC, EPICv2, or for geo a GPL id."),
    "study": ("ID,...", "cbioportal: studies."),
    "series": ("GSE,...", "geo: series."),
    "search": ("TERMS", "geo: a standing search, in Entrez's syntax."),
    "skip": ("ID,...", "Leave these out. gdc: files' UUIDs. geo: series that the search finds."),
    "since": ("YYYY-MM-DD", "geo: the search finds what was published from then on; by default today."),
    "supplementary": ("GLOB", "geo: which supplementary tables to read, where a matrix has no values."),
    "hub": ("NAME", "xena: the hub, such as pancanatlas."),
    "dataset": ("ID,...", "xena: datasets."),
    "path": ("DIR", "folder: the drop folder, which the workers must see."),
    "settle": ("SECONDS", "folder: a scheduled sync leaves younger files for next time; by default 30."),
    "base_url": ("URL", "Stands for all of the service's hosts."),
    "rate": ("N", "Requests a second, over all workers."),
    "max_removal": ("FRACTION", "A sync that would remove more waits for approval; by default 0.25."),
    "build": ("BUILD", "hg19 or hg38, where a file does not say."),
    "unit": ("UNIT", "The unit of a matrix, where it does not say."),
    "panel": ("NAME", "A known gene panel, where no sheet says."),
    "namespace": ("NAME", "Datasets that share it share their patients' ids."),
    "patient_pattern": ("REGEX", "Finds a patient's id in a sample's."),
}
_PLURALS = {
    "project": "projects",
    "kind": "kinds",
    "platform": "platforms",
    "study": "studies",
    "dataset": "datasets",
}


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command these options in place of its `**settings`."""
    signature = inspect.signature(command)
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_annotation(name))
        for name in _OPTIONS
    ]
    command.__signature__ = signature.replace(parameters=[*list(signature.parameters.values())[:-1], *added])  # type: ignore[attr-defined]
    command.__annotations__ |= {own.name: own.annotation for own in added}
    return command


def _annotation(name: str) -> Any:
    flags = [f"--{own}".replace("_", "-") for own in (name, _PLURALS.get(name)) if own]
    option = typer.Option(*flags, metavar=_OPTIONS[name][0], help=_OPTIONS[name][1])
    return Annotated[list[str] | None, option] if name in _LISTS else Annotated[str | None, option]


def given(settings: dict[str, Any]) -> dict[str, Any]:
    values = {
        name: listed(own) if name in _LISTS else own for name, own in settings.items() if own is not None
    }
    return values | ({"kind": [kind.lower() for kind in values["kind"]]} if "kind" in values else {})
