"""A module per method: its features, its estimator and its typed defaults."""

from importlib import import_module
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


def check_recipe(name: str) -> str:
    if name not in RECIPES:
        raise NotFoundError(f"There is no recipe {name!r}. The recipes are: {', '.join(RECIPES)}.")
    return name


def recipe_named(name: str) -> "Recipe":
    return cast("Recipe", import_module(RECIPES[check_recipe(name)]))
