"""What a recipe module provides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from primarysite.errors import PrimarysiteError
from primarysite.learning.calibration import Calibration
from primarysite.measurements import Kind, Progress, Sample, Source

CONFIDENT, UNCERTAIN, UNCLASSIFIABLE = "confident", "uncertain", "unclassifiable"

Prior = NDArray[np.float64]
"""A weight for each class, by which the model's own probabilities are multiplied. Zero rules a type out."""


class RecipeSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seed: int = Field(default=0, ge=0, lt=2**31)
    test_fraction: float = Field(default=0.3, ge=0, le=0.9)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            faults = "; ".join(f"{fault['loc'][0]}: {fault['msg'].lower()}" for fault in error.errors())
            known = ", ".join(f"{name}={field.default}" for name, field in cls.model_fields.items())
            raise PrimarysiteError(
                f"Bad setting. {faults}. The settings and defaults are: {known}."
            ) from None


@dataclass(frozen=True)
class Evidence:
    kind: str
    """A kind, or `sex`."""
    finding: str
    """In a biologist's words: IDH1 R132H."""
    weight: float
    """Log odds for the call; negative is against it."""


@dataclass(frozen=True)
class Call:
    """A model's answer for one sample."""

    status: str
    cancer_type: str | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    """Likeliest first."""
    prediction_set: list[str] = field(default_factory=list)
    inputs: Sequence[Kind] = ()
    reason: str | None = None
    warnings: Sequence[str] = ()
    evidence: Sequence[Evidence] = ()
    votes: Mapping[str, tuple[str, float]] = field(default_factory=dict)
    """Each kind's own call, and its probability."""
    organ: tuple[str, float] | None = None
    """Where related types share the probability, their organ and its probability."""

    @classmethod
    def unclassifiable(cls, reason: str) -> Self:
        return cls(UNCLASSIFIABLE, reason=reason)

    @classmethod
    def of(
        cls,
        probabilities: NDArray[np.float64],
        classes: Sequence[str],
        calibration: Calibration,
        inputs: Sequence[Kind],
        doubts: Sequence[str] = (),
    ) -> Self:
        """From calibrated probabilities. Any doubt about the input keeps the call from being confident."""
        ranked = {
            classes[code]: float(probabilities[code]) for code in np.argsort(-probabilities, kind="stable")
        }
        best, top = next(iter(ranked.items()))
        in_set = [name for name, p in ranked.items() if name == best or (p > 0 and p >= calibration.set_from)]
        status = CONFIDENT if top >= calibration.confident_from and not doubts else UNCERTAIN
        return cls(status, best, ranked, in_set, inputs, warnings=doubts)


class Classifier(Protocol):
    classes: list[str]

    def calls(self, samples: Sequence[Sample], features: pa.Table, prior: Prior | None = None) -> list[Call]:
        """For samples that `Recipe.lacks` nothing. No sample's call depends on the others."""

    def files(self) -> dict[str, bytes]:
        """All that `Recipe.load` needs, without pickle."""


class Recipe(Protocol):
    Settings: type[RecipeSettings]
    KINDS: Sequence[Kind]
    """The kinds that it reads."""
    FEATURES_VERSION: int
    """Raise it whenever `features` changes: it keys the cache, and a bundle must match it."""

    def features(self, samples: Sequence[Sample], source: Source, progress: Progress) -> pa.Table:
        """A row for each sample, from that sample alone, so they can be shared between folds."""

    def lacks(self, samples: Sequence[Sample], features: pa.Table) -> list[str | None]:
        """For each sample, why it can be neither learnt from nor classified."""

    def fit(
        self, samples: Sequence[Sample], features: pa.Table, settings: Any, progress: Progress
    ) -> Classifier:
        """Learn from labelled samples."""

    def load(self, files: Mapping[str, bytes], classes: list[str]) -> Classifier: ...
