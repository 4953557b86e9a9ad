"""Mutations and copy-number changes counted by chromosome arm, then XGBoost."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import Field

from primarysite.features.arm_counts import NAMES, arm_counts
from primarysite.genome.builds import AUTOSOMES
from primarysite.learning.calibration import FEWEST_SAMPLES, Calibration, reweighted
from primarysite.learning.splits import held_out
from primarysite.measurements import Kind, Progress, Sample, Source
from primarysite.recipes.contract import Call, Prior, RecipeSettings

if TYPE_CHECKING:
    from primarysite.learning.trees import BoostedTrees

KINDS = (Kind.MUTATIONS, Kind.SEGMENTS)
FEATURES_VERSION = 1

_CALIBRATION_FRACTION = 0.25
_EXOME = "exomes"


class Settings(RecipeSettings):
    rounds: int = Field(default=800, ge=1, le=10_000)
    max_depth: int = Field(default=2, ge=1, le=30)
    learning_rate: float = Field(default=0.1, gt=0, le=1)
    subsample: float = Field(default=0.8, gt=0, le=1)
    colsample_bytree: float = Field(default=0.2, gt=0, le=1)


def features(samples: Sequence[Sample], source: Source, progress: Progress) -> pa.Table:
    return pa.table(
        {name: column.to_numpy() for name, column in arm_counts(samples, source, progress).items()}
    )


def estimator(settings: Settings) -> "BoostedTrees":
    from primarysite.learning.trees import BoostedTrees  # Slow to import, and featurizing needs none of it.

    return BoostedTrees(**settings.model_dump(exclude={"seed", "test_fraction"}), random_state=settings.seed)


def lacks(samples: Sequence[Sample], features: pa.Table) -> list[str | None]:
    def reason(sample: Sample, untyped: float, autosomes: float) -> str | None:
        if missing := [kind for kind in KINDS if kind not in sample.assays]:
            return (
                f"The model needs mutations and segments, and the sample has no {' and no '.join(missing)}."
            )
        if untyped > sample.assays[Kind.MUTATIONS].size / 2:
            return "Most of its mutations have neither alleles nor a Variant_Type."
        if autosomes <= len(AUTOSOMES) / 2:
            return f"Its segments lie on only {autosomes:.0f} of the 22 autosomes."
        return None

    return list(
        map(reason, samples, features["untyped_calls"].to_pylist(), features["autosomes"].to_pylist())
    )


def fit(
    samples: Sequence[Sample], features: pa.Table, settings: Settings, progress: Progress
) -> "Classifier":
    counts, labels = _counts(features), np.array([sample.label for sample in samples])
    # A first fit leaves some patients out, to learn how far its probabilities can be trusted.
    aside = held_out(labels, [sample.patient_key for sample in samples], _CALIBRATION_FRACTION, settings.seed)
    calibration = Calibration()
    if aside.sum() >= FEWEST_SAMPLES:
        first = estimator(settings).fit(counts[~aside], labels[~aside], lambda f: progress("calibrating", f))
        known = aside & np.isin(labels, first.classes_)
        truth = np.searchsorted(first.classes_, labels[known])
        calibration = Calibration.fit(first.predict_proba(counts[known]), truth)
    trees = estimator(settings).fit(counts, labels, lambda fraction: progress("fitting", fraction))
    return Classifier(trees.classes_.tolist(), trees, calibration, sorted(set(map(_territory, samples))))


def load(files: Mapping[str, bytes], classes: list[str]) -> "Classifier":
    from primarysite.learning.trees import BoostedTrees

    state = json.loads(files["state.json"])
    trees = BoostedTrees.from_bytes(files["trees.ubj"], classes)
    return Classifier(classes, trees, Calibration(**state["calibration"]), state["territories"])


@dataclass
class Classifier:
    classes: list[str]
    trees: "BoostedTrees"
    calibration: Calibration
    territories: list[str]
    """What its training samples were sequenced on. Counts from other territory do not compare."""

    def calls(self, samples: Sequence[Sample], features: pa.Table, prior: Prior | None = None) -> list[Call]:
        probabilities = self.calibration.scaled(self.trees.predict_proba(_counts(features)))
        probabilities = reweighted(probabilities, prior)
        return list(map(self._call, samples, probabilities, features["autosomes"].to_pylist()))

    def _call(self, sample: Sample, probabilities: NDArray[np.float64], autosomes: float) -> Call:
        if (territory := _territory(sample)) not in self.territories:
            trained_on = ", ".join(self.territories)
            return Call.unclassifiable(f"The model counts mutations in {trained_on}, not in {territory}.")
        doubts = [f"Its segments lie on only {autosomes:.0f} of the 22 autosomes."] if autosomes < 20 else []
        return Call.of(probabilities, self.classes, self.calibration, KINDS, doubts)

    def files(self) -> dict[str, bytes]:
        state = {"calibration": asdict(self.calibration), "territories": self.territories}
        return {"state.json": json.dumps(state).encode(), "trees.ubj": self.trees.to_bytes()}


def _counts(features: pa.Table) -> NDArray[np.float32]:
    return np.column_stack([features[name].to_numpy() for name in NAMES])


def _territory(sample: Sample) -> str:
    return sample.assays[Kind.MUTATIONS].panel or _EXOME
