"""A module per method: its features, its estimator and its typed defaults."""

from importlib import import_module
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, cast

from primarysite.errors import NotFoundError

if TYPE_CHECKING:
    from primarysite.recipes.contract import Recipe

RECIPES = {
    "ensemble": "primarysite.recipes.ensemble",
    "arm-counts": "primarysite.recipes.arm_counts",
    "gene-copy-number": "primarysite.recipes.gene_copy_number",
    "multitask": "primarysite.recipes.multitask",
    "hierarchy": "primarysite.recipes.hierarchy",
    "marker-panel": "primarysite.recipes.marker_panel",
}
ENTRY_POINTS = "primarysite.recipes"
"""The group in which another package names its own recipe modules."""


def recipe_names() -> list[str]:
    return list(dict.fromkeys([*RECIPES, *sorted(entry_points(group=ENTRY_POINTS).names)]))


def check_recipe(name: str) -> str:
    if name not in RECIPES and name not in (names := recipe_names()):
        raise NotFoundError(f"There is no recipe {name!r}. The recipes are: {', '.join(names)}.")
    return name


def recipe_named(name: str) -> "Recipe":
    if check_recipe(name) in RECIPES:
        return cast("Recipe", import_module(RECIPES[name]))
    return cast("Recipe", entry_points(group=ENTRY_POINTS)[name].load())
