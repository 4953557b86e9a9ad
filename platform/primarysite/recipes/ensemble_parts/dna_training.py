"""Teaching the DNA committees every mix of inputs, from copies of tumours cut down and perturbed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from primarysite.features.arrays import Mask
from primarysite.features.dna import profiles_of
from primarysite.features.encoding import encode, stacked
from primarysite.features.landscape import Landscape
from primarysite.features.perturbation import Perturber
from primarysite.features.tumours import Scope, Tumours
from primarysite.features.vocabulary import HIDDEN, Vocabulary
from primarysite.genome.panels import packaged_panels
from primarysite.learning.calibration import among
from primarysite.learning.committee import Committee, Lesson, Schedule
from primarysite.learning.fusion import best_weights, fused
from primarysite.recipes.ensemble_parts.dna_model import CALLS, PROFILES, DnaModel, Mix, MixFit, tumours_of
from primarysite.recipes.ensemble_parts.flooding import FloodWatch
from primarysite.recipes.ensemble_parts.plan import HeldOut, Plan
from primarysite.recipes.ensemble_parts.reading import Reading


class Diet(NamedTuple):
    """The chance that a copy of a tumour is treated so."""

    on_panel: float
    perturbed: float
    keeps_profile: float
    keeps_spectrum: float
    label_smoothing: float
    blended: bool


HARDENED = Diet(
    on_panel=0.45, perturbed=0.6, keeps_profile=0.65, keeps_spectrum=0.4, label_smoothing=0.1, blended=False
)
AT_HOME = Diet(
    on_panel=0.05, perturbed=0.1, keeps_profile=0.8, keeps_spectrum=0.7, label_smoothing=0, blended=True
)
_KEEPS_CALLS, _UNANNOTATED, _SMALL_PANEL, _NOISE = 0.9, 0.03, 0.25, 0.03


def fit_dna(
    readings: Sequence[Reading],
    features: pa.Table,
    plan: Plan,
    schedule: Schedule,
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> tuple[DnaModel, dict[str, HeldOut]]:
    own_panels = sorted(
        {reading.panel for reading in readings if reading.panel and not reading.doubts}, key=sorted
    )
    lists = features["calls"].combine_chunks()
    shown = np.where(plan.folds < plan.members, HIDDEN, plan.labels)
    vocabulary = Vocabulary.learn(lists, profiles_of(features), shown, own_panels)
    exomes = np.array([reading.scope == Scope.EXOME for reading in readings])
    landscape, scores = Landscape.learn(lists, exomes, plan.labels, len(plan.classes), plan.folds)
    tumours = tumours_of(vocabulary, readings, features, scores)
    perturber = Perturber(vocabulary, [*packaged_panels().values(), *own_panels], rng)

    def committee(diet: Diet, done: float) -> Committee:
        lessons = partial(_lesson, tumours, plan, perturber, diet)
        return Committee.fit(lessons, schedule, rng, lambda fraction: progress(done + fraction / 2))

    committees = [committee(HARDENED, 0), committee(AT_HOME, 0.5)]

    mixes, held_out = {}, {}
    for mix, able in _mixes(tumours):
        known = np.bincount(plan.labels[able], minlength=len(plan.classes)) > 0
        rows = np.intersect1d(plan.held_out, np.flatnonzero(able))
        inputs = stacked(encode(_as_mix(tumours.take(rows), mix, perturber), vocabulary))
        first, second = (among(own.held_out_logits(inputs, plan.folds[rows]), known) for own in committees)
        weights = best_weights(first, second, plan.labels[rows], plan.prior)
        mixes[str(mix)] = MixFit(weights, known.tolist())
        held_out[str(mix)] = HeldOut(rows, fused(first, second, weights, plan.prior))
    return DnaModel(vocabulary, landscape, committees, plan.prior, mixes), held_out


def with_flood_watch(
    model: DnaModel, readings: Sequence[Reading], features: pa.Table, plan: Plan, rng: np.random.Generator
) -> DnaModel:
    tumours = model.tumours(readings, features)
    return replace(
        model, flood_watch=FloodWatch.fit(tumours, plan.folds, Perturber(model.vocabulary, [], rng))
    )


def _lesson(tumours: Tumours, plan: Plan, perturber: Perturber, diet: Diet) -> Lesson:
    def chance(probability: float) -> Mask:
        return perturber.chance(tumours, probability)

    alike = (plan.labels * len(Scope) + tumours.scope) * 2 + tumours.has_profile
    view = perturber.recombined(tumours, plan.partners(alike, perturber.rng))
    on_panel = (view.scope == Scope.PANEL) | (chance(diet.on_panel) & (view.scope == Scope.EXOME))
    calls = (view.scope != Scope.NONE) & (chance(_KEEPS_CALLS) | ~(view.has_profile | view.has_spectrum))
    spectrum = (
        view.has_spectrum & ~(calls & on_panel) & (chance(diet.keeps_spectrum) | ~(calls | view.has_profile))
    )
    view = view.keeping(True, chance(diet.keeps_profile) | ~(calls | spectrum), True, spectrum)
    scope = np.where(chance(_UNANNOTATED) & ~on_panel, Scope.UNANNOTATED, view.scope) * calls
    cut = on_panel & ((scope == Scope.EXOME) | chance(diet.on_panel))
    view = perturber.on_panels(replace(view, scope=scope), cut, _SMALL_PANEL)
    foreign = chance(diet.perturbed) | (cut & chance(0.9))
    view = perturber.with_other_profiles(perturber.with_other_calls(view, foreign), foreign)

    # Noise belongs to no type. Shown none, a network would be as sure of it as of a tumour.
    noise = chance(_NOISE)
    view = perturber.as_noise(view, noise)
    targets = np.where(noise[:, None], plan.prior.astype(np.float32), plan.targets(diet.label_smoothing))
    groups = (view.scope * 2 + view.has_profile) * 2 + view.has_spectrum
    lesson = Lesson(stacked(encode(view, perturber.vocabulary)), targets, plan.weights(groups))
    return lesson.blended(plan.partners(groups, perturber.rng), perturber.rng) if diet.blended else lesson


def _mixes(tumours: Tumours) -> Iterator[tuple[Mix, Mask]]:
    """Each mix that can be made from some of the tumours, and from which."""
    exome, panel, unannotated = (
        tumours.scope == scope for scope in (Scope.EXOME, Scope.PANEL, Scope.UNANNOTATED)
    )
    calls = zip(CALLS, (True, exome, exome | panel, exome | unannotated, exome | panel), strict=True)
    profiles = zip(PROFILES, (True, tumours.has_profile, tumours.has_detail), strict=True)
    for parts in product(calls, profiles, (("", True), ("spectrum", tumours.has_spectrum))):
        mix, able = Mix(*(name for name, _ in parts)), parts[0][1] & parts[1][1] & parts[2][1]
        if any(mix) and np.any(able) and not (mix.spectrum and "panel" in mix.calls):
            yield mix, np.asarray(able)


def _as_mix(tumours: Tumours, mix: Mix, perturber: Perturber) -> Tumours:
    """A mix that the cohort does not hold as such will come from another laboratory, and is perturbed."""
    everyone = np.ones(len(tumours), dtype=np.bool_)
    foreign = tumours.has_detail & (mix.profile == PROFILES[1])
    if "panel" in mix.calls:
        cut = (tumours.scope == Scope.EXOME) | (mix.calls != CALLS[Scope.PANEL])
        tumours = perturber.on_panels(tumours, cut, small=float(mix.calls != CALLS[Scope.PANEL]))
        foreign |= cut
    else:
        tumours = tumours.within(everyone * CALLS.index(mix.calls), tumours.covered)
    tumours = tumours.keeping(True, bool(mix.profile), mix.profile == PROFILES[2], bool(mix.spectrum))
    tumours = perturber.with_other_calls(tumours, foreign)
    return perturber.with_other_profiles(tumours, foreign & (mix.profile == PROFILES[1]))
