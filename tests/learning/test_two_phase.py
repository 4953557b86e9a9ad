import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from primarysite.learning.two_phase import TwoPhase

GROUP_OF = {"A": "first", "B": "second", "C": "first", "D": "second", "E": "second"}
CODES = np.arange(180) % 6
X = np.random.default_rng(0).normal(size=(180, 6)) + 4 * np.eye(6)[CODES]
Y = np.array(list("ABCDEF"))[CODES]


def test_a_types_probability_is_its_groups_times_its_own_within_it():
    model = TwoPhase(LogisticRegression(), GROUP_OF).fit(X, Y)
    group = LogisticRegression().fit(X, [GROUP_OF.get(name, "other") for name in Y]).predict_proba(X)
    first = np.isin(Y, ["A", "C"])
    within = LogisticRegression().fit(X[first], Y[first]).predict_proba(X)
    assert np.allclose(model.predict_proba(X)[:, [0, 2]], group[:, [0]] * within)
    assert np.allclose(model.predict_proba(X)[:, 5], group[:, 1])


def test_random_groups_keep_their_sizes():
    true, random = (TwoPhase(SVC(), GROUP_OF, shuffle=shuffle).fit(X, Y) for shuffle in (False, True))
    assert true.group_codes_.tolist() != random.group_codes_.tolist()
    assert sorted(true.group_codes_) == sorted(random.group_codes_)
    assert random.score(X, Y) > 0.9


@pytest.mark.parametrize("group_of", [{}, dict(zip("ABCDEF", "abcdef", strict=True))])
def test_one_group_or_a_group_for_each_type_is_the_flat_model(group_of):
    flat = LogisticRegression().fit(X, Y).predict_proba(X)
    assert np.allclose(TwoPhase(LogisticRegression(), group_of).fit(X, Y).predict_proba(X), flat)


@parametrize_with_checks([TwoPhase(LogisticRegression(), {0: "first", 1: "first"})])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
