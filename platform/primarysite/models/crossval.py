"""Fitting on one split, and putting the splits' results together."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from primarysite.errors import PrimarysiteError
from primarysite.learning.metrics import LOWER_IS_BETTER
from primarysite.learning.paired import paired_tests
from primarysite.learning.sharing import sharing_steps
from primarysite.learning.splits import Split
from primarysite.measurements import Progress, Sample
from primarysite.models.bundle import FoldScores, Scores
from primarysite.models.evaluate import require_a_call, score
from primarysite.models.outcomes import Outcomes
from primarysite.models.trials import Values
from primarysite.recipes.contract import Features, Recipe


@dataclass(frozen=True)
class Labelled:
    samples: Sequence[Sample]
    features: Features

    def where(self, chosen: Sequence[bool] | NDArray[np.bool_]) -> "Labelled":
        rows = np.flatnonzero(chosen)
        return Labelled([self.samples[row] for row in rows.tolist()], self.features.take(rows))

    def split(self, split: Split) -> tuple["Labelled", "Labelled"]:
        """The training part and the test part."""
        labels, patients = [s.label for s in self.samples], [s.patient_key for s in self.samples]
        is_test = split.is_test(np.array(labels), patients)
        return self.where(~is_test), self.where(is_test)

    @property
    def classes(self) -> list[str]:
        return sorted({str(sample.label) for sample in self.samples})


@dataclass(frozen=True)
class Fold:
    """What one entrant gave on one split."""

    split: Split
    chosen: Values
    """By a search within its training part."""
    outcomes: Outcomes


def usable(
    recipe: Recipe, cohort: Labelled, lacking: Mapping[str | None, str] | None = None
) -> tuple[Labelled, Counter[str]]:
    """With how many were left out, by reason. `lacking` has other recipes' reasons, by sample key."""
    own = zip(cohort.samples, recipe.lacks(cohort.samples, cohort.features), strict=True)
    reasons = [reason or (lacking or {}).get(sample.sample_key) for sample, reason in own]
    kept, left_out = cohort.where([reason is None for reason in reasons]), Counter(filter(None, reasons))
    if len(kept.classes) < 2:
        why = "".join(f" {number:,} left out: {reason}" for reason, number in left_out.most_common(3))
        raise PrimarysiteError(
            f"Training needs samples of at least two types, and has {len(kept.classes)}.{why}"
        )
    return kept, left_out


def fit_split(
    recipe: Recipe, variants: Sequence[Values], cohort: Labelled, path: Sequence[Split], progress: Progress
) -> Iterator[Outcomes]:
    """Each variant's calls on the last split of `path`, in which each splits the training part before."""
    train = test = cohort
    for split in path:
        train, test = train.split(split)
    if not test.samples or len(train.classes) < 2:
        raise PrimarysiteError(
            f"{len(cohort.samples):,} samples are too few to split so: a part would be empty, or of one type."
        )
    with sharing_steps() if len(variants) > 1 else nullcontext():
        for values in variants:
            model = recipe.fit(train.samples, train.features, recipe.Settings.parse(values), progress)
            calls = model.calls(test.samples, test.features)
            require_a_call(calls)
            yield Outcomes.of(test.samples, calls, cohort.classes)


def search_table(tried: Collection[tuple[Values, Mapping[str, Any]]], metric: str) -> list[Values]:
    """From each point's scores on each fold: their mean and spread, best first. The earlier wins a tie."""
    points = list({repr(point): point for point, _ in tried}.values())
    rows = []
    for point in points:
        values = pd.Series([scores[metric] for own, scores in tried if own == point], dtype=float)
        rows.append(point | {metric: values.mean(), f"{metric}_sd": values.std()})
    return sorted(rows, key=lambda row: row[metric], reverse=metric not in LOWER_IS_BETTER)


def pooled_scores(folds: Sequence[Fold]) -> Scores:
    """Of all the splits' calls together, and of each."""
    scores = score(Outcomes.pooled([fold.outcomes for fold in folds]))
    scores.folds = [
        FoldScores(
            seed=fold.split.seed,
            fold=fold.split.fold + 1,
            chosen=fold.chosen,
            overall=score(fold.outcomes, in_full=False).overall,
        )
        for fold in folds
    ]
    return scores


def compare(entrants: Mapping[str, Sequence[Fold]]) -> tuple[dict[str, Scores], list[Values]]:
    """Each entrant's scores, and the paired tests, which use the samples that all of them classified."""
    pooled = {name: Outcomes.pooled([fold.outcomes for fold in folds]) for name, folds in entrants.items()}
    by_all = np.all([own.is_called for own in pooled.values()], axis=0)
    first = next(iter(pooled.values())).where(by_all)
    probabilities = {name: own.probabilities[by_all] for name, own in pooled.items()}
    tests = paired_tests(first.truth, probabilities, first.patients) if by_all.any() else []
    return {name: pooled_scores(folds) for name, folds in entrants.items()}, tests
