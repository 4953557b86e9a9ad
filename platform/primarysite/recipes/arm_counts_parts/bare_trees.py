"""The bundles of release 0.1.0, which hold XGBoost's trees and no pipeline."""

import json
from collections.abc import Mapping, Sequence

import pyarrow as pa

from primarysite.features.arm_counts import NAMES
from primarysite.learning.calibration import Calibration, reweighted
from primarysite.learning.trees import BoostedTrees
from primarysite.measurements import Sample
from primarysite.recipes.arm_counts_parts.inputs import reviewed
from primarysite.recipes.contract import Call, Prior
from primarysite.recipes.outlines.arm_counts import KINDS

TREES = "trees.ubj"


class BareTrees:
    holds_sample_values = False

    def __init__(self, files: Mapping[str, bytes], classes: list[str]) -> None:
        state = json.loads(files["state.json"])
        self.classes = classes
        self._files = dict(files)
        self._trees = BoostedTrees.from_bytes(files[TREES], classes)
        self._calibration = Calibration(**state["calibration"])
        self._territories = state["territories"]

    def calls(self, samples: Sequence[Sample], features: pa.Table, prior: Prior | None = None) -> list[Call]:
        raw = self._trees.predict_proba(features.select(NAMES).to_pandas().to_numpy())
        probabilities = reweighted(self._calibration.scaled(raw), prior)
        calls = [Call.of(row, self.classes, self._calibration, KINDS) for row in probabilities]
        return reviewed(calls, samples, features, self._territories)

    def files(self) -> dict[str, bytes]:
        return self._files
