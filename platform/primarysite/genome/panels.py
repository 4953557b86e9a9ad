"""The gene panels that ship with the package."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

Panels = Mapping[str, frozenset[str]]
"""Genes under their current symbols, by the panel's name in upper case."""


@cache
def packaged_panels() -> Panels:
    _, *rows = files(__package__).joinpath("data/panels.tsv").read_text().splitlines()
    return {name: frozenset(genes) for name, *genes in map(str.split, rows)}
