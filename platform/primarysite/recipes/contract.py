"""What a recipe module provides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from primarysite.learning.calibration import Calibration
from primarysite.measurements import Kind, Progress, Sample, Source
from primarysite.recipes.outlines import RecipeSettings as RecipeSettings

CONFIDENT, UNCERTAIN, UNCLASSIFIABLE = "confident", "uncertain", "unclassifiable"

FEWEST_IN_A_MEAN = 5
"""A bundle holds no mean of fewer samples, which would tell too much of each."""

Prior = NDArray[np.float64]
"""A weight for each class, by which the model's own probabilities are multiplied. Zero rules a type out."""


class Features(Protocol):
    """A row for each sample. It is an Arrow table, and cached, unless its recipe says `CACHED = False`."""

    def take(self, rows: ArrayLike, /) -> Self: ...

    def __len__(self) -> int: ...


@dataclass(frozen=True)
class Evidence:
    kind: str
    """A kind, or `sex`."""
    finding: str
    """In a biologist's words: IDH1 R132H."""
    weight: float
    """Log odds for the call; negative is against it."""


@dataclass(frozen=True)
class TrackRecord:
    """How a call like this one fared on patients held out from training, with input like this sample's."""

    inputs: str
    """In a reader's words."""
    tumours: int
    """Held-out tumours of the called type."""
    called: dict[str, int]
    """Held-out tumours that were given this call, by their true type."""
    confident: dict[str, int]
    """The same, of the confident calls."""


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
    track_record: TrackRecord | None = None
    confident_from: float | None = None
    """The probability that a confident call needs. None if no call can be."""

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
        needed = calibration.confident_from if calibration.confident_from <= 1 else None
        return cls(status, best, ranked, in_set, inputs, warnings=doubts, confident_from=needed)


class Classifier(Protocol):
    classes: list[str]

    def calls(self, samples: Sequence[Sample], features: Features, prior: Prior | None = None) -> list[Call]:
        """For samples that `Recipe.lacks` nothing. No sample's call depends on the others."""

    def files(self) -> dict[str, bytes]:
        """All that `Recipe.load` needs, without pickle."""


class Recipe(Protocol):
    """It may also have the other fields of `recipes.Outline`."""

    Settings: type[RecipeSettings]
    KINDS: Sequence[Kind]
    """The kinds that it reads."""
    FEATURES_VERSION: int
    """Raise it whenever `features` changes: it keys the cache, and a bundle must match it."""

    def features(
        self, samples: Sequence[Sample], source: Source, progress: Progress, **settings: Any
    ) -> Features:
        """A row for each sample, from that sample alone, so they can be shared between folds."""

    def lacks(self, samples: Sequence[Sample], features: Features) -> list[str | None]:
        """For each sample, why it can be neither learnt from nor classified."""

    def fit(
        self, samples: Sequence[Sample], features: Features, settings: Any, progress: Progress
    ) -> Classifier:
        """Learn from labelled samples."""

    def load(self, files: Mapping[str, bytes], classes: list[str]) -> Classifier: ...
