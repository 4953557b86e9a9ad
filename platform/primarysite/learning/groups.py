"""Groups of related cancers, by UPGMA on the mean profiles of their histological subtypes."""

import math
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from sklearn.base import BaseEstimator
from sklearn.metrics import silhouette_score
from sklearn.utils import Tags

from primarysite.learning.columns import Matrix, Positions, View, checked, class_codes
from primarysite.learning.moments import Doubles, Moments
from primarysite.learning.screens import best


class SubtypeGroups(BaseEstimator):
    """Clusters subtypes, so a type may span groups. `groups=None` takes the number with the best silhouette.

    A subtype counts if it has `fewest` samples and `least_share` of its type's; a type with none counts
    whole. `labels_` is each sample's group: its subtype's, or that of the most alike of its type's subtypes.
    """

    def __init__(
        self,
        groups: int | None = None,
        variable_share: float = 0.01,
        fewest_variable: int = 100,
        fewest: int = 5,
        least_share: float = 0.1,
    ) -> None:
        self.groups = groups
        self.variable_share = variable_share
        self.fewest_variable = fewest_variable
        self.fewest = fewest
        self.least_share = least_share

    def fit(self, X: Any, y: Any, histology: Any = None) -> Self:
        X = checked(self, X, reset=True)
        classes, codes = class_codes(X, y)
        whole = Moments.of(X, np.zeros_like(codes))[0]
        number = max(self.fewest_variable, math.ceil(self.variable_share * X.shape[1]))
        variable = np.flatnonzero(best(whole.squares / np.maximum(whole.count - 1, 1), number))
        values = X.select(variable).filled()

        subtypes, subtype = self._subtypes(codes, histology)
        means = Moments.of(View.of(values)[subtype >= 0], subtype[subtype >= 0]).mean
        self.types_ = classes[subtypes["type"]]
        self.histologies_ = subtypes["histology"].tolist()
        self.sizes_ = np.bincount(subtype[subtype >= 0])
        self._cluster(_pearson_distances(means, means), len(classes))
        own_type = codes[:, None] == subtypes["type"].to_numpy()
        nearest = np.where(own_type, _pearson_distances(values, means), np.inf).argmin(axis=1)
        self.labels_ = self.subtype_groups_[np.where(subtype >= 0, subtype, nearest)]
        return self

    def _subtypes(self, codes: Positions, histology: Any) -> tuple[pd.DataFrame, Positions]:
        """Those that count, and each sample's, or -1."""
        samples = pd.DataFrame({"type": codes, "histology": histology}).fillna({"histology": ""})
        size = samples.groupby(["type", "histology"]).transform("size")
        counts = (size >= self.fewest) & (size >= self.least_share * np.bincount(codes)[codes])
        counts &= samples["histology"] != ""
        whole = ~np.isin(codes, codes[counts])
        samples.loc[whole, "histology"] = ""
        subtypes = samples[counts | whole].drop_duplicates().sort_values(["type", "histology"])
        return subtypes, pd.MultiIndex.from_frame(subtypes).get_indexer(pd.MultiIndex.from_frame(samples))

    def _cluster(self, distances: Doubles, types: int) -> None:
        np.fill_diagonal(distances, 0)
        self.linkage_ = linkage(squareform(distances, checks=False), "average")
        cuts = {number: cut_tree(self.linkage_, number)[:, 0] for number in range(2, types)}
        self.silhouettes_ = np.array(
            [silhouette_score(distances, cut, metric="precomputed") for cut in cuts.values()]
        )
        """For two groups, three, and so on."""
        best_number = 2 + int(self.silhouettes_.argmax()) if cuts else 1
        self.subtype_groups_ = cut_tree(self.linkage_, min(self.groups or best_number, len(distances)))[:, 0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


def _pearson_distances(first: Matrix, second: Matrix) -> Doubles:
    """One minus the correlation of each pair of rows. A constant row correlates with nothing."""
    centred = (rows - rows.mean(axis=1, keepdims=True) for rows in (first, second))
    a, b = (rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12) for rows in centred)
    return np.asarray(np.maximum(1 - a @ b.T, 0), dtype=np.float64)
