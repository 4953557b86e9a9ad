"""What the published methods share: from a scikit-learn pipeline to a calibrated, storable classifier."""

import json
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from primarysite.errors import PrimarysiteError
from primarysite.learning import storage
from primarysite.learning.calibration import FEWEST_SAMPLES, Calibration, reweighted
from primarysite.learning.comparators import COMPARATORS, probabilities_of
from primarysite.learning.sharing import memory_for
from primarysite.learning.splits import held_out
from primarysite.measurements import Kind, Progress, Sample, no_progress
from primarysite.recipes.contract import FEWEST_IN_A_MEAN, Call, Features, Prior
from primarysite.recipes.outlines import PaperSettings as PaperSettings

# Votes of neighbours or trees are often zero, which no temperature could soften.
_LEAST_PROBABILITY = 1e-3
# AdaBoost's probabilities are nearly flat, and naive Bayes's nearly certain.
_LOG_TEMPERATURES = (-7.0, 4.0)
_MARKERS_PROFILED = 60


def classifier_or(own: BaseEstimator, settings: PaperSettings) -> BaseEstimator:
    """The comparator that the settings name, or else the paper's own classifier."""
    return COMPARATORS[settings.classifier](settings.seed) if settings.classifier in COMPARATORS else own


def columns_of(features: Any, columns: Sequence[str] | None = None) -> pd.DataFrame:
    """The frame of a recipe whose features are an Arrow table of numbers."""
    frame: pd.DataFrame = (features if columns is None else features.select(columns)).to_pandas()
    return frame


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
    review: Callable[["Fitted", Sequence[Sample], Any, pd.DataFrame, list[Call]], list[Call]] | None = None
    """Amends the calls, given the model, the samples, their features and their frame."""
    per_sample: Mapping[str, Callable[[Sample], Any]] = field(default_factory=dict)
    """More facts for the steps whose `fit` takes them by these names."""
    stored_types: Collection[type] = ()
    """Classes that a bundle may hold besides those of `learning.storage`."""

    def fit(
        self, samples: Sequence[Sample], features: Features, settings: Any, progress: Progress
    ) -> "Fitted":
        train = Part(samples, features, self.frame)
        whole = self.fit_pipeline(train, settings, partial(progress, "fitting"))
        calibration = self._calibration(train, settings, partial(progress, "calibrating"))
        kinds = [Kind(settings.kind)] if hasattr(settings, "kind") else list(self.kinds)
        return Fitted(self, *_for_new_samples(whole), calibration, kinds, self.remember(train), whole)

    def load(self, files: Mapping[str, bytes], classes: list[str]) -> "Fitted":
        state = json.loads(files["state.json"])
        steps = storage.from_bytes(files["steps.skops"], self.stored_types)
        calibration, kinds = Calibration(**state["calibration"]), list(map(Kind, state["kinds"]))
        model = Fitted(self, list(map(str, state["columns"])), steps, calibration, kinds, state["notes"])
        if model.classes != classes:
            raise ValueError("its model and its manifest name different types")
        return model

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
        probabilities = _probabilities(steps, known.columns(columns))
        return Calibration.fit(probabilities, truth, log_temperatures=_LOG_TEMPERATURES)


@dataclass(frozen=True)
class Fitted:
    method: Method
    columns: list[str]
    """Those that the steps read."""
    steps: list[BaseEstimator]
    """The pipeline's, without samplers and the selectors that it begins with."""
    calibration: Calibration
    kinds: list[Kind]
    notes: dict[str, Any]
    pipeline: Pipeline | None = None
    """Whole, until the model is stored."""

    @cached_property
    def classes(self) -> list[str]:
        return [str(name) for name in self.steps[-1].classes_]

    @property
    def holds_sample_values(self) -> bool:
        return storage.holds_sample_values(self.steps)

    def calls(self, samples: Sequence[Sample], features: Features, prior: Prior | None = None) -> list[Call]:
        frame = self.method.frame(features, self.columns)
        probabilities = reweighted(self.calibration.scaled(_probabilities(self.steps, frame)), prior)
        calls = [Call.of(row, self.classes, self.calibration, self.kinds) for row in probabilities]
        return self.method.review(self, samples, features, frame, calls) if self.method.review else calls

    def analyses(
        self,
        settings: Any,
        samples: Sequence[Sample],
        features: Features,
        tested: Sequence[Sample],
        their_features: Features,
    ) -> dict[str, pd.DataFrame]:
        """The quick ones, of a model just fitted on `samples`."""
        method = self.method
        train, test = Part(samples, features, method.frame), Part(tested, their_features, method.frame)
        study = Study(settings, self.pipeline, train, test)
        asked = ({"markers": method.markers} if method.markers else {}) | dict(method.analyses)
        tables = {name: table for name, analysis in asked.items() if (table := analysis(study)) is not None}
        if len(tables.get("markers", ())):
            tables["marker_profiles"] = _profiles(tables["markers"], train)
        return tables

    def files(self) -> dict[str, bytes]:
        state = {"calibration": asdict(self.calibration), "kinds": self.kinds, "notes": self.notes}
        return {
            "state.json": json.dumps(state | {"columns": self.columns}).encode(),
            "steps.skops": storage.to_bytes(self.steps, self.method.stored_types),
        }


def _profiles(markers: pd.DataFrame, train: Part) -> pd.DataFrame:
    """Each type's mean of the best markers, taken from each node in turn."""
    place = markers.groupby("node", dropna=False).cumcount() if "node" in markers else np.zeros(len(markers))
    names = markers["feature"].iloc[np.argsort(np.asarray(place), kind="stable")].unique()[:_MARKERS_PROFILED]
    by_type = train.standardised(list(names)).groupby(train.y)
    means = (
        by_type.mean()[by_type.size() >= FEWEST_IN_A_MEAN].astype(float).round(3).rename_axis("cancer_type")
    )
    return means.melt(var_name="feature", value_name="value", ignore_index=False).reset_index()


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


def _probabilities(steps: Sequence[BaseEstimator], frame: pd.DataFrame) -> NDArray[np.float64]:
    *transformers, classifier = steps
    values = frame if hasattr(steps[0], "feature_names_in_") else np.asarray(frame)
    for step in transformers:
        values = step.transform(values)
    probabilities = probabilities_of(classifier, values)
    if hasattr(classifier, "predict_proba"):
        probabilities = np.nan_to_num(probabilities) + _LEAST_PROBABILITY
    return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))
