import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu
from sklearn import metrics
from sklearn.utils.estimator_checks import parametrize_with_checks

from primarysite.learning.metrics import calibration_error, scores
from primarysite.learning.trees import BoostedTrees


@given(st.integers(0, 10**6))
def test_scores_agree_with_scikit_learn_and_scipy(seed):
    rng = np.random.default_rng(seed)
    truth = np.r_[0:4, rng.integers(4, size=40)]
    probabilities = rng.dirichlet(np.ones(4), len(truth))
    called = probabilities.argmax(axis=1)
    found = scores(truth, probabilities, list("abcd"))
    aucs = [
        mannwhitneyu(probabilities[truth == c, c], probabilities[truth != c, c]).statistic
        / ((truth == c).sum() * (truth != c).sum())
        for c in range(4)
    ]
    expected = {
        "accuracy": metrics.accuracy_score(truth, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, called),
        "f1": metrics.f1_score(truth, called, average="macro"),
        "specificity": np.mean([metrics.recall_score(truth != c, called != c) for c in range(4)]),
        "auc": np.mean(aucs),
        "mcc": np.corrcoef(
            *((np.eye(4)[own] - np.eye(4)[own].mean(axis=0)).ravel() for own in (truth, called))
        )[0, 1],
        "log_loss": metrics.log_loss(truth, probabilities),
    }
    assert {name: found["overall"][name] for name in expected} == pytest.approx(expected)
    assert sum(sum(row.values()) for row in found["confusion"].values()) == len(truth)


def test_what_one_type_leaves_undefined_is_none():
    overall = scores(np.array([0, 0]), np.array([[0.9, 0.1], [0.2, 0.8]]), ["a", "b"])["overall"]
    assert (overall["accuracy"], overall["auc"], overall["specificity"], overall["mcc"]) == (
        0.5,
        None,
        None,
        None,
    )


def test_calibration_error_by_hand():
    error = calibration_error(np.array([0.95, 0.95, 0.55, 0.55]), np.array([True, False, True, False]))
    assert error == pytest.approx((0.45 + 0.05) / 2)


@parametrize_with_checks([BoostedTrees(rounds=10)])
@pytest.mark.filterwarnings("ignore")
def test_trees_keep_scikit_learns_contract(estimator, check):
    check(estimator)
