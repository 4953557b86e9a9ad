"""Calls beside the truth, as arrays: what folds hand on, and what all scores come from."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from primarysite.learning.calibration import Probabilities
from primarysite.learning.metrics import Codes
from primarysite.measurements import Sample
from primarysite.recipes.contract import CONFIDENT, Call


@dataclass(frozen=True)
class Outcomes:
    """All but `classes` have a row for each sample."""

    classes: NDArray[np.str_]
    patients: NDArray[np.str_]
    truth: Codes
    probabilities: Probabilities
    is_called: NDArray[np.bool_]
    is_confident: NDArray[np.bool_]
    is_in_set: NDArray[np.bool_]

    @classmethod
    def of(cls, samples: Sequence[Sample], calls: Sequence[Call], classes: Sequence[str]) -> Self:
        """A class that the model lacks has a probability of zero."""
        codes = {name: code for code, name in enumerate(classes)}
        pairs = list(zip(samples, calls, strict=True))
        probabilities = [[call.probabilities.get(name, 0.0) for name in classes] for call in calls]
        return cls(
            np.array(classes),
            np.array([sample.patient_key for sample in samples], dtype=np.str_),
            np.array([codes[str(sample.label)] for sample in samples], dtype=np.intp),
            np.array(probabilities).reshape(len(calls), len(classes)),
            np.array([call.cancer_type is not None for call in calls], dtype=np.bool_),
            np.array([call.status == CONFIDENT for call in calls], dtype=np.bool_),
            np.array([sample.label in call.prediction_set for sample, call in pairs], dtype=np.bool_),
        )

    @classmethod
    def pooled(cls, parts: Sequence["Outcomes"]) -> Self:
        return cls(parts[0].classes, *map(np.concatenate, zip(*(own._rows() for own in parts), strict=True)))

    def where(self, chosen: NDArray[np.bool_]) -> Self:
        return type(self)(self.classes, *(own[chosen] for own in self._rows()))

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, self.classes, *self._rows(), allow_pickle=False)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data)) as arrays:
            return cls(*arrays.values())

    def _rows(self) -> list[NDArray[Any]]:
        return [getattr(self, field.name) for field in fields(self)[1:]]
