"""Rules that label samples by their characteristics. Where none fits, or two disagree, there is no label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from primarysite.genome.facts import Stated


@dataclass(frozen=True)
class Rule:
    conditions: Mapping[str, str]
    """A pattern for each characteristic, in which `*` stands for any text. Letter case is ignored."""
    cancer_type: str | None = None
    sample_type: str | None = None

    def covers(self, stated: Stated) -> bool:
        return all(
            name in stated and _matches(str(stated[name]), own) for name, own in self.conditions.items()
        )


def _matches(value: str, pattern: str) -> bool:
    """A characteristic that is given several times has its values joined by semicolons."""
    plain = " ".join(pattern.casefold().split()).replace("[", "[[]").replace("?", "[?]")
    return any(fnmatchcase(" ".join(own.casefold().split()), plain) for own in {value, *value.split("; ")})


def ruled(stated: Stated, rules: Sequence[Rule]) -> Stated:
    """The cells, with what the rules say in place of the source's own words."""
    covering = [rule for rule in rules if rule.covers(stated)]
    said = {
        column: sorted({value for rule in covering if (value := getattr(rule, column))})
        for column in ("cancer_type", "sample_type")
    }
    if disputed := next((values for values in said.values() if len(values) > 1), None):
        return without_label(stated, disputed)
    return stated | {column: values[0] for column, values in said.items() if values}


def without_label(stated: Stated, candidates: Sequence[str]) -> Stated:
    rest = {column: cell for column, cell in stated.items() if column != "cancer_type"}
    return rest | {"disputed": " or ".join(candidates)}
