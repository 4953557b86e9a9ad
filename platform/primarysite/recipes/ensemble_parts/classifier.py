"""The fitted ensemble, and its calls."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from primarysite.features import levels
from primarysite.genome.cancer_types import ORGANS, arises_at, population_shares
from primarysite.learning.calibration import Calibration, Probabilities
from primarysite.measurements import Kind, Sample
from primarysite.recipes.contract import Call, Evidence, Prior
from primarysite.recipes.ensemble_parts.dna_model import DnaModel
from primarysite.recipes.ensemble_parts.evidence import contrast_of, strongest
from primarysite.recipes.ensemble_parts.hearing import Case, hear_dna, hear_matrix
from primarysite.recipes.ensemble_parts.jury import SEXES, Jury, sex_codes
from primarysite.recipes.ensemble_parts.matrix_model import MatrixModel
from primarysite.recipes.ensemble_parts.storage import to_files
from primarysite.wording import some

_BATCH = 500
_DIGITS = 12
_RIVAL = 0.1
_DISSENT = 0.3


@dataclass(frozen=True)
class Ensemble:
    classes: list[str]
    shares: Probabilities
    """Of the cohort."""
    dna: DnaModel | None
    matrices: list[MatrixModel]
    """In the order in which their opinions are joined."""
    jury: Jury
    saw_panels: bool

    def files(self) -> dict[str, bytes]:
        return to_files(self)

    @cached_property
    def panel_prior(self) -> Prior:
        """A panel is ordered in the clinic, where common cancers are commoner than in a research cohort.

        So the prior moves to the geometric mean of the cohort's mix and the population's. A cohort that has
        panels of its own already shows who gets one.
        """
        if self.saw_panels:
            return np.ones(len(self.classes))
        population = population_shares(dict(zip(self.classes, self.shares.tolist(), strict=True)))
        return np.asarray(
            np.sqrt(self.shares * [population[name] for name in self.classes]) / self.jury.prior
        )

    def calls(self, samples: Sequence[Sample], features: pa.Table, prior: Prior | None = None) -> list[Call]:
        weights = np.ones(len(self.classes)) if prior is None else prior
        return [
            call
            for start in range(0, len(samples), _BATCH)
            for call in self._calls(samples[start : start + _BATCH], features.slice(start, _BATCH), weights)
        ]

    def _calls(self, samples: Sequence[Sample], features: pa.Table, prior: Prior) -> Iterator[Call]:
        cases = [Case() for _ in samples]
        explainers = [hear_dna(self.dna, samples, features, cases)] if self.dna else []
        explainers += [hear_matrix(model, features, cases) for model in self.matrices]
        sexes = sex_codes(samples)
        verdicts = [self._verdict(case, sex, prior) for case, sex in zip(cases, sexes.tolist(), strict=True)]
        contrast = contrast_of(np.array([probabilities for probabilities, _ in verdicts]))
        evidence = [explain(contrast) for explain in explainers]
        for row, (sample, case) in enumerate(zip(samples, cases, strict=True)):
            probabilities, calibration = verdicts[row]
            if not probabilities.any():
                yield Call.unclassifiable(self._why_not(case))
                continue
            found = [item for own in evidence for item in own[row]]
            found += self._sex_evidence(case, sexes[row], probabilities)
            call = self._call(sample, case, probabilities, calibration)
            called = self.classes.index(str(call.cancer_type))
            record = self.jury.track_record(list(case.opinions), sexes[row], called, self.classes)
            yield replace(call, evidence=strongest(found), track_record=record)

    def _verdict(self, case: Case, sex: int, prior: Prior) -> tuple[Probabilities, Calibration]:
        if not case.opinions:
            return np.zeros(len(self.classes)), Calibration()
        joint, calibration = self.jury.verdict({name: own[None] for name, own in case.opinions.items()}, sex)
        weighted = joint[0] * prior * (self.panel_prior if case.on_panel else 1)
        if weighted.sum() > 0 and joint[0][prior > 0].sum() < _RIVAL:
            case.doubts.append(
                f"It looks more like {self.classes[joint[0].argmax()]}, which the prior rules out."
            )
        return weighted / max(weighted.sum(), 1e-300), calibration

    def _call(
        self, sample: Sample, case: Case, probabilities: Probabilities, calibration: Calibration
    ) -> Call:
        weaknesses = list(case.weaknesses.values())
        all_weak = len(weaknesses) == len(case.opinions)
        inputs = [kind for kind in Kind if kind in case.votes]
        doubts = case.doubts + (weaknesses if all_weak else [])
        if len(case.opinions) == 1 and case.least_support is not None:
            called = probabilities.argmax()
            if probabilities[called] >= calibration.confident_from and case.least_support[called] < _DISSENT:
                doubts.append("The model's networks disagree, as they do on types that it does not know.")
        call = Call.of(probabilities.round(_DIGITS), self.classes, calibration, inputs, doubts)
        votes = {str(kind): self._best(case.votes[kind], sample) for kind in inputs}
        notes = [*case.notes, *([] if all_weak else weaknesses), *self._notes(sample, case, votes)]
        return replace(call, warnings=[*doubts, *notes], votes=votes, organ=_organ(call.probabilities))

    def _best(self, vote: Probabilities, sample: Sample) -> tuple[str, float]:
        possible = vote * (self.jury.sex_odds[sex_codes([sample])[0]] > 0)
        vote = possible / possible.sum() if possible.any() else vote
        return self.classes[vote.argmax()], round(float(vote.max()), 6)

    def _notes(self, sample: Sample, case: Case, votes: dict[str, tuple[str, float]]) -> Iterator[str]:
        for kind, word in levels.WORDS.items():
            if kind in votes and sample.biopsy_site and arises_at(votes[kind][0], sample.biopsy_site):
                yield (
                    f"Its {word} says {votes[kind][0]}, which arises at the biopsy site, "
                    f"{sample.biopsy_site}. It may be reading the tissue around the tumour."
                )
        learnt = {model.scaling.kind for model in self.matrices}
        for kind, assay in sample.assays.items():
            if (word := levels.WORDS.get(kind, "")) and kind not in learnt:
                yield f"Its {word} was not read: the model was not trained on any."
            elif word and assay.unit in levels.RELATIVE:
                unit = levels.RELATIVE[assay.unit]
                yield f"Its {word} is in {unit}, which cannot be read. Pass counts, TPM or FPKM."
        considered = np.any(list(case.opinions.values()), axis=0)
        if not considered.all():
            unseen = some(np.array(self.classes)[~considered])
            yield f"The model has never seen {unseen} in such data, and can neither call nor exclude them."

    def _sex_evidence(self, case: Case, sex: int, probabilities: Probabilities) -> list[Evidence]:
        if sex == len(SEXES):
            return []
        odds, called = self.jury.sex_odds[sex], probabilities.argmax()
        rivals = np.mean(list(case.opinions.values()), axis=0) * (np.arange(len(odds)) != called) + 1e-12
        return [
            Evidence("sex", SEXES[sex], round(math.log(odds[called] * rivals.sum() / (rivals @ odds)), 3))
        ]

    def _why_not(self, case: Case) -> str:
        if case.opinions:
            return "Its sex and the prior rule out every type that the model knows from these kinds of data."
        kinds = [*(self.dna.kinds if self.dna else []), *(model.scaling.kind for model in self.matrices)]
        return " ".join([f"It has nothing that the model can read: {some(kinds, len(kinds))}.", *case.notes])


def _organ(probabilities: dict[str, float]) -> tuple[str, float] | None:
    for organ, types in ORGANS.items():
        own = sorted(probabilities.get(name, 0.0) for name in types)
        if own[-2] >= _RIVAL and sum(own) > 0.5:
            return organ, round(sum(own), 6)
    return None
