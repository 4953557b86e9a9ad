import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, bootstrap, fisher_exact, mannwhitneyu
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.utils.estimator_checks import parametrize_with_checks

from primarysite.learning.calibration import softmax
from primarysite.learning.curves import curves
from primarysite.learning.enrichment import enrichment
from primarysite.learning.metrics import calibration_error, scores
from primarysite.learning.paired import holm, paired_tests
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
        "precision": metrics.precision_score(truth, called, average="macro", zero_division=0),
        "weighted_precision": metrics.precision_score(truth, called, average="weighted", zero_division=0),
        "weighted_f1": metrics.f1_score(truth, called, average="weighted"),
        "top_2_accuracy": metrics.top_k_accuracy_score(truth, probabilities, k=2),
    }
    assert {name: found["overall"][name] for name in expected} == pytest.approx(expected)
    assert sum(sum(row.values()) for row in found["confusion"].values()) == len(truth)


@given(st.integers(0, 10**6))
def test_each_types_scores_agree_with_scikit_learn_where_probabilities_tie(seed):
    rng = np.random.default_rng(seed)
    truth, votes = np.r_[0:3, rng.integers(3, size=30)], rng.multinomial(5, [0.3, 0.3, 0.4], 33) / 5
    own = scores(truth, votes, list("abc"))["per_type"]["b"]
    assert own["auc"] == pytest.approx(metrics.roc_auc_score(truth == 1, votes[:, 1]))
    assert own["average_precision"] == pytest.approx(metrics.average_precision_score(truth == 1, votes[:, 1]))
    assert own["mcc"] == pytest.approx(metrics.matthews_corrcoef(truth == 1, votes.argmax(axis=1) == 1))


def informative(size, seed=0, signal=1.5):
    rng = np.random.default_rng(seed)
    truth = np.arange(size) % 3
    return truth, softmax(rng.normal(size=(size, 3)) + signal * np.eye(3)[truth])


def test_intervals_agree_with_scipys_bootstrap():
    truth, probabilities = informative(200)
    found = scores(truth, probabilities, list("abc"), np.arange(200))["intervals"]

    def statistics(rows):
        own, scored = truth[rows] == 0, probabilities[rows, 0]
        return np.mean(probabilities[rows].argmax(axis=1) == truth[rows]), np.mean(
            scored[own, None] > scored[~own]
        )

    expected = bootstrap((np.arange(200),), statistics, n_resamples=1500, method="percentile", rng=0)
    accuracy, auc = np.array(expected.confidence_interval).T
    assert found["overall"]["accuracy"] == pytest.approx(accuracy, abs=0.011)
    assert found["per_type"]["a"]["auc"] == pytest.approx(auc, abs=0.01)


def test_more_samples_of_the_same_patients_do_not_narrow_an_interval():
    truth, probabilities = informative(90)
    once, often = (
        scores(truth[rows], probabilities[rows], list("abc"), rows)["intervals"]["overall"]
        for rows in (np.arange(90), np.tile(np.arange(90), 4))
    )
    assert np.array(list(once.values())) == pytest.approx(np.array(list(often.values())), abs=1e-5)


def test_all_or_none_right_has_the_exact_interval_of_that_many_patients():
    truth = np.tile(np.repeat([0, 1, 2], [14, 5, 30]), 2)
    found = scores(truth, np.eye(3)[np.where(truth == 1, 2, truth)], list("abc"), np.tile(np.arange(49), 2))
    for name, metric, right, of in (
        ("a", "sensitivity", 14, 14),
        ("b", "sensitivity", 0, 5),
        ("a", "specificity", 35, 35),
    ):
        expected = binomtest(right, of).proportion_ci()
        assert found["intervals"]["per_type"][name][metric] == pytest.approx(list(expected), abs=1e-6)


def test_thinned_curves_keep_their_areas():
    truth, probabilities = informative(3000)
    own, drawn = (
        scores(truth, probabilities, list("abc"))["per_type"]["a"],
        curves(truth, probabilities, list("abc")),
    )
    for curve, area in (("roc", "auc"), ("precision_recall", "average_precision")):
        x, y = np.array(drawn[curve]["a"]).T
        assert len(x) <= 40 and np.trapezoid(y, x) == pytest.approx(own[area], abs=0.005)
    came_true, said = calibration_curve(truth == 0, probabilities[:, 0], n_bins=10)
    assert np.array(drawn["reliability"]["a"])[:, :2] == pytest.approx(np.c_[said, came_true], abs=1e-4)


@pytest.mark.parametrize("copies", [1, 3])
def test_the_paired_test_is_mcnemars_on_patients(copies):
    (truth, first), (_, second) = informative(300, 1), informative(300, 2, signal=1.25)
    rows = np.tile(np.arange(300), copies)
    tests = paired_tests(
        truth[rows], {"first": first[rows], "second": second[rows], "twin": first[rows]}, rows
    )
    a, b = (own.argmax(axis=1) == truth for own in (first, second))
    assert tests[0]["p_value"] == pytest.approx(binomtest((a & ~b).sum(), (a != b).sum()).pvalue, abs=0.01)
    assert tests[0]["low"] < tests[0]["difference"] == pytest.approx(a.mean() - b.mean())
    assert {
        (own["difference"], own["p_value"]) for own in tests if own["first"] + own["second"] == "firsttwin"
    } == {(0, 1)}


def test_holms_adjustment_by_hand():
    assert holm(np.array([0.04, 0.01, 0.03, 0.5])) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_enrichment_is_fishers_test_among_the_measured_genes():
    genes = [f"G{n}" for n in range(200)]
    sets = {"rich": [*genes[:10], "UNMEASURED"], "poor": genes[50:90], "tiny": genes[:3]}
    table = enrichment([*genes[:6], genes[50], "UNKNOWN"], genes[:100], sets)
    assert table[["gene_set", "markers", "measured"]].to_numpy().tolist() == [
        ["rich", 6, 10],
        ["poor", 1, 40],
    ]
    assert table["p_value"][0] == pytest.approx(fisher_exact([[6, 1], [4, 89]], "greater").pvalue)
    assert table["fdr"][0] == pytest.approx(2 * table["p_value"][0])
    assert table["genes"][1] == ["G50"]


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
