import numpy as np
import pytest
from scipy.special import expit
from sklearn.utils.estimator_checks import parametrize_with_checks

from primarysite.learning.multitask import MultiTaskLogistic


def simulated(samples=90, features=25, signal=1.5):
    """The first three features each mark a class. All share a factor and are far from zero, as genes are."""
    rng = np.random.default_rng(0)
    codes = np.arange(samples) % 3
    noise = rng.normal(size=(samples, features)) + rng.normal(8, 1, size=(samples, 1))
    return noise + signal * (codes[:, None] == np.arange(features)), codes


@pytest.mark.parametrize(("lambda1", "lambda2"), [(0.05, 0.01), (0.01, 0), (1e-4, 1e-5)])
def test_the_optimum_is_cvxpys(lambda1, lambda2):
    import cvxpy

    X, y = simulated()
    signs = np.where(y[:, None] == np.arange(3), 1, -1)
    weights, intercepts = cvxpy.Variable((25, 3)), cvxpy.Variable((1, 3))
    loss = cvxpy.sum(cvxpy.logistic(cvxpy.multiply(-signs, X @ weights + np.ones((90, 1)) @ intercepts))) / 90
    objective = loss + lambda1 * cvxpy.mixed_norm(weights, 2, 1) + lambda2 * cvxpy.sum_squares(weights)
    best = cvxpy.Problem(cvxpy.Minimize(objective)).solve(cvxpy.CLARABEL)
    theirs = expit(X @ weights.value + intercepts.value)

    model = MultiTaskLogistic(lambda1, lambda2).fit(X, y)
    weights.value, intercepts.value = model.coef_.T, model.intercept_[None]
    assert objective.value == pytest.approx(best, rel=1e-4)
    assert np.allclose(model.predict_proba(X), theirs / theirs.sum(axis=1, keepdims=True), atol=0.01)


def test_the_tasks_keep_or_drop_a_feature_together():
    used = MultiTaskLogistic(0.15).fit(*simulated(300)).coef_ != 0
    assert used[:, :3].all()
    assert not used[:, 3:].any()


def test_cross_validation_rejects_a_penalty_that_leaves_nothing():
    model = MultiTaskLogistic([10, 0.03], [0.001, 0], folds=3, repeats=2).fit(*simulated())
    assert model.lambda1_ == 0.03
    assert model.cv_results_["accuracy"][:2] == pytest.approx(1 / 3)


def test_cross_validation_never_parts_a_patient():
    X, y = simulated(60, 100, signal=0)
    model = MultiTaskLogistic([0.01, 0.001], folds=5)
    twice = np.tile(np.arange(60), 2)
    assert model.fit(X[twice], y[twice]).cv_results_["accuracy"].min() > 0.7
    assert model.fit(X[twice], y[twice], groups=twice).cv_results_["accuracy"].max() < 0.5


@parametrize_with_checks([MultiTaskLogistic(0.01), MultiTaskLogistic([0.1, 0.01], folds=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
