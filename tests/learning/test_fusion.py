import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from primarysite.learning.calibration import Calibration, softmax
from primarysite.learning.fusion import best_weights, fused
from primarysite.learning.splits import folds

EVEN = np.full(4, 0.25)
seeded = settings(max_examples=40, deadline=None, derandomize=True)


def independent_opinions(rng, rows=4000):
    truth = rng.integers(4, size=rows)
    # With unit noise around a mean of 1.5, these are the exact posteriors.
    first, second = (softmax(1.5 * (1.5 * np.eye(4)[truth] + rng.normal(size=(rows, 4)))) for _ in range(2))
    return first, second, truth


def test_full_weights_are_bayes_rule():
    prior = np.array([0.8, 0.2])
    joint = fused(np.array([[0.5, 0.5]]), np.array([[0.5, 0.5]]), (1, 1), prior)
    assert joint[0] == pytest.approx([0.2, 0.8])


@seeded
@given(st.integers(0, 10**6), st.floats(0, 2), st.floats(0, 2))
def test_a_class_that_one_model_never_saw_keeps_its_probability(seed, first_weight, second_weight):
    rng = np.random.default_rng(seed)
    knows_all, knows_three = (
        rng.dirichlet(np.ones(4), 3),
        np.pad(rng.dirichlet(np.ones(3), 3), [(0, 0), (0, 1)]),
    )
    for pair in ((knows_all, knows_three), (knows_three, knows_all)):
        joint = fused(*pair, (first_weight, second_weight), EVEN)
        assert joint[:, 3] == pytest.approx(knows_all[:, 3])
        assert joint.sum(axis=1) == pytest.approx(1)


def test_models_with_no_class_in_common_share_evenly():
    joint = fused(np.array([[0.9, 0.1, 0, 0]]), np.array([[0, 0, 0.4, 0.6]]), (1, 1), EVEN)
    assert joint[0] == pytest.approx([0.45, 0.05, 0.2, 0.3])


def test_independent_opinions_count_in_full_and_a_repeated_one_once():
    first, second, truth = independent_opinions(np.random.default_rng(0))
    assert best_weights(first, second, truth, EVEN) == pytest.approx([1, 1], abs=0.08)
    assert sum(best_weights(first, first, truth, EVEN)) == pytest.approx(1, abs=0.08)


def test_calibration_undoes_overconfidence_and_leaves_impossible_classes_so():
    first, fresh, truth = independent_opinions(np.random.default_rng(1))
    too_sure, also_too_sure = (np.pad(softmax(2 * np.log(own)), [(0, 0), (0, 3)]) for own in (first, fresh))
    calibration = Calibration.fit(too_sure, truth)
    scaled = calibration.scaled(also_too_sure)
    assert calibration.temperature == pytest.approx(2, rel=0.06)
    assert not scaled[:, 4:].any()
    assert np.mean(scaled[np.arange(len(truth)), truth] >= calibration.set_from) == pytest.approx(
        0.9, abs=0.02
    )


@seeded
@given(st.lists(st.integers(0, 30), min_size=1, max_size=80), st.integers(2, 6))
def test_folds_are_even_and_never_part_a_patient(patients, count):
    own = folds([patient % 3 for patient in patients], patients, count, seed=0)
    pairs = set(zip(patients, own, strict=True))
    assert len(pairs) == len(set(patients))
    assert np.ptp(np.bincount([fold for _, fold in pairs], minlength=count)) <= 1
