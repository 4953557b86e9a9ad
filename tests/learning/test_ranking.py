import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import mutual_info_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from primarysite.learning.out_of_bag import ExtraTreesRanking, permutation_importances
from primarysite.learning.ranking import MrmrRanking, SvmRanking

RANKINGS = [SvmRanking(3), MrmrRanking(3), ExtraTreesRanking(3, trees=10)]


def simulated(samples=240, features=60):
    """Calls from -2 to 2, of which features 10, 20 and 30 each mark a class."""
    rng = np.random.default_rng(0)
    codes = np.arange(samples) % 3
    values = rng.normal(size=(samples, features)) * 0.7
    values[np.arange(samples), 10 + 10 * codes] += 1.5
    return values.round().clip(-2, 2).astype(np.float32), codes


@pytest.mark.parametrize("ranking", RANKINGS)
def test_planted_markers_are_found(ranking):
    X, y = simulated()
    ranking.fit(pd.DataFrame(X).add_prefix("g"), np.array(list("ABC"))[y])
    assert ranking.get_feature_names_out().tolist() == ["g10", "g20", "g30"]


def test_importances_equal_those_of_predicting_again_for_every_feature():
    X, y = simulated()
    forest = ExtraTreesClassifier(6, bootstrap=True, oob_score=False, random_state=0).fit(X, y)
    rng, expected = np.random.default_rng(1), np.zeros(60)
    for tree, bag in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        unseen = np.setdiff1d(np.arange(len(X)), bag)
        donors = rng.permutation(unseen)
        for feature in range(60):
            shuffled = X[unseen]
            shuffled[:, feature] = X[donors, feature]
            loss = (tree.predict(X[unseen]) == y[unseen]).mean() - (
                tree.predict(shuffled) == y[unseen]
            ).mean()
            expected[feature] += loss / 6
    assert np.allclose(permutation_importances(forest, X, y, np.random.default_rng(1))[0], expected)


def test_out_of_bag_accuracy_is_scikit_learns():
    X, y = simulated()
    forest = ExtraTreesClassifier(30, bootstrap=True, oob_score=True, random_state=0).fit(X, y)
    assert permutation_importances(forest, X, y, np.random.default_rng(0))[1] == forest.oob_score_


def test_elimination_goes_in_blocks_and_skips_what_cannot_help():
    X, y = simulated()
    X[:, 0], X[5, 1], X[:, 59] = 1, np.nan, X[:, 10]
    ranking = ExtraTreesRanking(keep=8, trees=5, step=0.5).fit(X, y)
    assert ranking.sizes_ == [57, 30, 15, 8]
    assert sorted(ranking.order_) == list(range(2, 59))


def test_mrmr_is_the_greedy_choice_by_scikit_learns_mutual_information():
    X, y = simulated(features=35)
    X[:, 0] = X[:, 20] + np.random.default_rng(1).normal(0, 0.01, len(X))
    states = np.digitize((X - X.mean(axis=0)) / X.std(axis=0), [-1, 1]).T
    chosen = []

    def merit(feature):
        redundancy = sum(mutual_info_score(states[feature], states[other]) for other in chosen)
        return mutual_info_score(states[feature], y) - redundancy / max(len(chosen), 1)

    while len(chosen) < 5:
        chosen.append(max((feature for feature in range(35) if feature not in chosen), key=merit))
    assert MrmrRanking(5).fit(X, y).order_.tolist() == chosen
    assert not {0, 20} <= set(chosen[:3])


@parametrize_with_checks([SvmRanking(2), MrmrRanking(2), ExtraTreesRanking(2, trees=3)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
