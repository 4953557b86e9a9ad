"""What to cross-validate or compare: recipes with their settings, grids and inputs. It needs no data."""

import itertools
import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from primarysite.errors import PrimarysiteError
from primarysite.measurements import Kind, Sample
from primarysite.recipes import outline_of, recipe_names
from primarysite.wording import listed, quoted, some

Values = dict[str, Any]

SEX = "sex"
INNER_FOLDS = 5
MOST_FITS = 2000
MOST_ENTRANTS = 40
_NOT_SEARCHED = ("seed", "test_fraction")


def assignments(texts: Iterable[str] | None) -> dict[str, str]:
    """From `KEY=VALUE`, several times or with commas between."""
    values = {}
    for text in (part for own in texts or [] for part in re.split(r",(?=\s*[\w-]+\s*=)", own)):
        key, equals, value = text.partition("=")
        if not equals:
            raise PrimarysiteError(f"{quoted(text)} is not a setting. Write KEY=VALUE.")
        values[key.strip().replace("-", "_")] = value.strip()
    return values


@dataclass(frozen=True)
class Resampling:
    """How patients are split for scoring: into `folds`, or by holding out a fraction, `repeats` times."""

    folds: int = 5
    repeats: int = 1
    hold_out: float | None = None

    def __post_init__(self) -> None:
        if not 2 <= self.folds <= 100 or not 1 <= self.repeats <= 100:
            raise PrimarysiteError("Give 2 to 100 folds, and 1 to 100 repeats.")
        if self.hold_out is not None and not 0 < self.hold_out <= 0.9:
            raise PrimarysiteError("The fraction held out must be above 0 and at most 0.9, such as 0.3.")

    @classmethod
    def parse(cls, folds: int | None, repeats: int, hold_out: float | None) -> Self:
        if folds is None:
            return cls(repeats=repeats, hold_out=hold_out)
        if hold_out is not None:
            raise PrimarysiteError("Give either --folds or --hold-out. --repeats goes with both.")
        return cls(folds, repeats)

    def splits(self, seed: int) -> list[Values]:
        """The fields of each `learning.splits.Split`. Each repeat takes the next seed."""
        seeds = range(seed, seed + self.repeats)
        if self.hold_out is not None:
            return [{"seed": own, "hold_out": self.hold_out} for own in seeds]
        return [
            {"seed": own, "folds": self.folds, "fold": fold} for own in seeds for fold in range(self.folds)
        ]


@dataclass(frozen=True)
class Search:
    """Which settings to choose by cross-validation within each training part."""

    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    with_own_grid: bool = False
    """Also search the recipe's `GRID`, but for the settings that were given."""

    @classmethod
    def parse(cls, texts: Iterable[str] | None, with_own_grid: bool = False) -> Self:
        """From `KEY=A,B`."""
        return cls({key: listed([values]) for key, values in assignments(texts).items()}, with_own_grid)


@dataclass(frozen=True)
class Entrant:
    name: str
    recipe: str
    settings: Values
    points: list[Values] = field(default_factory=list)
    """Of its grid: each changes some settings."""

    @classmethod
    def of(cls, name: str, recipe_name: str, values: Mapping[str, Any], search: Search) -> Self:
        recipe = outline_of(recipe_name)
        own = recipe.GRID if search.with_own_grid else {}
        grid = {key: choices for key, choices in own.items() if key not in values} | dict(search.grid)
        if fixed := [key for key in grid if key in (*_NOT_SEARCHED, *recipe.Settings.FOR_FEATURES)]:
            raise PrimarysiteError(
                f"A search cannot choose {some(fixed)}. `primarysite compare` can vary it."
            )
        if empty := [key for key, choices in grid.items() if not choices]:
            raise PrimarysiteError(f"The grid has no value of {some(empty)}. Write KEY=A,B.")
        check_fits(math.prod(map(len, grid.values())) * INNER_FOLDS)

        def checked(changes: Values) -> Values:
            return recipe.Settings.parse({**values, **changes}).model_dump(mode="json")

        tried = (checked(dict(zip(grid, own, strict=True))) for own in itertools.product(*grid.values()))
        points = [{key: settings[key] for key in grid} for settings in tried if grid]
        return cls(name, recipe_name, checked({}), points)

    @property
    def kinds(self) -> set[str]:
        return {self.settings["kind"]} if "kind" in self.settings else set(outline_of(self.recipe).KINDS)

    def comparators(self) -> list[Self]:
        """The same steps with each other classifier of its paper. The grid is its own classifier's."""
        return [
            replace(
                self, name=f"{self.name}/{other}", settings=self.settings | {"classifier": other}, points=[]
            )
            for other in outline_of(self.recipe).COMPARATORS
            if other != self.settings["classifier"]
        ]


