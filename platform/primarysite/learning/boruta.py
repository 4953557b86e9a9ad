"""Boruta (Kursa and Rudnicki, 2010): keep the features that a forest prefers to shuffled copies."""

import math
from typing import Any, Self

import numpy as np
from scipy import stats
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from primarysite.learning.columns import Matrix, Positions, checked, class_codes
from primarysite.learning.moments import Doubles
from primarysite.learning.screens import Screen
from primarysite.parallel import ordered_map

_FEWEST_SHADOWS = 5


class Boruta(Screen):
    """A feature scores a hit in each round in which it is more important than every shadow.

    Binomial tests confirm or reject it. One still undecided after `rounds` stays if it hit in half of them.
    If none is left, all are kept. Each tree learns from at most `samples` draws, as many from each class.
    A round grows trees until each feature was offered to about `offers` splits, counting at least
    `max_depth` splits a tree.
    """

    def __init__(
        self,
        rounds: int = 12,
        offers: int = 100,
        max_depth: int = 7,
        samples: int = 500,
        alpha: float = 0.05,
        random_state: int = 0,
    ) -> None:
        self.rounds = rounds
        self.offers = offers
        self.max_depth = max_depth
        self.samples = samples
        self.alpha = alpha
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        view = checked(self, X, reset=True)
        codes, rng = class_codes(view, y)[1], np.random.default_rng(self.random_state)
        X = view.filled().astype(np.float32, copy=False)
        hits = np.zeros(X.shape[1], dtype=np.int64)
        confirmed, rejected = np.zeros((2, X.shape[1]), dtype=np.bool_)
        for done in range(1, self.rounds + 1):
            hits[~rejected] += self._hits(X[:, ~rejected], codes, rng)
            undecided = ~confirmed & ~rejected
            confirmed |= undecided & self._is_significant(stats.binom.sf(hits - 1, done, 0.5), done)
            rejected |= undecided & self._is_significant(stats.binom.cdf(hits, done, 0.5), done)
            if (confirmed | rejected).all():
                break
        kept = confirmed | (~rejected & (2 * hits >= done))
        self.confirmed_, self.support_ = confirmed, kept if kept.any() else ~kept
        return self

    def _is_significant(self, p: Doubles, rounds: int) -> Any:
        """Corrected across features, and for looking after each round, as boruta_py does."""
        return (stats.false_discovery_control(p) <= self.alpha) & (p <= self.alpha / rounds)

    def _hits(self, X: Matrix, codes: Positions, rng: np.random.Generator) -> Any:
        shadows = rng.permuted(np.tile(X, math.ceil(_FEWEST_SHADOWS / X.shape[1])), axis=0)
        importance = self._importance(np.asfortranarray(np.hstack([X, shadows])), codes, rng)
        return importance[: X.shape[1]] > importance[X.shape[1] :].max()

    def _importance(self, X: Matrix, codes: Positions, rng: np.random.Generator) -> Doubles:
        """A random forest's, from trees that are not kept."""
        sizes = np.bincount(codes)
        chances, draws = 1 / (sizes[codes] * len(sizes)), min(self.samples, len(codes))

        def grown(seed: int) -> Any:
            own = np.random.default_rng(seed)
            weights = np.bincount(own.choice(len(codes), draws, p=chances), minlength=len(codes))
            tree = DecisionTreeClassifier(max_depth=self.max_depth, max_features="sqrt", random_state=seed)
            with config_context(skip_parameter_validation=True):
                return tree.fit(X, codes, sample_weight=weights, check_input=False).tree_

        # A split looks at the root of the number of features.
        splits = self.offers * math.sqrt(X.shape[1])
        seeds = rng.integers(2**31, size=math.ceil(splits / self.max_depth))
        importance = np.zeros(X.shape[1])
        for tree in ordered_map(grown, seeds.tolist()):
            importance += tree.compute_feature_importances()
            if (splits := splits - tree.node_count // 2) <= 0:
                break
        return importance
