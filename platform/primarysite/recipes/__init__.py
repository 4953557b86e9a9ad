"""A module per method: its features and its estimator. Its typed defaults are in `outlines`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from importlib import import_module
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, cast

from primarysite.errors import NotFoundError
from primarysite.measurements import Kind

if TYPE_CHECKING:
    from primarysite.recipes.contract import Recipe
    from primarysite.recipes.outlines import RecipeSettings

RECIPES = {
    "ensemble": "ensemble",
    "arm-counts": "arm_counts",
    "gene-copy-number": "gene_copy_number",
    "multitask": "multitask",
    "hierarchy": "hierarchy",
    "marker-panel": "marker_panel",
}
"""Each has a module of this name here, and another in `outlines`."""
ENTRY_POINTS = "primarysite.recipes"
"""The group in which another package names its own recipe modules."""


@dataclass(frozen=True)
class Outline:
    """All that it takes to check a request and plan its jobs."""

    Settings: "type[RecipeSettings]"
    KINDS: Sequence[Kind]
    CACHED: bool = True
    """Its features are an Arrow table, and worth keeping."""
    COMPARATORS: Sequence[str] = ()
    """The values of the setting `classifier` that `compare --comparators` adds."""
    GRID: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """What `--tune` searches."""
    TUNED_BY: str = "balanced_accuracy"


def recipe_names() -> list[str]:
    return list(dict.fromkeys([*RECIPES, *sorted(entry_points(group=ENTRY_POINTS).names)]))


def check_recipe(name: str) -> str:
    if name not in RECIPES and name not in (names := recipe_names()):
        raise NotFoundError(f"There is no recipe {name!r}. The recipes are: {', '.join(names)}.")
    return name


def recipe_named(name: str) -> "Recipe":
    if check_recipe(name) in RECIPES:
        return cast("Recipe", import_module(f"{__name__}.{RECIPES[name]}"))
    return cast("Recipe", entry_points(group=ENTRY_POINTS)[name].load())


def outline_of(name: str) -> Outline:
    """Another package's recipe has these names in its own module."""
    module = import_module(f"{__name__}.outlines.{RECIPES[name]}") if name in RECIPES else recipe_named(name)
    given = (own.name for own in fields(Outline) if hasattr(module, own.name))
    return Outline(**{key: getattr(module, key) for key in given})
