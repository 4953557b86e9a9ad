"""What a paper's analyses are given: the fitted pipeline, and its training and test samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from primarysite.measurements import Sample
from primarysite.recipes.contract import FEWEST_IN_A_MEAN, Features

_MARKERS_PROFILED = 60


@dataclass(frozen=True)
class Part:
    """Labelled samples as an estimator takes them. `X` is read when first asked for."""

    samples: Sequence[Sample]
    features: Features
    frame: Callable[[Any, Sequence[str] | None], pd.DataFrame]

    @cached_property
    def X(self) -> pd.DataFrame:
        return self.frame(self.features, None)

    @cached_property
    def y(self) -> NDArray[np.str_]:
        return np.array([sample.label for sample in self.samples])

    @cached_property
    def groups(self) -> NDArray[np.str_]:
        return np.array([sample.patient_key for sample in self.samples])

    def columns(self, names: Sequence[str]) -> pd.DataFrame:
        """Some columns of `X`, without reading the others."""
        return self.frame(self.features, list(names))

    def standardised(self, names: Sequence[str]) -> pd.DataFrame:
        """These columns' ranks as z-scores, which suit counts and betas alike. What is missing is 0."""
        ranks = pd.DataFrame(np.asarray(self.columns(names)), columns=list(names)).rank()
        return ((ranks - ranks.mean()) / ranks.std()).fillna(0)

    def where(self, chosen: NDArray[np.bool_]) -> "Part":
        rows = np.flatnonzero(chosen)
        return Part([self.samples[row] for row in rows.tolist()], self.features.take(rows), self.frame)


@dataclass(frozen=True)
class Study:
    """What an analysis is given. It may score on `test`, which can be empty, but never learn from it."""

    settings: Any
    pipeline: Pipeline
    """Whole, and fitted on `train`."""
    train: Part
    test: Part


Analysis = Callable[[Study], pd.DataFrame | None]
"""A table with no row about a sample or patient, or None where it does not apply."""


def marker_profiles(markers: pd.DataFrame, train: Part) -> pd.DataFrame:
    """Each type's mean of the best markers, taken from each node in turn."""
    place = markers.groupby("node", dropna=False).cumcount() if "node" in markers else np.zeros(len(markers))
    names = markers["feature"].iloc[np.argsort(np.asarray(place), kind="stable")].unique()[:_MARKERS_PROFILED]
    by_type = train.standardised(list(names)).groupby(train.y)
    means = (
        by_type.mean()[by_type.size() >= FEWEST_IN_A_MEAN].astype(float).round(3).rename_axis("cancer_type")
    )
    return means.melt(var_name="feature", value_name="value", ignore_index=False).reset_index()
