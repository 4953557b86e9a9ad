"""Each feature's count, mean and scatter in each class. One pass over the data serves every test here."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special, stats

from primarysite.learning.columns import Positions, View

Doubles = NDArray[np.float64]

# Keeps a feature that is constant in every class from dividing by zero.
_LEAST_VARIANCE = 1e-24


@dataclass(frozen=True)
class Moments:
    """Classes by features, of the values that are not missing. A class with none has the mean 0."""

    count: Doubles
    mean: Doubles
    squares: Doubles
    """The sum of squared distances from the mean."""

    @classmethod
    def of(cls, X: View, codes: Positions) -> Self:
        member = _membership(codes)
        count, mean, squares = np.empty((3, member.shape[0], X.shape[1]))
        for own, block in X.blocks():
            missing = np.isnan(block)
            # Measured from one of its own values, a feature with a large mean loses no digits.
            origin = np.nan_to_num(block[missing.argmin(axis=0), np.arange(block.shape[1])])
            values = np.subtract(block, origin, dtype=np.float64, order="C")
            count[:, own] = np.bincount(codes)[:, None]
            if missing.any():
                values[missing] = 0
                count[:, own] -= member @ missing
            sums = member @ values
            shift = sums / np.maximum(count[:, own], 1)
            mean[:, own] = np.where(count[:, own] > 0, origin + shift, 0)
            squares[:, own] = np.maximum(member @ np.square(values, out=values) - sums * shift, 0)
        return cls(count, mean, squares)

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.count[index], self.mean[index], self.squares[index])

    def merged(self, into: Positions) -> Self:
        """As if class `i` had been labelled `into[i]`."""
        member = _membership(into)
        count = member @ self.count
        mean = member @ (self.count * self.mean) / np.maximum(count, 1)
        return type(self)(count, mean, member @ (self.squares + self.count * (self.mean - mean[into]) ** 2))

    def overall(self) -> Self:
        return self.merged(np.zeros(len(self.count), dtype=np.int64))[0]

    def within(self) -> tuple[Doubles, Doubles]:
        """The pooled variance inside classes, and its degrees of freedom."""
        freedom = np.maximum(self.count.sum(axis=0) - (self.count > 0).sum(axis=0), 1)
        return np.maximum(self.squares.sum(axis=0) / freedom, _LEAST_VARIANCE), freedom


def _membership(codes: Positions) -> Any:
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


def anova(moments: Moments) -> tuple[Doubles, Doubles]:
    """One-way F statistics and their p-values."""
    variance, freedom = moments.within()
    between = (moments.count * (moments.mean - moments.overall().mean) ** 2).sum(axis=0)
    groups = np.maximum((moments.count > 0).sum(axis=0) - 1, 1)
    f = between / groups / variance
    return f, special.fdtrc(groups, freedom, f)


def t_against_rest(moments: Moments) -> tuple[Doubles, Doubles]:
    """Student's t for each class against all other samples, and each feature's degrees of freedom."""
    whole = moments.overall()
    others, freedom = whole.count - moments.count, np.maximum(whole.count - 2, 1)
    between = (moments.mean - whole.mean) ** 2 * moments.count * whole.count / np.maximum(others, 1)
    variance = np.maximum((whole.squares - between) / freedom, _LEAST_VARIANCE)
    return np.sign(moments.mean - whole.mean) * np.sqrt(between / variance), freedom


def tukey_kramer(moments: Moments, group: int) -> tuple[Doubles, Doubles]:
    """The absolute differences of a class's means from each other class's, and their studentized ranges."""
    others = np.delete(np.arange(len(moments.count)), group)
    difference = np.abs(moments.mean[others] - moments.mean[group])
    own, theirs = moments.count[group], moments.count[others]
    harmonic_size = 2 * own * theirs / np.maximum(own + theirs, 1)
    return difference, difference * np.sqrt(harmonic_size / moments.within()[0])


@cache
def critical_range(alpha: float, groups: int, freedom: int) -> float:
    """The range above which Tukey's p is under `alpha`. One integral here spares one for each comparison."""
    return float(stats.studentized_range.isf(alpha, groups, freedom))
