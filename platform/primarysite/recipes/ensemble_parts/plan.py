"""What all parts of one fit share: labels, the prior, and who is left out by which member."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from primarysite.features.arrays import Floats, Integers
from primarysite.learning.calibration import Probabilities
from primarysite.measurements import Sample

_LARGE_COHORT = 2000
_FOLDS = 10


class HeldOut(NamedTuple):
    """Opinions on samples, each from the member that left it out."""

    rows: Integers
    probabilities: Probabilities

    def among(self, rows: Integers) -> "HeldOut":
        """Numbered in the cohort, of which the model saw only `rows`."""
        return self._replace(rows=rows[self.rows])


@dataclass(frozen=True)
class Plan:
    classes: list[str]
    shares: Probabilities
    """Of the cohort."""
    labels: Integers
    folds: Integers
    members: int
    """Member n leaves out fold n."""

    @classmethod
    def of(cls, samples: Sequence[Sample], members: int, seed: int) -> Self:
        from primarysite.learning.splits import folds

        names = [str(sample.label) for sample in samples]
        classes, labels = np.unique(names, return_inverse=True)
        # A small cohort needs every patient for calibration. A large one gains more from learning.
        count = max(members, _FOLDS if len(samples) >= _LARGE_COHORT else 4)
        own = folds(labels, [sample.patient_key for sample in samples], count, seed)
        return cls(classes.tolist(), np.bincount(labels) / len(names), labels, own, members)

    @property
    def prior(self) -> Probabilities:
        """A cohort's mix is half an accident of collection: this lies halfway between it and an even mix."""
        return np.asarray(np.sqrt(self.shares) / np.sqrt(self.shares).sum())

    @property
    def held_out(self) -> Integers:
        return np.flatnonzero(self.folds < self.members)

    @property
    def has_rival_types(self) -> bool:
        return len(np.unique(self.labels)) > 1

    def take(self, rows: Integers) -> Self:
        return replace(self, labels=self.labels[rows], folds=self.folds[rows])

    def partners(self, groups: Integers | int, rng: np.random.Generator) -> Integers:
        """A random permutation within each group and fold: a member sees no part of those it leaves out."""
        keys = groups * (self.folds.max() + 1) + self.folds
        partner = np.empty_like(self.folds)
        partner[np.argsort(keys, kind="stable")] = np.argsort(keys + rng.random(len(keys)))
        return partner

    def targets(self, smoothing: float = 0) -> Floats:
        known = np.bincount(self.labels, minlength=len(self.classes)) > 0
        certain = self.labels[:, None] == np.arange(len(self.classes))
        return np.asarray(certain * (1 - smoothing) + known * smoothing / known.sum(), dtype=np.float32)

    def weights(self, groups: Integers | None = None) -> Floats:
        """Of each sample for each member. Weighted so, every group holds the types as the prior does, and
        belonging to a group (having some kinds of data and not others) says nothing of the type."""
        groups = np.zeros_like(self.labels) if groups is None else groups
        sizes = np.zeros((groups.max() + 1, len(self.classes)))
        np.add.at(sizes, (groups, self.labels), 1)
        wanted = (sizes > 0) * self.prior
        wanted *= sizes.sum(axis=1, keepdims=True) / np.maximum(wanted.sum(axis=1, keepdims=True), 1e-12)
        weight = wanted[groups, self.labels] / sizes[groups, self.labels]
        return np.asarray(
            weight[:, None] * (self.folds[:, None] != np.arange(self.members)), dtype=np.float32
        )
