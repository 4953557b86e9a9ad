"""Forests in two tiers: one picks a group of related cancers, and that group's own picks the type."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from primarysite.learning.boruta import Boruta
from primarysite.learning.columns import Matrix, Positions, View, checked, class_codes
from primarysite.learning.forest import VotingForest
from primarysite.learning.groups import SubtypeGroups
from primarysite.learning.moments import Doubles, Moments
from primarysite.learning.probabilistic import Probabilistic
from primarysite.learning.screens import Mask, TukeyScreen

# The mean of fewer is little else than their values.
_FEWEST_TO_HIDE = 5


class TwoTiers(Probabilistic):
    """Each node screens its own markers, thins them with `boruta` if given, and grows a forest on them.

    Node 0 tells the groups apart, and node `1 + g` the types of group `g`. For each node, `markers_` are
    positions among the features in `support_`. With one group the model is flat.
    """

    def __init__(
        self,
        grouping: SubtypeGroups | None = None,
        screen: TukeyScreen | None = None,
        boruta: Boruta | None = None,
        forest: VotingForest | None = None,
    ) -> None:
        self.grouping = grouping
        self.screen = screen
        self.boruta = boruta
        self.forest = forest

    def fit(
        self, X: Any, y: Any, histology: Any = None, on_round: Callable[[float], None] | None = None
    ) -> Self:
        X = replace(checked(self, X, reset=True), names=None)
        self.classes_, codes = class_codes(X, y)
        self.grouping_ = clone(self.grouping or SubtypeGroups())
        # A model keeps nothing about each sample.
        group = vars(self.grouping_.fit(X, codes, histology)).pop("labels_")
        nodes = [(X, group), *((X[group == own], codes[group == own]) for own in range(group.max() + 1))]
        self.forests_: list[Any] = []
        self.screened_: list[int] = []
        self.differences_: list[Doubles] = []
        found = []
        for values, labels in nodes:
            found.append(self._add_node(values, labels))
            if on_round:
                on_round(sum(len(own) for _, own in nodes[: len(found)]) / (2 * len(X)))
        used = np.unique(np.concatenate(found))
        self.support_ = np.isin(np.arange(X.shape[1]), used)
        self.markers_ = [np.searchsorted(used, own) for own in found]
        leaf = np.unique(group * len(self.classes_) + codes, return_inverse=True)[1]
        moments = Moments.of(X.select(used), leaf)
        self.means_ = np.where(moments.count > 0, moments.mean, moments.overall().mean).astype(np.float32)
        self.holds_sample_values_ = bool(np.bincount(leaf).min() < _FEWEST_TO_HIDE)
        return self

    def _add_node(self, X: View, labels: Positions) -> Positions:
        """Gives the node's markers."""
        forest, markers, differences = DummyClassifier(), np.empty(0, dtype=np.int64), np.empty(0)
        if len(np.unique(labels)) > 1:
            screen = clone(self.screen or TukeyScreen()).fit(X, labels)
            markers, differences = screen.get_support(indices=True), screen.difference_
            forest = clone(self.forest or VotingForest())
        self.screened_.append(len(markers))
        self.differences_.append(differences)
        if len(markers) and self.boruta:
            markers = markers[clone(self.boruta).fit(X.select(markers), labels).support_]
        self.forests_.append(forest.fit(X.select(markers).filled(), labels))
        return markers

    @property
    def holds_sample_values(self) -> bool:
        return getattr(self, "holds_sample_values_", False)

    def narrowed(self) -> tuple[Mask, Self]:
        """The features that it reads, and a copy that takes only those."""
        narrow = copy.copy(self)
        narrow.n_features_in_ = int(self.support_.sum())
        narrow.support_ = np.ones(narrow.n_features_in_, dtype=np.bool_)
        narrow.__dict__.pop("feature_names_in_", None)
        return self.support_, narrow

    def members(self) -> list[list[Any]]:
        """Each group's types."""
        return [self.classes_[forest.classes_].tolist() for forest in self.forests_[1:]]

    def tiers(self, X: Any) -> tuple[Doubles, Doubles]:
        """For each sample: each group's probability, and each type's within each group."""
        check_is_fitted(self)
        values = self._filled(np.asarray(checked(self, X).select(np.flatnonzero(self.support_))))
        of_groups, *of_types = (
            forest.predict_proba(values[:, markers])
            for forest, markers in zip(self.forests_, self.markers_, strict=True)
        )
        within = np.zeros((len(values), len(of_types), len(self.classes_)))
        for group, own in enumerate(of_types):
            within[:, group, self.forests_[1 + group].classes_] = own
        return of_groups, within

    def _filled(self, values: Matrix) -> Matrix:
        """A marker that a sample lacks takes the mean of the type, within a group, that it is nearest to."""
        for row in np.flatnonzero(np.isnan(values).any(axis=1)):
            lacking = np.isnan(values[row])
            nearest = np.square(self.means_[:, ~lacking] - values[row, ~lacking]).sum(axis=1).argmin()
            values[row, lacking] = self.means_[nearest, lacking]
        return values

    def predict_proba(self, X: Any) -> Doubles:
        return np.asarray(np.einsum("sg,sgt->st", *self.tiers(X)))

    def paths(self, of_groups: Doubles, within: Doubles, k: int = 2) -> list[list[Any]]:
        """From `tiers`: the best `k` types of each of the best `k` groups, in order, each named once."""
        members, found = [forest.classes_ for forest in self.forests_[1:]], []
        for groups, types in zip(of_groups, within, strict=True):
            codes = [members[own][_first(types[own, members[own]], k)] for own in _first(groups, k)]
            found.append(list(dict.fromkeys(self.classes_[np.concatenate(codes)].tolist())))
        return found

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _first(probabilities: Doubles, number: int) -> Positions:
    return np.argsort(-probabilities, kind="stable")[:number]
