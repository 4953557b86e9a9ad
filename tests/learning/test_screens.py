import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.utils.estimator_checks import parametrize_with_checks

from primarysite.errors import PrimarysiteError
from primarysite.learning import columns
from primarysite.learning.abundance import LogPerMillion
from primarysite.learning.boruta import Boruta
from primarysite.learning.columns import View
from primarysite.learning.components import PrincipalComponents
from primarysite.learning.moments import Moments, anova, critical_range, t_against_rest, tukey_kramer
from primarysite.learning.screens import MFMD, ProbeFilter, TTestScreen, TukeyScreen
from primarysite.measurements import Kind
from primarysite.simulate import planted_markers, profiles

CODES = np.repeat(np.arange(4), [30, 12, 45, 20])


def betas(features=200, seed=0):
    """Features 0 to 39 mark one class each, and 40 to 59 a pair of classes."""
    return profiles(Kind.METHYLATION, planted_markers(4, features)[CODES], np.random.default_rng(seed))


def by_class(column):
    return [column[(code == CODES) & ~np.isnan(column)] for code in range(4)]


@parametrize_with_checks(
    [
        ProbeFilter(0.5),
        TukeyScreen(),
        TTestScreen(),
        MFMD(2),
        Boruta(rounds=2, offers=10),
        LogPerMillion(),
        PrincipalComponents(),
    ]
)
def test_steps_keep_scikit_learns_contract(estimator, check):
    check(estimator)


@given(st.integers(0, 1000), st.sampled_from([0, 0.15]), st.sampled_from([0, 1e6]))
def test_anova_and_t_tests_match_scipy(seed, missing, offset):
    rng = np.random.default_rng(seed)
    X = offset + rng.normal(CODES[:, None] * rng.uniform(0, 0.3, 2))
    X[rng.random(X.shape) < missing] = np.nan
    moments = Moments.of(View.of(X), CODES)
    expected = [stats.f_oneway(*by_class(column - offset)) for column in X.T]
    np.testing.assert_allclose(np.transpose(anova(moments)), expected, rtol=1e-6)
    own = seed % 4 == CODES
    expected = stats.ttest_ind(X[own] - offset, X[~own] - offset, nan_policy="omit")
    t, freedom = t_against_rest(moments)
    np.testing.assert_allclose([t[seed % 4], freedom], [expected.statistic, expected.df], atol=1e-6)


def test_tukey_kramer_matches_scipy():
    X = np.random.default_rng(0).normal(CODES[:, None] * [0.1, 0.3, 0.5, 1])
    difference, ranges = tukey_kramer(Moments.of(View.of(X), CODES), 0)
    expected = [stats.tukey_hsd(*by_class(column)) for column in X.T]
    p = np.transpose([own.pvalue[0, 1:] for own in expected])
    np.testing.assert_allclose(difference.T, [abs(own.statistic[0, 1:]) for own in expected])
    np.testing.assert_allclose(stats.studentized_range.sf(ranges, 4, len(X) - 4), p, atol=1e-9)
    np.testing.assert_array_equal(ranges > critical_range(0.01, 4, len(X) - 4), p < 0.01)
    assert 0 < (p < 0.01).sum() < p.size


def test_tukey_finds_what_sets_one_class_apart_from_every_other():
    screen = TukeyScreen(fewest=5).fit(betas(), CODES)
    assert [np.flatnonzero(own).tolist() for own in screen.markers_] == np.arange(40).reshape(4, 10).tolist()


def test_the_difference_relaxes_only_for_the_class_that_needs_it():
    X = np.random.default_rng(0).normal(0.5, 0.01, (len(CODES), 5))
    X[:, :4] += (CODES[:, None] == np.arange(4)) * [0.3, 0.17, 0.12, 0.05]
    screen = TukeyScreen(fewest=1).fit(X, CODES)
    assert screen.difference_.tolist() == [0.2, 0.15, 0.1, 0]
    np.testing.assert_array_equal(screen.markers_, np.eye(4, 5))


