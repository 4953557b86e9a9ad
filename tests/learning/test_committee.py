import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

from primarysite.learning.calibration import softmax
from primarysite.learning.committee import Committee, Lesson, Schedule, Weights, gradients


def blobs(rows, rng):
    labels = rng.integers(3, size=rows)
    return (1.5 * np.eye(3, 8)[labels] + rng.normal(size=(rows, 8))).astype(np.float32), labels


def fitted(inputs, labels, weights, epochs=30):
    lesson = Lesson(inputs, np.eye(3, dtype=np.float32)[labels], weights.astype(np.float32))
    schedule = Schedule(epochs, units=16, batch=32, learning_rate=0.01, input_dropout=0, hidden_dropout=0.1)
    return Committee.fit(lambda: lesson, schedule, np.random.default_rng(0), lambda _: None)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(1, 3))
def test_gradients_match_finite_differences(seed, members):
    rng = np.random.default_rng(seed)
    shapes = [(4, members * 3), (members * 3,), (members, 3, 2), (members, 1, 2)]
    weights = Weights(*(rng.normal(size=shape) for shape in shapes))
    batch = Lesson(rng.normal(size=(5, 4)), rng.dirichlet([1, 1], 5), rng.random((5, members)))
    kept = 2.0 * rng.integers(2, size=(5, members * 3))

    def loss():
        active = np.maximum(batch.inputs @ weights.hidden + weights.hidden_bias, 0) * kept
        total = 0
        for member, own in enumerate(np.split(active, members, axis=1)):
            predicted = softmax(own @ weights.output[member] + weights.output_bias[member])
            total -= np.mean(batch.weights[:, member] * (batch.targets * np.log(predicted)).sum(axis=1))
        return total

    for array, slopes in zip(weights, gradients(weights, batch, kept), strict=True):
        for at in np.ndindex(array.shape):
            before = loss()
            array[at] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slopes[at], abs=1e-4)


def test_it_learns_as_well_as_scikit_learns_network():
    rng = np.random.default_rng(1)
    (inputs, labels), (fresh, truth) = blobs(600, rng), blobs(2000, rng)
    theirs = MLPClassifier((16,), alpha=1, learning_rate_init=0.01, random_state=0).fit(inputs, labels)
    ours = fitted(inputs, labels, np.ones((600, 2)))
    assert (
        log_loss(truth, softmax(ours.answer(fresh).logits))
        < log_loss(truth, theirs.predict_proba(fresh)) + 0.03
    )


def test_a_member_learns_nothing_from_the_rows_it_leaves_out():
    inputs, labels = blobs(100, np.random.default_rng(2))
    weights = np.column_stack([np.arange(100) >= 50, np.ones(100)])
    relabelled = np.where(np.arange(100) < 50, (labels + 1) % 3, labels)
    first, second = (fitted(inputs, own, weights, epochs=5) for own in (labels, relabelled))

    def change(member):
        members = np.full(100, member)
        return np.abs(first.held_out_logits(inputs, members) - second.held_out_logits(inputs, members)).max()

    assert change(0) < 0.1 < 0.5 < change(1)  # The members share only the rounding of their weights.


def test_contributions_are_inputs_times_slopes():
    inputs, labels = blobs(60, np.random.default_rng(3))
    committee = fitted(inputs, labels, np.ones((60, 2)), epochs=3)
    row, contrast = inputs[:1].astype(np.float64), np.array([[1, -0.7, -0.3]])
    nudged = committee.answer(row * (1 + 1e-7 * np.eye(8))).logits - committee.answer(row).logits
    assert committee.answer(row).contributions(contrast)[0] == pytest.approx(
        nudged @ contrast[0] / 1e-7, abs=1e-5
    )
