"""What the published methods share: from a scikit-learn pipeline to a calibrated, storable classifier."""

import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from primarysite.errors import PrimarysiteError
from primarysite.learning.calibration import FEWEST_SAMPLES, Calibration
from primarysite.learning.comparators import COMPARATORS
from primarysite.learning.sharing import memory_for
from primarysite.learning.splits import held_out
from primarysite.measurements import Kind, Progress, Sample, no_progress
from primarysite.recipes.contract import Call, Features
from primarysite.recipes.fitted import Fitted, uncalibrated
from primarysite.recipes.outlines import PaperSettings as PaperSettings
from primarysite.recipes.study import Analysis, Part

# AdaBoost's probabilities are nearly flat, and naive Bayes's nearly certain.
_LOG_TEMPERATURES = (-7.0, 4.0)


def classifier_or(own: BaseEstimator, settings: PaperSettings) -> BaseEstimator:
    """The comparator that the settings name, or else the paper's own classifier."""
    return COMPARATORS[settings.classifier](settings.seed) if settings.classifier in COMPARATORS else own


def columns_of(features: Any, columns: Sequence[str] | None = None) -> pd.DataFrame:
    """The frame of a recipe whose features are an Arrow table of numbers."""
    frame: pd.DataFrame = (features if columns is None else features.select(columns)).to_pandas()
    return frame


@dataclass(frozen=True)
class Method:
    """A recipe module ends with `METHOD = Method(...)` and `fit, load = METHOD.fit, METHOD.load`."""

    estimator: Callable[[Any], Pipeline]
    kinds: Sequence[Kind]
    """A setting `kind` narrows them to that one."""
    frame: Callable[[Any, Sequence[str] | None], pd.DataFrame] = columns_of
    """From features to the estimator's input: all columns, or those named, in that order."""
    markers: Analysis | None = None
    """`feature` and `score`, best first; optionally `node`, the type or group that a marker is for."""
    analyses: Mapping[str, Analysis] = field(default_factory=dict)
    """Quick ones, which every training runs."""
    slow_analyses: Mapping[str, Analysis] = field(default_factory=dict)
    """Those that `primarysite analyse` runs."""
    remember: Callable[[Part], dict[str, Any]] = lambda train: {}
    """JSON about the training samples, kept as `Fitted.notes`."""
    review: Callable[[Fitted, Sequence[Sample], Any, pd.DataFrame, list[Call]], list[Call]] | None = None
    """Amends the calls, given the model, the samples, their features and their frame."""
    per_sample: Mapping[str, Callable[[Sample], Any]] = field(default_factory=dict)
    """More facts for the steps whose `fit` takes them by these names."""
    stored_types: Collection[type] = ()
    """Classes that a bundle may hold besides those of `learning.storage`."""

    def fit(self, samples: Sequence[Sample], features: Features, settings: Any, progress: Progress) -> Fitted:
        train = Part(samples, features, self.frame)
        whole = self.fit_pipeline(train, settings, partial(progress, "fitting"))
        calibration = self._calibration(train, settings, partial(progress, "calibrating"))
        kinds = [Kind(settings.kind)] if hasattr(settings, "kind") else list(self.kinds)
        return Fitted(self, *_for_new_samples(whole), calibration, kinds, self.remember(train), whole)

    def load(self, files: Mapping[str, bytes], classes: list[str]) -> Fitted:
        return Fitted.from_files(self, files, classes)

    def fit_pipeline(
        self, train: Part, settings: Any, on_round: Callable[[float], None] | None = None
    ) -> Pipeline:
        """A step whose `fit` takes `groups` gets each row's patient; one that takes `on_round`, progress."""
        pipeline = self.estimator(settings)
        if memory := memory_for(tuple((own.patient_key, own.sample_id) for own in train.samples)):
            pipeline.memory = memory
        offered: dict[str, Any] = {"groups": train.groups, "on_round": on_round or partial(no_progress, "")}
        offered |= {key: np.array(list(map(fact, train.samples))) for key, fact in self.per_sample.items()}
        given: dict[str, Any] = {}
        for name, step in pipeline.steps:
            given |= {f"{name}__{key}": own for key, own in offered.items() if has_fit_parameter(step, key)}
            if hasattr(step, "fit_resample"):  # The rows are no longer the samples.
                offered = {"on_round": offered["on_round"]}
        # Not `train.X`, which would stay in memory.
        frame = self.frame(train.features, None)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            try:
                return pipeline.fit(frame, train.y, **given)
            except ValueError as error:  # scikit-learn's way to say that the data do not suit a step.
                cause = str(error).partition("\n")[0]
                raise PrimarysiteError(f"The recipe cannot learn from these samples: {cause}") from error

    def _calibration(self, train: Part, settings: Any, on_round: Callable[[float], None]) -> Calibration:
        """Every step is fitted again, since a selection that saw these patients would flatter it."""
        aside = held_out(train.y, train.groups, settings.calibration_fraction, settings.seed)
        if aside.sum() < FEWEST_SAMPLES:
            return Calibration()
        try:
            columns, steps = _for_new_samples(self.fit_pipeline(train.where(~aside), settings, on_round))
        except PrimarysiteError:  # All the patients may suffice where some did not.
            return Calibration()
        known = train.where(aside & np.isin(train.y, steps[-1].classes_))
        truth = np.searchsorted(steps[-1].classes_, known.y)
        probabilities = uncalibrated(steps, known.columns(columns))
        return Calibration.fit(probabilities, truth, log_temperatures=_LOG_TEMPERATURES)


def _for_new_samples(pipeline: Pipeline) -> tuple[list[str], list[BaseEstimator]]:
    """Selectors at the start come down to a list of columns, so the others are neither read nor stored."""
    steps = [step for _, step in pipeline.steps if not hasattr(step, "fit_resample")]
    columns = np.asarray(pipeline.feature_names_in_)
    while isinstance(steps[0], SelectorMixin):
        columns = columns[steps.pop(0).get_support()]
    if hasattr(steps[0], "narrowed"):  # A classifier that selects for itself.
        support, steps[0] = steps[0].narrowed()
        columns = columns[support]
    return columns.tolist(), steps
