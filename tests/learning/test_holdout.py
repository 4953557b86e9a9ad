import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from primarysite.learning.calibration import Calibration, tempered
from primarysite.learning.splits import held_out

samples = st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 30)), min_size=1, max_size=80)


@given(samples, st.integers(0, 99), st.randoms())
def test_a_patient_is_never_split_and_order_does_not_matter(pairs, seed, random):
    def sides(pairs):
        labels, patients = zip(*pairs, strict=True)
        return set(zip(patients, held_out(labels, patients, 0.3, seed), strict=True))

    assert len(sides(pairs)) == len({patient for _, patient in pairs})
    assert sides(pairs) == sides(random.sample(pairs, len(pairs)))


def test_each_type_gives_its_share():
    labels = np.repeat(["a", "b", "c"], [100, 10, 1])
    is_test = held_out(labels, np.arange(111), 0.3, 0)
    assert [is_test[labels == name].sum() for name in "abc"] == [30, 3, 0]
    assert (is_test != held_out(labels, np.arange(111), 0.3, 1)).any()


def test_calibration_keeps_its_promises_on_new_simulated_samples():
    rng = np.random.default_rng(0)
    true = rng.dirichlet(np.full(5, 0.15), 20_000)
    truth = (rng.random((len(true), 1)) > true.cumsum(axis=1)).sum(axis=1)
    overconfident = tempered(true, 0.5)
    calibration = Calibration.fit(overconfident[:10_000], truth[:10_000])
    scaled, truth = calibration.scaled(overconfident[10_000:]), truth[10_000:]
    is_confident = scaled.max(axis=1) >= calibration.confident_from
    assert calibration.temperature == pytest.approx(2, rel=0.05)
    assert (scaled.argmax(axis=1) == truth)[is_confident].mean() == pytest.approx(0.95, abs=0.015)
    assert (scaled[np.arange(len(truth)), truth] >= calibration.set_from).mean() == pytest.approx(
        0.9, abs=0.015
    )


def test_too_few_samples_make_no_call_confident():
    assert Calibration.fit(np.eye(2)[[0, 1] * 5], np.array([0, 1] * 5)).confident_from > 1


def test_patients_with_a_normal_sample_are_shared_out_by_their_tumours_type():
    labels, patients = np.array(["PRAD", "NORMAL", "THCA", "NORMAL"] * 20), np.arange(80) // 2
    for seed in range(5):
        assert (
            sorted(labels[held_out(labels, patients, 0.1, seed)])
            == ["NORMAL"] * 4 + ["PRAD"] * 2 + ["THCA"] * 2
        )
