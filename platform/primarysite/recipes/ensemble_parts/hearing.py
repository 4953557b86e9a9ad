"""What each model makes of a batch of samples: opinions, votes, and reasons for doubt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from primarysite.features.arrays import Mask
from primarysite.features.calls import SUBSTITUTIONS, Effect
from primarysite.features.encoding import FLAT, counts, spread
from primarysite.features.levels import WORDS, of_kind
from primarysite.features.tumours import Scope, Tumours
from primarysite.learning.calibration import Probabilities
from primarysite.measurements import Kind, Sample
from primarysite.recipes.contract import Evidence
from primarysite.recipes.ensemble_parts.dna_model import DnaModel, least_support, mixes_of
from primarysite.recipes.ensemble_parts.evidence import dna_evidence, matrix_evidence
from primarysite.recipes.ensemble_parts.matrix_model import MatrixModel
from primarysite.recipes.ensemble_parts.reading import Reading

Explain = Callable[[Probabilities], list[list[Evidence]]]
"""Each sample's evidence, given its call against its rivals."""

_FEW_CALLS, _MANY_CALLS = 10, 75
_DRIVERS = 100
_EVEN_SPECTRUM, _SURELY_UNEVEN = 11.07, 20.52
"""The 95th and 99.9th percentiles of chi-squared with five degrees of freedom."""
_SURE_ALONE = 0.7
_LEAST_READ, _ENOUGH_READ = 0.3, 0.7


@dataclass
class Case:
    """All that was said of one sample."""

    opinions: dict[str, Probabilities] = field(default_factory=dict)
    votes: dict[Kind, Probabilities] = field(default_factory=dict)
    on_panel: bool = False
    least_support: Probabilities | None = None
    """Of DNA measured as in training, on which the members of both committees should agree."""
    doubts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    weaknesses: dict[str, str] = field(default_factory=dict)
    """By opinion. They are doubts only if every opinion has one."""


def hear_dna(
    model: DnaModel, samples: Sequence[Sample], features: pa.Table, cases: Sequence[Case]
) -> Explain:
    readings = Reading.of(samples, features)
    tumours = model.tumours(readings, features)
    votes = [
        model.vote(tumours.keeping(profile=False, spectrum=False)),
        model.vote(tumours.keeping(calls=False, spectrum=False)),
        model.vote(tumours.keeping(calls=False, profile=False)),
    ]
    answers = model.answers(tumours)
    opinions, support = model.completed(tumours, answers, votes), least_support(answers)
    profile_kinds = [Kind.SEGMENTS if Kind.SEGMENTS in s.assays else Kind.GENE_COPY_NUMBER for s in samples]
    near_empty, like_noise = _near_empty(tumours), _like_noise(tumours)
    flooded = model.flood_watch.is_flooded(tumours) if model.flood_watch else np.zeros(len(tumours), bool)
    rests_on_calls = votes[1].max(axis=1) < _SURE_ALONE
    at_home = tumours.has_detail & (tumours.scope == Scope.EXOME)
    for row, mix in enumerate(mixes_of(tumours, model.vocabulary)):
        case, reading = cases[row], readings[row]
        case.doubts += reading.doubts
        case.notes += reading.notes
        if not opinions[row].any():
            continue
        case.opinions[str(mix)] = opinions[row]
        case.on_panel = reading.scope == Scope.PANEL
        case.least_support = support[row] if at_home[row] else None
        for kind, vote in zip((Kind.MUTATIONS, profile_kinds[row], Kind.SBS96), votes, strict=True):
            if vote[row].any():
                case.votes[kind] = vote[row]
        if near_empty[row]:
            case.weaknesses[str(mix)] = (
                "Its DNA shows no driver, few mutations that can be read and no clear change of copy number, "
                "as would normal tissue or a sample with little tumour."
            )
        elif like_noise[row] and rests_on_calls[row]:
            case.weaknesses[str(mix)] = "Its mutations favour no substitution, as would noise."
        elif flooded[row] and rests_on_calls[row]:
            case.weaknesses[str(mix)] = (
                "Most of its mutations look like inherited variants or formalin damage. Filter them against "
                "a normal or gnomAD, or pass a file with allele fractions."
            )
    return partial(dna_evidence, model, tumours, answers, features["calls"].combine_chunks(), profile_kinds)


def _near_empty(tumours: Tumours) -> Mask:
    calls = tumours.calls
    is_driver = (calls.hotspot >= 0) | (
        (calls.gene >= 0) & (calls.gene < _DRIVERS) & (calls.effect != Effect.SILENT)
    )
    total, drivers = (np.bincount(rows, minlength=len(tumours)) for rows in (calls.row, calls.row[is_driver]))
    total = np.where(tumours.scope == Scope.UNANNOTATED, 0, total)
    total = np.where(tumours.scope == Scope.NONE, np.nansum(tumours.spectrum, axis=1), total)
    return np.asarray((drivers == 0) & (total < _FEW_CALLS) & (spread(tumours.bins)[:, 0] < FLAT))


def _like_noise(tumours: Tumours) -> Mask:
    """By a G-test against six equally common substitutions. Any mutational process favours some."""
    calls = tumours.calls
    seen = counts(calls.row, calls.channel, (len(tumours), len(SUBSTITUTIONS)))
    g = 2 * (seen * np.log(np.maximum(seen, 1e-9) / (seen.mean(axis=1, keepdims=True) + 1e-9))).sum(axis=1)
    hotspots = np.bincount(calls.row[calls.hotspot >= 0], minlength=len(tumours))
    # Among many calls, a hotspot may be hit by chance, and the test can be stricter.
    is_even = (seen.sum(axis=1) >= _MANY_CALLS) & (g < _SURELY_UNEVEN)
    return np.asarray((seen.sum(axis=1) >= _FEW_CALLS) & (g < _EVEN_SPECTRUM) & (hotspots == 0) | is_even)


def hear_matrix(model: MatrixModel, features: pa.Table, cases: Sequence[Case]) -> Explain:
    kind, word = model.scaling.kind, WORDS[model.scaling.kind]
    rows = np.flatnonzero(np.asarray(features[kind.value].is_valid()))
    values = model.scaling.values(of_kind(features, kind))
    inputs = model.scaling.inputs(values)
    answer = model.committee.answer(inputs)
    opinions = model.opinion(answer)
    called = opinions.argmax(axis=1)
    unusual, like_normal = model.is_unusual(inputs, called), model.looks_normal(inputs, called)
    shares = np.isfinite(values).mean(axis=1)
    for place, (row, opinion, share) in enumerate(zip(rows.tolist(), opinions, shares, strict=True)):
        case, lacking = cases[row], f"Its {word} has only {share:.0%} of the features that the model reads"
        if share < _LEAST_READ:
            case.notes.append(f"{lacking}, and was not read.")
            continue
        case.opinions[kind] = case.votes[kind] = opinion
        if share < _ENOUGH_READ:
            case.weaknesses[kind] = f"{lacking}."
        elif unusual[place]:
            case.weaknesses[kind] = (
                f"Its {word} is unlike that of the nearest type in training. It may be of another type, "
                "normal tissue, or from another platform."
            )
        elif like_normal[place]:
            case.weaknesses[kind] = (
                f"Its {word} shows fewer marks of malignancy than most tumours of the nearest type. "
                "It may be normal tissue, or hold little tumour."
            )

    def explain(contrast: Probabilities) -> list[list[Evidence]]:
        own = dict(zip(rows.tolist(), matrix_evidence(model, answer, contrast[rows]), strict=True))
        return [own[row] if kind in case.votes else [] for row, case in enumerate(cases)]

    return explain
