import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from primarysite.learning.forest import VotingForest
from primarysite.learning.groups import SubtypeGroups
from primarysite.learning.screens import TukeyScreen
from primarysite.learning.tiers import TwoTiers

# Three tissues. ESCA has a subtype in two of them, and MEDULLO is never trained on.
SUBTYPES = pd.DataFrame(
    [
        ("COAD", "adeno", 0),
        ("ESCA", "adeno", 0),
        ("ESCA", "squamous", 1),
        ("HNSC", "squamous", 1),
        ("GBM", "", 2),
        ("LGG", "astro", 2),
        ("MEDULLO", "", 2),
    ],
    columns=["type", "histology", "tissue"],
)


def simulated(codes, seed):
    own = SUBTYPES.iloc[codes]
    columns = np.arange(200)
    raised = (columns // 30 == own[["tissue"]].to_numpy()) | ((columns - 90) // 5 == codes[:, None])
    values = 0.2 + 0.5 * raised + np.random.default_rng(seed).normal(0, 0.1, raised.shape)
    return pd.DataFrame(values).add_prefix("cg"), own["type"].to_numpy(), own["histology"].to_numpy()


TRAIN, TEST = simulated(np.arange(180) % 6, 0), simulated(np.arange(60) % 6, 1)


@pytest.fixture(scope="module")
def tiers():
    return TwoTiers(screen=TukeyScreen(fewest=5), forest=VotingForest(40)).fit(*TRAIN)


@parametrize_with_checks([VotingForest(5), SubtypeGroups(), TwoTiers(forest=VotingForest(5))])
def test_steps_keep_scikit_learns_contract(estimator, check):
    check(estimator)


def test_the_packed_forest_votes_as_scikit_learns_does():
    X, y = np.random.default_rng(0).normal(size=(2, 200, 6)), np.arange(200) % 3
    expected = RandomForestClassifier(30, random_state=0).fit(X[0], y).predict_proba(X[1])
    np.testing.assert_allclose(VotingForest(30).fit(X[0], y).predict_proba(X[1]), expected)


def test_the_silhouette_finds_the_tissues_and_a_type_spans_two(tiers):
    assert sorted(tiers.members()) == [["COAD", "ESCA"], ["ESCA", "HNSC"], ["GBM", "LGG"]]
    assert tiers.score(*TEST[:2]) == 1
    np.testing.assert_allclose(tiers.predict_proba(TEST[0]).sum(axis=1), 1)


def test_subtypes_are_joined_by_upgma_on_the_most_variable_features():
    X, y, histology = TRAIN
    means = X[X.var().nlargest(100).index].groupby([y, histology]).mean()
    expected = linkage(means, "average", metric="correlation")
    np.testing.assert_allclose(SubtypeGroups().fit(*TRAIN).linkage_, expected)


def test_a_rare_subtype_follows_the_one_that_it_is_like():
    X, y, histology = TRAIN
    histology = histology.copy()
    histology[[1, 2]] = "rare"
    grouping = SubtypeGroups().fit(X, y, histology)
    assert "rare" not in grouping.histologies_
    assert grouping.labels_[1] == grouping.labels_[0] != grouping.labels_[2] == grouping.labels_[3]


def test_each_node_has_its_own_markers(tiers):
    support, narrow = tiers.narrowed()
    used = np.flatnonzero(support)
    assert used[tiers.markers_[0]].tolist()[:90] == list(range(90))
    brain = tiers.members().index(["GBM", "LGG"])
    assert used[tiers.markers_[1 + brain]].tolist() == list(range(110, 120))
    np.testing.assert_array_equal(
        narrow.predict_proba(TEST[0].to_numpy()[:, used]), tiers.predict_proba(TEST[0])
    )


def test_paths_take_the_best_types_of_the_best_groups(tiers):
    order = [tiers.members().index(own) for own in (["GBM", "LGG"], ["ESCA", "HNSC"], ["COAD", "ESCA"])]
    of_groups, within = np.zeros((1, 3)), np.zeros((1, 3, 5))
    of_groups[0, order] = 0.1, 0.6, 0.3
    within[0, order] = [0, 0, 1, 0, 0], [0, 0.2, 0, 0.8, 0], [0.1, 0.9, 0, 0, 0]
    assert tiers.paths(of_groups, within, 1) == [["HNSC"]]
    assert tiers.paths(of_groups, within, 2) == [["HNSC", "ESCA", "COAD"]]


def test_a_type_never_seen_goes_to_the_group_of_its_kin(tiers):
    of_groups, _ = tiers.tiers(simulated(np.full(20, 6), 2)[0])
    assert {tuple(tiers.members()[group]) for group in of_groups.argmax(axis=1)} == {("GBM", "LGG")}


def test_samples_that_lack_half_of_the_probes_are_still_called(tiers):
    X, y, _ = TEST
    lacking = X.mask(np.random.default_rng(0).random(X.shape) < 0.5)
    assert tiers.score(lacking, y) > 0.95


def test_one_group_is_the_flat_model():
    flat = TwoTiers(SubtypeGroups(1), TukeyScreen(fewest=5), forest=VotingForest(40)).fit(*TRAIN)
    assert flat.members() == [flat.classes_.tolist()]
    assert flat.score(*TEST[:2]) > 0.9
