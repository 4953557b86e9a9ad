"""A random forest kept as four arrays, a twentieth of the size of scikit-learn's own and quick to load."""

from typing import Any, Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils.validation import check_is_fitted, validate_data

from primarysite.learning.moments import Doubles
from primarysite.learning.probabilistic import Probabilistic
from primarysite.parallel import THREADS


class VotingForest(Probabilistic):
    """A class's probability is its share of the trees' votes."""

    def __init__(self, trees: int = 200, class_weight: str | None = None, random_state: int = 0) -> None:
        self.trees = trees
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float32)
        forest = RandomForestClassifier(
            self.trees, class_weight=self.class_weight, random_state=self.random_state, n_jobs=THREADS
        ).fit(np.asfortranarray(X), y)
        trees = [own.tree_ for own in forest.estimators_]
        self.classes_, self.feature_importances_ = forest.classes_, forest.feature_importances_
        self.roots_ = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        self.children_ = np.concatenate(
            [
                np.where(
                    tree.children_left < 0, 0, root + np.stack([tree.children_left, tree.children_right])
                )
                for tree, root in zip(trees, self.roots_, strict=True)
            ],
            axis=1,
            dtype=np.int32,
        )
        # A split's feature, or a leaf's class.
        self.subjects_ = np.concatenate(
            [
                np.where(tree.children_left < 0, tree.value[:, 0].argmax(axis=1), tree.feature)
                for tree in trees
            ],
            dtype=np.int32,
        )
        self.thresholds_ = np.concatenate([tree.threshold for tree in trees])
        return self

    def predict_proba(self, X: Any) -> Doubles:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=np.float32)
        sample, node = np.repeat(np.arange(len(X)), len(self.roots_)), np.tile(self.roots_, len(X))
        moving = np.arange(len(node))
        # Children follow their parent, so this ends whatever a bundle holds.
        while len(moving := moving[self.children_[:, node[moving]].min(axis=0) > node[moving]]):
            at = node[moving]
            goes_right = X[sample[moving], self.subjects_[at]] > self.thresholds_[at]
            node[moving] = self.children_[goes_right.astype(np.intp), at]
        classes = len(self.classes_)
        votes = np.bincount(sample * classes + self.subjects_[node], minlength=len(X) * classes)
        return votes.reshape(len(X), classes) / len(self.roots_)
