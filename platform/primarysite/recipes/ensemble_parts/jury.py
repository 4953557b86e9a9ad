"""From each kind's opinion to one calibrated answer, for every mix of inputs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from primarysite.features import levels
from primarysite.features.arrays import Integers
from primarysite.genome.cancer_types import ONLY_IN
from primarysite.learning.calibration import FEWEST_SAMPLES, PRECISION, Calibration, Probabilities
from primarysite.learning.fusion import UNTRIED, best_weights, fused
from primarysite.measurements import Sample
from primarysite.recipes.contract import TrackRecord
from primarysite.recipes.ensemble_parts.dna_model import PROFILES
from primarysite.recipes.ensemble_parts.plan import HeldOut, Plan
from primarysite.recipes.ensemble_parts.track_record import Tallies, tally

SEXES = ("female", "male")
_SEX = "sex"
_PRECISION_FROM_LITTLE = 0.93
_GAIN, _NOISY_GAIN = 0.05, 0.15
_LEAST_SURE, _SURE_ENOUGH = 0.18, 0.9


@dataclass(frozen=True)
class Jury:
    """Opinions are joined one at a time, in a fixed order. Keys name those joined so far."""

    prior: Probabilities
    sex_odds: Probabilities
    """The chance of each of `SEXES` in each type, then a row of ones for an unknown sex."""
    weights: dict[str, list[float]]
    calibrations: dict[str, Calibration]
    tallies: Tallies | None = None

    @classmethod
    def fit(
        cls,
        samples: Sequence[Sample],
        plan: Plan,
        dna: Mapping[str, HeldOut],
        matrices: Mapping[str, HeldOut],
    ) -> Self:
        sexes = sex_codes(samples)
        jury = cls(plan.prior, _sex_odds(sexes, plan), {}, {})
        names = list(matrices)
        starts = [(mix, own, names) for mix, own in dna.items()]
        starts += [(name, matrices[name], names[place + 1 :]) for place, name in enumerate(names)]
        tallies = {}

        def calibrate(parts: Sequence[str], opinion: Probabilities, truth: Integers, key: str) -> None:
            calibration = jury.calibrations[key] = _calibrated(parts, opinion, truth, plan.members)
            tallies[key] = tally(opinion, truth, calibration)

        for name, first, later in starts:
            for parts, (rows, opinion) in jury._joined((name,), first, {n: matrices[n] for n in later}, plan):
                truth, stated = plan.labels[rows], sexes[rows] < len(SEXES)
                calibrate(parts, opinion, truth, _key(parts))
                if stated.sum() >= FEWEST_SAMPLES:
                    with_sex = _normalised(opinion * jury.sex_odds[sexes[rows]])
                    calibrate(parts, with_sex[stated], truth[stated], _key([*parts, _SEX]))
        return replace(jury, tallies=Tallies.of(tallies))

    def _joined(
        self, parts: tuple[str, ...], first: HeldOut, later: Mapping[str, HeldOut], plan: Plan
    ) -> Iterator[tuple[tuple[str, ...], HeldOut]]:
        """This opinion, and its fusions with later ones that enough samples have. Their weights are noted."""
        yield parts, first
        for place, (name, second) in enumerate(later.items()):
            rows, left, right = np.intersect1d(first.rows, second.rows, return_indices=True)
            if len(rows) >= 2 * FEWEST_SAMPLES:
                pair = first.probabilities[left], second.probabilities[right]
                weights = self.weights[_key([*parts, name])] = best_weights(
                    *pair, plan.labels[rows], self.prior
                )
                joint = HeldOut(rows, fused(*pair, weights, self.prior))
                yield from self._joined((*parts, name), joint, dict(list(later.items())[place + 1 :]), plan)

    def verdict(self, opinions: Mapping[str, Probabilities], sex: int) -> tuple[Probabilities, Calibration]:
        """For samples of one mix and sex. All zero where the sex rules out every type that is known."""
        parts = list(opinions)
        joint = opinions[parts[0]]
        for number, name in enumerate(parts[1:], 2):
            joint = fused(joint, opinions[name], self.weights.get(_key(parts[:number]), UNTRIED), self.prior)
        calibration = self._calibration(parts, sex)
        return calibration.scaled(_normalised(joint * self.sex_odds[sex])), calibration

    def track_record(
        self, parts: Sequence[str], sex: int, called: int, classes: Sequence[str]
    ) -> TrackRecord | None:
        key = self._calibrated_key(parts, sex)
        return self.tallies.record(key, called, classes) if key and self.tallies else None

    def _calibrated_key(self, parts: Sequence[str], sex: int) -> str | None:
        keys = (_key([*parts, _SEX] if sex < len(SEXES) else parts), _key(parts))
        return next((key for key in keys if key in self.calibrations), None)

    def _calibration(self, parts: list[str], sex: int) -> Calibration:
        if key := self._calibrated_key(parts, sex):
            return self.calibrations[key]
        # Kinds too seldom seen together are held to the strictest of their own bars that can be met.
        names = (
            own for name in parts for own in ([name] if name in self.calibrations else name.split(" + "))
        )
        own = [self.calibrations[name] for name in names]
        bars = [calibration.confident_from for calibration in own]
        bar = max([bar for bar in bars if bar <= 1] or bars)
        return Calibration(1.0, bar, min(calibration.set_from for calibration in own))


def sex_codes(samples: Sequence[Sample]) -> Integers:
    return np.array([SEXES.index(sample.sex) if sample.sex in SEXES else len(SEXES) for sample in samples])


def _sex_odds(sexes: Integers, plan: Plan) -> Probabilities:
    seen = np.zeros((len(SEXES) + 1, len(plan.classes)))
    np.add.at(seen, (sexes, plan.labels), 1)
    possible = np.array([[ONLY_IN.get(name, sex) == sex for name in plan.classes] for sex in SEXES])
    odds = (seen[:-1] + 1) * possible
    return np.vstack([odds / odds.sum(axis=0), np.ones(len(plan.classes))])


def _calibrated(parts: Sequence[str], opinion: Probabilities, truth: Integers, members: int) -> Calibration:
    # DNA short of the cohort's own would too seldom be right 95% of the time to be of use.
    is_rich = parts[-1] in levels.KINDS or PROFILES[2] in parts[0]
    # These answers are single members'. Their committee errs less, above all on noisy copy number.
    cooling = 1 - (_NOISY_GAIN if PROFILES[1] in parts[0] and not is_rich else _GAIN) * (1 - 1 / members)
    calibration = Calibration.fit(
        opinion, truth, PRECISION if is_rich else _PRECISION_FROM_LITTLE, cooling=cooling
    )
    if len(truth) < FEWEST_SAMPLES:
        return calibration
    # Precision is measured on known types. Tumours of other types gather among the least sure calls.
    least_sure = float(np.quantile(calibration.scaled(opinion).max(axis=1), _LEAST_SURE))
    return replace(calibration, confident_from=max(calibration.confident_from, min(least_sure, _SURE_ENOUGH)))


def _normalised(weights: Probabilities) -> Probabilities:
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300))


def _key(parts: Sequence[str]) -> str:
    return " | ".join(parts)
