"""Noticing an exome that is flooded with inherited or formalin calls, when it has no allele fractions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from primarysite.features.arrays import Floats, Integers, Mask
from primarysite.features.encoding import stacked, substitutions
from primarysite.features.perturbation import Perturber
from primarysite.features.tumours import Scope, Tumours
from primarysite.learning.committee import Committee, Lesson, Schedule

_FEWEST_EXOMES = 200
_FALSE_ALARMS = 0.004
_SCHEDULE = Schedule(
    epochs=30, units=64, learning_rate=1e-2, weight_decay=0.05, input_dropout=0.1, hidden_dropout=0.1
)


@dataclass(frozen=True)
class FloodWatch:
    network: Committee
    bar: float
    """The log odds that few held-out exomes pass."""

    @classmethod
    def fit(cls, tumours: Tumours, folds: Integers, perturber: Perturber) -> Self | None:
        exomes, held_out = (
            tumours.take(np.flatnonzero((tumours.scope == Scope.EXOME) & part)).keeping(profile=False)
            for part in (folds % 3 > 0, folds % 3 == 0)
        )
        if min(len(exomes), len(held_out)) < _FEWEST_EXOMES:
            return None

        def lesson() -> Lesson:
            flooded = perturber.chance(exomes, 0.5)
            view = perturber.with_lost_calls(
                perturber.flooded(exomes, flooded), perturber.chance(exomes, 0.5)
            )
            targets = np.column_stack([~flooded, flooded]).astype(np.float32)
            return Lesson(stacked(substitutions(view)), targets, np.ones((len(exomes), 1), np.float32))

        network = Committee.fit(lesson, _SCHEDULE, perturber.rng, lambda _: None)
        return cls(network, max(0.0, float(np.quantile(_log_odds(network, held_out), 1 - _FALSE_ALARMS))))

    def is_flooded(self, tumours: Tumours) -> Mask:
        flooded = np.asarray(tumours.scope == Scope.EXOME)
        if flooded.any():
            flooded &= _log_odds(self.network, tumours) > self.bar
        return flooded


def _log_odds(network: Committee, tumours: Tumours) -> Floats:
    return np.asarray(np.diff(network.answer(stacked(substitutions(tumours))).logits)[:, 0])
