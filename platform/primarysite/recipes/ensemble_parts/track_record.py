"""How held-out calls fared, for each mix of inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from primarysite.features import levels
from primarysite.features.arrays import Integers
from primarysite.learning.calibration import Calibration, Probabilities
from primarysite.recipes.contract import TrackRecord
from primarysite.recipes.ensemble_parts.dna_model import PROFILES
from primarysite.wording import some

_WORDS = {
    "exome": "an exome",
    "panel": "a panel",
    "small panel": "a small panel",
    "unannotated": "calls without annotation",
    PROFILES[2]: "copy number",
    "spectrum": "a mutation spectrum",
    **{kind.value: word for kind, word in levels.WORDS.items()},
}


def tally(opinion: Probabilities, truth: Integers, calibration: Calibration) -> Integers:
    """Rows of: the true type, the call, whether it cleared the bar, and how many fared so."""
    scaled = calibration.scaled(opinion)
    outcomes = np.column_stack(
        [truth, scaled.argmax(axis=1), scaled.max(axis=1) >= calibration.confident_from]
    )
    return np.column_stack(np.unique(outcomes, axis=0, return_counts=True))


@dataclass(frozen=True)
class Tallies:
    spans: dict[str, list[int]]
    """The rows of each of the jury's keys. One array loads faster than hundreds."""
    rows: Integers

    @classmethod
    def of(cls, tallies: Mapping[str, Integers]) -> Self:
        ends = np.cumsum([len(own) for own in tallies.values()]).tolist()
        spans = {key: [end - len(own), end] for (key, own), end in zip(tallies.items(), ends, strict=True)}
        return cls(spans, np.concatenate(list(tallies.values())).astype(np.int32))

    def record(self, key: str, called: int, classes: Sequence[str]) -> TrackRecord:
        rows = self.rows[slice(*self.spans[key])]
        given, confident = dict[str, int](), dict[str, int]()
        for truth, _, is_confident, number in rows[rows[:, 1] == called].tolist():
            given[classes[truth]] = given.get(classes[truth], 0) + number
            if is_confident:
                confident[classes[truth]] = number
        return TrackRecord(_in_words(key), int(rows[rows[:, 0] == called, 3].sum()), given, confident)


def _in_words(key: str) -> str:
    parts = key.replace(" | ", " + ").split(" + ")
    words = some([_WORDS.get(part, part) for part in parts], len(parts))
    may_be_simulated = "panel" in key or PROFILES[1] in parts
    return words + (" (simulated from fuller data where the cohort had none)" if may_be_simulated else "")
