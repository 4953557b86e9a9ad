"""Two committees for all of a tumour's DNA, whichever parts of it were measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from primarysite.features.arrays import Floats, Mask
from primarysite.features.dna import array_of, profiles_of
from primarysite.features.encoding import encode, stacked, territory
from primarysite.features.landscape import Landscape
from primarysite.features.tumours import Scope, Tumours
from primarysite.features.vocabulary import Vocabulary
from primarysite.learning.calibration import Probabilities, softmax
from primarysite.learning.committee import Answer, Committee
from primarysite.learning.fusion import UNTRIED, fused, pooled
from primarysite.measurements import Kind
from primarysite.recipes.ensemble_parts.flooding import FloodWatch
from primarysite.recipes.ensemble_parts.reading import Reading

CALLS = ("", "exome", "panel", "unannotated", "small panel")
"""`Scope`, with the panels that cover less than `SMALL_PANEL` of an exome's calls set apart."""
PROFILES = ("", "copy number", "copy number as in training")
SMALL_PANEL = 0.03


class Mix(NamedTuple):
    """What was measured. Each mix has its own calibration."""

    calls: str = ""
    profile: str = ""
    spectrum: str = ""

    def __str__(self) -> str:
        return " + ".join(filter(None, self))


@dataclass(frozen=True)
class MixFit:
    weights: list[float]
    """Of each committee."""
    known: list[bool]
    """The types that had examples in this mix."""


@dataclass(frozen=True)
class DnaModel:
    vocabulary: Vocabulary
    landscape: Landscape
    committees: list[Committee]
    """One hardened against other laboratories, and one at home in the cohort's."""
    prior: Probabilities
    mixes: dict[str, MixFit]
    flood_watch: FloodWatch | None = None

    @property
    def kinds(self) -> list[Kind]:
        reads = {
            Kind.MUTATIONS: any(name in self.mixes for name in CALLS),
            Kind.SEGMENTS: PROFILES[1] in self.mixes,
            Kind.GENE_COPY_NUMBER: PROFILES[1] in self.mixes,
            Kind.SBS96: "spectrum" in self.mixes,
        }
        return [kind for kind, is_read in reads.items() if is_read]

    def tumours(self, readings: Sequence[Reading], features: pa.Table) -> Tumours:
        """Cut down to what the model has learnt to read."""
        scores = self.landscape.scores(features["calls"].combine_chunks())
        tumours = tumours_of(self.vocabulary, readings, features, scores)
        scope = tumours.scope
        for own, instead in (
            (Scope.EXOME, Scope.PANEL),
            (Scope.PANEL, Scope.NONE),
            (Scope.UNANNOTATED, Scope.NONE),
        ):
            if CALLS[own] not in self.mixes:
                scope = np.where(scope == own, instead, scope)
        tumours = tumours.within(scope, tumours.covered)
        return tumours.keeping(profile=PROFILES[1] in self.mixes, spectrum="spectrum" in self.mixes)

    def answers(self, tumours: Tumours) -> list[Answer]:
        inputs = stacked(encode(tumours, self.vocabulary))
        return [committee.answer(inputs) for committee in self.committees]

    def vote(self, tumours: Tumours) -> Probabilities:
        """The opinion of the tumours that have one, and zeros for the others."""
        vote = np.zeros((len(tumours), len(self.prior)))
        if len(rows := np.flatnonzero(self._fits(tumours)[1].any(axis=1))):
            own = tumours.take(rows)
            vote[rows] = self._opinion(own, self.answers(own))
        return vote

    def _opinion(self, tumours: Tumours, answers: Sequence[Answer]) -> Probabilities:
        """Zero for the types that had no examples in a tumour's mix."""
        weights, known = self._fits(tumours)
        return pooled(np.array([own.logits for own in answers]), weights.T[:, :, None], self.prior, known)

    def contributions(self, tumours: Tumours, answers: Sequence[Answer], contrast: Probabilities) -> Floats:
        weights, known = self._fits(tumours)
        known |= ~known.any(axis=1, keepdims=True)
        pairs = zip(answers, weights.T, strict=True)
        return np.asarray(sum(own.contributions(contrast * known * weight[:, None]) for own, weight in pairs))

    def _fits(self, tumours: Tumours) -> tuple[Probabilities, Mask]:
        unlearnt = MixFit(list(UNTRIED), [False] * len(self.prior))
        fits = [self.mixes.get(str(mix), unlearnt) for mix in mixes_of(tumours, self.vocabulary)]
        return np.array([fit.weights for fit in fits]), np.array([fit.known for fit in fits])

    def completed(
        self, tumours: Tumours, answers: Sequence[Answer], votes: Sequence[Probabilities]
    ) -> Probabilities:
        """The opinion on all of the DNA. A type never seen in that mix is judged on its parts."""
        opinion = self._opinion(tumours, answers)
        if (unlearnt := ~opinion.any(axis=1)).any():
            parts = (vote[unlearnt] for vote in votes)
            opinion[unlearnt] = reduce(partial(fused, weights=UNTRIED, prior=self.prior), parts)
        exome, panel = (self.mixes.get(CALLS[scope]) for scope in (Scope.EXOME, Scope.PANEL))
        if exome and panel and exome.known != panel.known:
            scope = np.where(tumours.scope == Scope.EXOME, Scope.PANEL, Scope.NONE)
            votes = [
                *votes,
                self.vote(tumours.within(scope, tumours.covered).keeping(profile=False, spectrum=False)),
            ]
        for vote in votes:
            opinion = fused(opinion, vote, (1, 0), self.prior)
        return opinion


def least_support(answers: Sequence[Answer]) -> Probabilities:
    """For each type, the probability from the member that doubts it most, overlooking one in eight."""
    members = softmax(np.concatenate([own.member_logits for own in answers]))
    return np.asarray(np.sort(members, axis=0)[len(members) // 8])


def tumours_of(
    vocabulary: Vocabulary, readings: Sequence[Reading], features: pa.Table, landscape: Floats
) -> Tumours:
    tumours = Tumours.of(
        vocabulary,
        features["calls"].combine_chunks(),
        np.array([reading.scope for reading in readings]),
        [reading.panel for reading in readings],
        landscape,
        profiles_of(features),
        array_of(features, "spectrum"),
    )
    return tumours.keeping(
        profile=np.array([reading.has_profile for reading in readings]),
        spectrum=np.array([reading.has_spectrum for reading in readings]),
    )


def mixes_of(tumours: Tumours, vocabulary: Vocabulary) -> list[Mix]:
    small = (tumours.scope == Scope.PANEL) & (territory(tumours, vocabulary)[:, 0] < SMALL_PANEL)
    calls = np.where(small, len(CALLS) - 1, tumours.scope)
    profiles = tumours.has_profile.astype(int) + tumours.has_detail
    return [
        Mix(CALLS[own], PROFILES[profile], "spectrum" if spectrum else "")
        for own, profile, spectrum in zip(calls, profiles, tumours.has_spectrum, strict=True)
    ]
