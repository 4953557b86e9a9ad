"""Ranking by the accuracy that trees lose, on the samples they did not see, when a feature is shuffled."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.utils import Tags

from primarysite.learning.columns import with_some_complete
from primarysite.learning.ranking import Ranking
from primarysite.parallel import THREADS

Matrix = NDArray[np.float32]
Positions = NDArray[np.intp]


class ExtraTreesRanking(Ranking):
    """Backward elimination: each forest drops its least important features, at most `step` of them.

    A feature with a missing value, a constant one and one that repeats an earlier one are not ranked.
    `sizes_` and `accuracies_` are each forest's number of features and its out-of-bag accuracy.
    """

    def __init__(self, keep: int = 300, trees: int = 100, step: float = 0.8, random_state: int = 0) -> None:
        self.keep = keep
        self.trees = trees
        self.step = step
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, on_round: Callable[[float], None] | None = None) -> Self:
        checks = {
            "dtype": np.float32,
            "order": "F",
            "ensure_all_finite": "allow-nan",
            "ensure_min_samples": 2,
        }
        values, codes = self._labelled(X, y, **checks)
        values, rng = with_some_complete(values), np.random.default_rng(self.random_state)
        self.order_ = _distinct(values)
        if not len(self.order_):
            raise ValueError("No feature is measured in every sample and differs between them.")
        self.scores_, self.sizes_, self.accuracies_ = np.zeros(len(self.order_)), self._sizes(), []
        for size in self.sizes_:
            left = np.asfortranarray(values[:, self.order_[:size]])
            seed = int(rng.integers(2**31))
            forest = ExtraTreesClassifier(self.trees, bootstrap=True, n_jobs=THREADS, random_state=seed)
            importances, accuracy = permutation_importances(forest.fit(left, codes), left, codes, rng)
            best_first = np.argsort(-importances, kind="stable")
            self.order_[:size], self.scores_[:size] = self.order_[best_first], importances[best_first]
            self.accuracies_.append(accuracy)
            if on_round:
                on_round(len(self.accuracies_) / len(self.sizes_))
        return self

    def _sizes(self) -> list[int]:
        """From all features down to `keep`, in even proportions."""
        first, last = len(self.order_), min(self.keep, len(self.order_))
        blocks = math.ceil(math.log(last / first) / math.log(1 - self.step))
        return sorted({round(size) for size in np.geomspace(first, last, blocks + 1)}, reverse=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _distinct(values: Matrix) -> Positions:
    first: dict[bytes, int] = {}
    for position in np.flatnonzero(values.min(axis=0) < values.max(axis=0)).tolist():
        first.setdefault(values[:, position].tobytes(), position)
    return np.array(list(first.values()), dtype=np.intp)


def permutation_importances(
    forest: ExtraTreesClassifier, values: Matrix, codes: Positions, rng: np.random.Generator
) -> tuple[NDArray[np.float64], float]:
    """Each feature's mean loss of a tree's out-of-bag accuracy, and the forest's own out-of-bag accuracy."""
    losses, votes = np.zeros(values.shape[1]), np.zeros((len(values), forest.n_classes_))
    for tree, bag in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        unseen = np.flatnonzero(np.bincount(bag, minlength=len(values)) == 0)
        loss, calls = _tree_losses(tree.tree_, values, codes, unseen, rng.permutation(unseen))
        losses += loss / max(len(unseen), 1)
        votes[unseen, calls] += 1
    right = (votes.argmax(axis=1) == codes)[votes.any(axis=1)]
    return losses / len(forest.estimators_), float(right.sum() / max(len(right), 1))


def _tree_losses(
    tree: Any, values: Matrix, codes: Positions, rows: Positions, donors: Positions
) -> tuple[NDArray[np.float64], Positions]:
    """How many fewer of `rows` are right with each feature in turn taken from `donors`; and their calls.

    Only a feature that turns a sample off its path can change its call, so only those paths are walked again.
    """
    children, feature, threshold = (
        np.stack([tree.children_left, tree.children_right]),
        tree.feature,
        tree.threshold,
    )
    call_at, width = tree.value[:, 0].argmax(axis=1), values.shape[1]

    def onward(node: Positions, row: Positions) -> Positions:
        return np.asarray(children[(values[row, feature[node]] > threshold[node]).astype(np.intp), node])

    paths = tree.decision_path(values)[rows]
    leaf = paths.indices[paths.indptr[1:] - 1]
    forks = np.flatnonzero(feature[paths.indices] >= 0)
    sample = np.repeat(np.arange(len(rows)), np.diff(paths.indptr))[forks]
    other = onward(paths.indices[forks], donors[sample])
    turned = np.stack([sample, feature[paths.indices[forks]], other])[:, other != paths.indices[forks + 1]]
    # Where a path asks about a feature twice, the first turn is the one taken.
    sample, shuffled, end = turned[:, np.unique(turned[0] * width + turned[1], return_index=True)[1]]
    walking = np.arange(len(end))
    while len(walking := walking[feature[end[walking]] >= 0]):
        node, own = end[walking], sample[walking]
        end[walking] = onward(node, np.where(feature[node] == shuffled[walking], donors[own], rows[own]))
    truth = codes[rows[sample]]
    lost = (call_at[leaf[sample]] == truth).astype(np.float64) - (call_at[end] == truth)
    return np.bincount(shuffled, lost, width).astype(np.float64), call_at[leaf]