@dataclass(frozen=True)
class Lineup:
    """A comparison's entrants, as a user names them."""

    names: Sequence[str]
    """Each is `RECIPE` or `MODEL`, perhaps followed by `:KEY=VALUE,...`."""
    values: Mapping[str, Any] = field(default_factory=dict)
    """Like the grid, for each recipe that has the setting."""
    search: Search = field(default_factory=Search)
    with_comparators: bool = False
    inputs: Sequence[str] | None = None

    def entrants(self, model_named: Callable[[str], tuple[str, Values]]) -> list[Entrant]:
        """`model_named` gives a model's recipe and settings."""
        given = [self._entrant(name.strip(), model_named) for name in self.names]
        known = {key for entrant in given for key in entrant.settings}
        if unknown := [key for key in (*self.values, *self.search.grid) if key not in known]:
            raise PrimarysiteError(f"None of the recipes has the setting {some(unknown)}.")
        entrants = {
            own.name: own
            for first in given
            for own in (first, *(first.comparators() if self.with_comparators else []))
        }
        if not 2 <= len(entrants) <= MOST_ENTRANTS:
            raise PrimarysiteError(
                f"Compare 2 to {MOST_ENTRANTS} entrants, such as `arm-counts ensemble`, or add --comparators."
            )
        return list(entrants.values())

    def _entrant(self, name: str, model_named: Callable[[str], tuple[str, Values]]) -> Entrant:
        head, _, tail = name.partition(":")
        recipe, stored = (head, {}) if head in recipe_names() else model_named(head)
        known, own = outline_of(recipe).Settings.model_fields, assignments([tail] if tail else [])
        values = {key: value for key, value in {**stored, **self.values}.items() if key in known} | own
        grid = {key: choices for key, choices in self.search.grid.items() if key in known and key not in own}
        return Entrant.of(name, recipe, values, replace(self.search, grid=grid))


def check_fits(number: int) -> None:
    if number > MOST_FITS:
        raise PrimarysiteError(
            f"That would take {number:,} jobs, and the most is {MOST_FITS:,}. "
            "Use a smaller grid, or fewer folds or repeats."
        )


def shared_inputs(entrants: Sequence[Entrant], given: Sequence[str] | None) -> list[str]:
    """By default, a recipe that reads all that another does and more is held to what the others read."""
    known = [*(kind.value for kind in Kind), SEX]
    if not given:
        own = [entrant.kinds for entrant in entrants]
        least = [kinds for kinds in own if not any(other < kinds for other in own)]
        return [
            name for name in known if any(name in kinds for kinds in least) or (name == SEX and least == own)
        ]
    names = [name.casefold() for name in listed(given)]
    if unknown := [name for name in names if name not in known]:
        raise PrimarysiteError(f"There is no input {some(unknown)}. The inputs are: {', '.join(known)}.")
    if idle := [entrant.name for entrant in entrants if entrant.kinds.isdisjoint(names)]:
        raise PrimarysiteError(f"None of these inputs is read by {some(idle)}.")
    return [name for name in known if name in names]


def held_to(inputs: Collection[str] | None, samples: Sequence[Sample]) -> list[Sample]:
    """The samples as if nothing else were known of them."""
    if inputs is None:
        return list(samples)
    return [
        replace(
            sample,
            assays={kind: assay for kind, assay in sample.assays.items() if kind in inputs},
            sex=sample.sex if SEX in inputs else None,
        )
        for sample in samples
    ]
