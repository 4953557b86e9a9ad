"""Outside services and drop folders: list, download, verify. No database."""

from importlib import import_module
from typing import TYPE_CHECKING

from primarysite.errors import PrimarysiteError
from primarysite.wording import quoted

if TYPE_CHECKING:
    from primarysite.sources.contract import Service

TYPES = {"gdc": "Gdc", "cbioportal": "CBioPortal", "geo": "Geo", "xena": "Xena", "folder": "Folder"}
"""The class of each type of source, in the module of the type's name."""


def service_of(type_name: str) -> "type[Service]":
    if type_name not in TYPES:
        raise PrimarysiteError(f"{quoted(type_name)} is no type of source. There are: {', '.join(TYPES)}.")
    service: type[Service] = getattr(import_module(f"{__name__}.{type_name}"), TYPES[type_name])
    return service
