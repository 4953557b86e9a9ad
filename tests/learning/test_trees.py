import json

import numpy as np
import pytest
import xgboost
from sklearn.utils.estimator_checks import parametrize_with_checks

from primarysite.learning.log_counts import LogCounts
from primarysite.learning.trees import BoostedTrees

Y = (np.arange(200) < 20).astype(int)
X = np.random.default_rng(0).normal(size=(200, 3)) + Y[:, None] * [0, 2, 0]


def test_balanced_trees_and_their_importances_are_xgboosts_own():
    ours = BoostedTrees(rounds=5, max_depth=2, balanced=True).fit(X, Y)
    theirs = xgboost.XGBClassifier(n_estimators=5, max_depth=2, objective="multi:softprob", num_class=2)
    theirs.fit(X, Y, sample_weight=np.where(Y, 5, 5 / 9))
    assert np.allclose(ours.predict_proba(X), theirs.predict_proba(X))
    assert np.allclose(ours.feature_importances_, theirs.feature_importances_)


@pytest.mark.parametrize(
    ("key", "value"), [("left_children", 0), ("right_children", 99), ("split_indices", 3)]
)
def test_stored_trees_that_point_outside_are_refused(key, value):
    model = json.loads(BoostedTrees(rounds=1, max_depth=1).fit(X, Y).booster_.save_raw("json"))
    assert BoostedTrees.from_bytes(json.dumps(model).encode(), ["A", "B"]).n_features_in_ == 3
    model["learner"]["gradient_booster"]["model"]["trees"][1][key][0] = value
    with pytest.raises(ValueError, match="points outside"):
        BoostedTrees.from_bytes(json.dumps(model).encode(), ["A", "B"])


@parametrize_with_checks([BoostedTrees(rounds=10, balanced=True, max_bin=32), LogCounts()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
