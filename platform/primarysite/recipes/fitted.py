"""A paper's fitted steps as a classifier: its calls, its analyses and its files."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from primarysite.learning import storage
from primarysite.learning.calibration import Calibration, reweighted
from primarysite.learning.comparators import probabilities_of
from primarysite.measurements import Kind, Sample
from primarysite.recipes.contract import Call, Features, Prior
from primarysite.recipes.study import Part, Study, marker_profiles

if TYPE_CHECKING:
    from primarysite.recipes.paper import Method

# Votes of neighbours or trees are often zero, which no temperature could soften.
_LEAST_PROBABILITY = 1e-3


@dataclass(frozen=True)
class Fitted:
    method: "Method"
    columns: list[str]
    """Those that the steps read."""
    steps: list[BaseEstimator]
    """The pipeline's, without samplers and the selectors that it begins with."""
    calibration: Calibration
    kinds: list[Kind]
    notes: dict[str, Any]
    pipeline: Pipeline | None = None
    """Whole, until the model is stored."""
    least_probability: float = _LEAST_PROBABILITY

    @classmethod
    def from_files(cls, method: "Method", files: Mapping[str, bytes], classes: list[str]) -> Self:
        state = json.loads(files["state.json"])
        steps = storage.from_bytes(files["steps.skops"], method.stored_types)
        calibration, kinds = Calibration(**state["calibration"]), list(map(Kind, state["kinds"]))
        model = cls(method, list(map(str, state["columns"])), steps, calibration, kinds, state["notes"])
        if model.classes != classes:
            raise ValueError("its model and its manifest name different types")
        return model

    @cached_property
    def classes(self) -> list[str]:
        return [str(name) for name in self.steps[-1].classes_]

    @property
    def holds_sample_values(self) -> bool:
        return storage.holds_sample_values(self.steps)

    def calls(self, samples: Sequence[Sample], features: Features, prior: Prior | None = None) -> list[Call]:
        frame = self.method.frame(features, self.columns)
        probabilities = reweighted(
            self.calibration.scaled(uncalibrated(self.steps, frame, self.least_probability)), prior
        )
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
            tables["marker_profiles"] = marker_profiles(tables["markers"], train)
        return tables

    def files(self) -> dict[str, bytes]:
        state = {"calibration": asdict(self.calibration), "kinds": self.kinds, "notes": self.notes}
        return {
            "state.json": json.dumps(state | {"columns": self.columns}).encode(),
            "steps.skops": storage.to_bytes(self.steps, self.method.stored_types),
        }


def uncalibrated(
    steps: Sequence[BaseEstimator], frame: pd.DataFrame, least: float = _LEAST_PROBABILITY
) -> NDArray[np.float64]:
    *transformers, classifier = steps
    values = frame if hasattr(steps[0], "feature_names_in_") else np.asarray(frame)
    for step in transformers:
        values = step.transform(values)
    probabilities = probabilities_of(classifier, values)
    if hasattr(classifier, "predict_proba"):
        probabilities = np.nan_to_num(probabilities) + least
    return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))
