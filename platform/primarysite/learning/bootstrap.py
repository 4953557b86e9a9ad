"""Totals over resampled patients. A patient's samples, and their calls in each repeat, are drawn together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

Draws = NDArray[np.float64]
"""The last axis has the value in the samples as they are, then in each resample."""

RESAMPLES = 1000
LEVEL = 0.95


@dataclass(frozen=True)
class Resamples:
    patient_of: NDArray[np.intp]
    weights: Draws
    """A row for each patient."""

    @classmethod
    def bootstrap(cls, patients: ArrayLike, count: int = RESAMPLES, seed: int = 0) -> Self:
        names, patient_of = np.unique(np.asarray(patients), return_inverse=True)
        rng, size = np.random.default_rng(seed), len(names)
        weights = np.ones((size, 1 + count))
        for draw in range(1, 1 + count):
            weights[:, draw] = np.bincount(rng.integers(size, size=size), minlength=size)
        return cls(patient_of, weights)

    def tally(self, bins: NDArray[np.intp], size: int, values: ArrayLike = 1.0) -> Draws:
        """The sum of the samples' values in each bin."""
        each = np.broadcast_to(np.asarray(values, dtype=np.float64), len(bins))
        by_patient = csr_array((each, (bins, self.patient_of)), shape=(size, len(self.weights)))
        return np.asarray(by_patient @ self.weights)

    def total(self, values: ArrayLike = 1.0) -> Draws:
        return np.asarray(self.tally(np.zeros_like(self.patient_of), 1, values)[0])

    def rate_interval(self, draws: Draws, among: ArrayLike) -> list[float] | None:
        """Of a share of the samples `among`. All or none, which no resample moves, get Clopper-Pearson's."""
        if draws[0] not in (0, 1):
            return interval(draws)
        patients = len(np.unique(self.patient_of[np.broadcast_to(among, len(self.patient_of)) > 0]))
        least = round(((1 - LEVEL) / 2) ** (1 / patients), 6)
        return [least, 1.0] if draws[0] else [0.0, round(1 - least, 6)]


def interval(draws: Draws) -> list[float] | None:
    """By percentiles, of the resamples in which the value is defined."""
    defined = draws[1:][np.isfinite(draws[1:])]
    if not len(defined) or not np.isfinite(draws[0]):
        return None
    return [round(float(edge), 6) for edge in np.quantile(defined, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])]
