"""What the user knows of the likely types, before the molecular data."""

import math
from collections.abc import Iterable, Mapping, Sequence

from primarysite.errors import PrimarysiteError
from primarysite.wording import labels_in, listed, listed_labels, quoted, some

OTHERS = "*"


def parse_prior(types: Sequence[str] | None, weights: Sequence[str] | None) -> dict[str, float]:
    """`types` rule out all others; `weights` are such as `LUAD=3`, and leave the others at 1."""
    prior = dict.fromkeys(listed_labels(types), 1.0) | {OTHERS: 0.0} if types else {}
    possible = {name.casefold() for name in [*prior, *listed(types)]}
    for text in listed(weights, r"(?<=[\d.]),|,(?! )"):
        name, _, number = text.rpartition("=")
        try:
            weight = float(number)
        except ValueError:
            weight = math.nan
        if not name.strip() or not 0 <= weight <= 1e9:
            raise PrimarysiteError(f"{quoted(text)} is not a prior. Write TYPE=WEIGHT, such as LUAD=3.")
        if types and name.strip().casefold() not in possible:
            raise PrimarysiteError(f"--prior weighs {quoted(name.strip())}, which --types rules out.")
        prior[name.strip()] = weight
    return prior


def prior_of(types: Iterable[str] | None, weights: Mapping[str, float] | None) -> dict[str, float]:
    """As Python gives them."""
    return parse_prior(listed_labels(types), [f"{name}={weight}" for name, weight in (weights or {}).items()])


def class_weights(prior: Mapping[str, float], classes: Sequence[str]) -> list[float] | None:
    if not prior:
        return None
    prior = {name: weight for text, weight in prior.items() for name in labels_in(text, classes)}
    given = {name.casefold(): weight for name, weight in prior.items()}
    known = {OTHERS, *(name.casefold() for name in classes)}
    if unknown := [name for name in prior if name.casefold() not in known]:
        raise PrimarysiteError(f"The model has no type {some(unknown)}. Its types are: {'; '.join(classes)}.")
    weights = [given.get(name.casefold(), given.get(OTHERS, 1.0)) for name in classes]
    if sum(weight > 0 for weight in weights) < 2:
        raise PrimarysiteError("The prior must leave at least two types to choose between.")
    return weights