def test_t_tests_keep_what_scipy_keeps():
    X = betas() + np.random.default_rng(1).normal(0, 0.4, (len(CODES), 200))
    p = [stats.ttest_ind(X[code == CODES], X[code != CODES]).pvalue for code in range(4)]
    expected = (stats.false_discovery_control(p, axis=1) < 0.01).any(axis=0)
    np.testing.assert_array_equal(TTestScreen().fit(X, CODES).support_, expected)
    assert 10 < expected.sum() < 60


def test_mfmd_measures_every_pair_and_finds_planted_markers():
    X = betas()
    ranking = MFMD(60).fit(X, CODES)
    squares = squareform(pdist(X.T, "sqeuclidean"))
    np.testing.assert_allclose(ranking.distance_, np.sqrt(squares.sum(axis=1) / 199))
    assert ranking.get_support(indices=True).tolist() == list(range(60))


def test_a_feature_with_no_spread_does_not_drown_the_others_f():
    X = betas()
    X[:, 199] = 0.3 + 0.001 * (CODES == 1)
    assert MFMD(61, distance_weight=0.01).fit(X, CODES).get_support(indices=True).tolist() == [
        *range(60),
        199,
    ]


def test_mfmd_prefers_the_marker_that_is_no_copy():
    X = betas()[:, [0, 0, 0]]
    X[:, 2] = 1 - X[:, 2]
    assert MFMD(1).fit(X, CODES).get_support().tolist() == [False, False, True]


def test_boruta_keeps_planted_markers_and_drops_noise():
    kept = Boruta(rounds=8, offers=50).fit(betas(120), CODES).support_
    assert kept[:60].sum() >= 54
    assert kept[60:].sum() <= 1


@pytest.mark.parametrize("features", [70, 400])
def test_components_are_scikit_learns_on_tall_and_wide_tables(features):
    X, new = betas(features), betas(features, seed=1)
    np.testing.assert_allclose(
        PrincipalComponents().fit(X).transform(new), PCA(0.95).fit(X).transform(new), atol=1e-8
    )


def test_the_filter_drops_gaps_and_sex_chromosomes():
    on_x, on_y, on_16 = "cg00004031", "cg00050873", "cg00000029"
    X = pd.DataFrame(
        {on_x: 0.1, on_y: 0.2, on_16: 0.3, "gap": [np.nan, 1, 1, 1], "gaps": [np.nan, np.nan, 1, 1]}
    )
    assert list(ProbeFilter(0.3, sex_chromosomes=False).fit(X).get_feature_names_out()) == [on_16, "gap"]
    assert list(ProbeFilter().fit(X).get_feature_names_out()) == [on_x, on_y, on_16]
    with pytest.raises(PrimarysiteError, match=r"most complete in 25\.0%\. Raise most_missing"):
        ProbeFilter().fit(X[["gap", "gaps"]])


@pytest.mark.parametrize(
    "step", [ProbeFilter(), TukeyScreen(fewest=5), TTestScreen(), MFMD(7), LogPerMillion()]
)
def test_a_view_read_in_blocks_gives_what_a_table_gives(step, monkeypatch):
    X = betas()
    X[3, ::9] = np.nan
    expected = step.fit_transform(pd.DataFrame(X[:, 5::2]), CODES)
    monkeypatch.setattr(columns, "_VALUES_PER_BLOCK", 7 * len(X))
    view = View.of(np.vstack([X, X]))[len(X) :].select(np.arange(5, 200, 2))
    np.testing.assert_allclose(step.fit_transform(view, CODES), expected)


def test_expression_does_not_depend_on_depth_or_on_what_else_was_measured():
    scale = LogPerMillion().fit([[10, 30, 60], [100, 300, 600]])
    logs = scale.transform([[1, 3, 6], [5, 15, np.nan]])
    np.testing.assert_allclose(2**logs - 1, [[1e5, 3e5, 6e5], [1e5, 3e5, np.nan]])
