"""Selectors that judge each feature by its own statistics, on a table or on a view too wide to copy."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from primarysite.errors import PrimarysiteError
from primarysite.genome.probes import probe_annotation
from primarysite.learning.columns import View, checked, class_codes
from primarysite.learning.moments import Doubles, Moments, anova, critical_range, t_against_rest, tukey_kramer

Mask = NDArray[np.bool_]

_BOUNDLESS_F = 1e9


class Screen(SelectorMixin, BaseEstimator):
    """`fit` sets `support_`. A view goes in and a view comes out."""

    support_: Mask

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def transform(self, X: Any) -> Any:
        if isinstance(X, View):
            checked(self, X)
            return X.select(self.get_support(indices=True))
        return super().transform(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def best(scores: Doubles, number: int) -> Mask:
    chosen = np.zeros(len(scores), dtype=np.bool_)
    chosen[np.argsort(-scores, kind="stable")[:number]] = True
    return chosen


class ProbeFilter(Screen):
    """Drops the features that over `most_missing` of the samples lack and, by name, probes on X and Y."""

    def __init__(self, most_missing: float = 0.0, sex_chromosomes: bool = True) -> None:
        self.most_missing = most_missing
        self.sex_chromosomes = sex_chromosomes

    def fit(self, X: Any, y: Any = None) -> Self:
        X = checked(self, X, reset=True)
        missing = np.concatenate([np.isnan(block).sum(axis=0) for _, block in X.blocks()]) / len(X)
        if not self.sex_chromosomes:
            missing[probe_annotation(self.feature_names_in_)["on_sex_chromosome"]] = 1
        self.support_ = (missing <= self.most_missing) & (missing < 1)
        if not self.support_.any():
            raise PrimarysiteError(
                f"Every feature is missing in more than {self.most_missing:.0%} of the samples, the most "
                f"complete in {missing.min():.1%}. Raise most_missing, or train on one platform."
            )
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags


class TukeyScreen(Screen):
    """ANOVA, then the features in which one class differs from every other by Tukey-Kramer's test.

    A class takes the first of `differences` between means that leaves it `fewest` markers. If none does,
    it takes the `fewest` features that come nearest to passing. `markers_` is classes by features, and
    `difference_` is what each class took, or 0.
    """

    def __init__(
        self,
        anova_alpha: float = 0.5,
        alpha: float = 0.01,
        differences: Sequence[float] = (0.2, 0.15, 0.1),
        fewest: int = 50,
    ) -> None:
        self.anova_alpha = anova_alpha
        self.alpha = alpha
        self.differences = differences
        self.fewest = fewest

    def fit(self, X: Any, y: Any) -> Self:
        X = checked(self, X, reset=True)
        self.classes_, codes = class_codes(X, y)
        moments = Moments.of(X, codes)
        varies = anova(moments)[1] < self.anova_alpha
        # With missing values the degrees of freedom differ. The fewest give the strictest test.
        critical = critical_range(self.alpha, len(self.classes_), int(moments.within()[1].min()))
        found = [self._markers(moments, group, varies, critical) for group in range(len(self.classes_))]
        self.markers_, self.difference_ = map(np.array, zip(*found, strict=True))
        self.support_ = np.asarray(self.markers_.any(axis=0))
        return self

    def _markers(self, moments: Moments, group: int, varies: Mask, critical: float) -> tuple[Mask, float]:
        difference, studentized = (values.min(axis=0) for values in tukey_kramer(moments, group))
        for least in self.differences:
            markers = varies & (studentized > critical) & (difference > least)
            if markers.sum() >= self.fewest:
                return markers, least
        return best(np.minimum(studentized / critical, difference / self.differences[-1]), self.fewest), 0.0


class TTestScreen(Screen):
    """Keeps the features in which some class differs from the rest, at a false discovery rate in each class.

    If none does, all are kept, and the ranking that follows decides.
    """

    def __init__(self, fdr: float = 0.01) -> None:
        self.fdr = fdr

    def fit(self, X: Any, y: Any) -> Self:
        X = checked(self, X, reset=True)
        t, freedom = t_against_rest(Moments.of(X, class_codes(X, y)[1]))
        found = np.zeros(X.shape[1], dtype=np.bool_)
        for own in np.abs(t):
            # Student's tails are heavier than the normal's, so the others cannot pass.
            hopeful = own > stats.norm.isf(self.fdr / 2)
            p = np.ones(len(own))
            p[hopeful] = 2 * special.stdtr(freedom[hopeful], -own[hopeful])
            found |= stats.false_discovery_control(p) < self.fdr
        self.support_ = found if found.any() else ~found
        return self


class MFMD(Screen):
    """Maximum F, maximum distance: keeps the features that differ most by class, and from other features.

    Each measure is scaled by its largest value before they are weighted and added, to give `scores_`.
    """

    def __init__(self, keep: int = 1000, f_weight: float = 1.0, distance_weight: float = 1.0) -> None:
        self.keep = keep
        self.f_weight = f_weight
        self.distance_weight = distance_weight

    def fit(self, X: Any, y: Any) -> Self:
        X = checked(self, X, reset=True)
        moments = Moments.of(X, class_codes(X, y)[1])
        self.f_, self.distance_ = anova(moments)[0], _distances(X, moments.overall().mean)
        # A feature with no spread inside any class would make every other F look like zero.
        self.f_ = np.minimum(self.f_, self.f_.max(where=self.f_ < _BOUNDLESS_F, initial=1))
        f, distance = (values / (values.max() or 1) for values in (self.f_, self.distance_))
        self.scores_ = self.f_weight * f + self.distance_weight * distance
        self.support_ = best(self.scores_, self.keep)
        return self


def _distances(X: View, means: Doubles) -> Doubles:
    """Each feature's root mean square Euclidean distance from the others. A missing value counts as its mean.

    Distances from the average feature give it exactly, with no need to compare every pair.
    """

    def filled() -> Any:
        return (np.where(np.isnan(block), means[own], block) for own, block in X.blocks())

    average = sum(block.sum(axis=1, keepdims=True) for block in filled()) / X.shape[1]
    squares = np.concatenate([np.square(block - average).sum(axis=0) for block in filled()])
    return np.asarray(np.sqrt((squares + squares.mean()) * X.shape[1] / max(1, X.shape[1] - 1)))
