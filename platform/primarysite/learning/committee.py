"""Small neural networks that train side by side on freshly perturbed inputs, and vote. NumPy only.

Each member has one hidden layer and leaves some patients out. Their answers on those patients calibrate
the committee, so no model is trained for calibration alone and every patient is learnt from.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from primarysite.learning.calibration import softmax

Floats = NDArray[np.floating[Any]]


_FEWEST_BATCHES = 6


class Lesson(NamedTuple):
    """One pass over the samples."""

    inputs: Floats
    targets: Floats
    """A probability for each class."""
    weights: Floats
    """Of each row for each member. Zero where the member leaves the patient out."""

    def blended(self, partner: NDArray[np.int64], rng: np.random.Generator) -> "Lesson":
        """Mixup: each row moves part of the way to its partner, which the same members must leave out."""
        part = rng.beta(0.4, 0.4, (len(partner), 1)).astype(np.float32)
        part = np.minimum(part, 1 - part)
        inputs = self.inputs[partner]
        inputs -= self.inputs
        inputs *= part
        inputs += self.inputs
        own = self.weights.max(axis=1, keepdims=True) + 1e-12
        targets = (1 - part) * own * self.targets + part * (own * self.targets)[partner]
        weights = (1 - part) * self.weights + part * self.weights[partner]
        return Lesson(inputs, targets / targets.sum(axis=1, keepdims=True), weights)


class Weights(NamedTuple):
    hidden: Floats
    """Inputs x (members x units): one product serves all members."""
    hidden_bias: Floats
    output: Floats
    """Members x units x classes."""
    output_bias: Floats


@dataclass(frozen=True)
class Schedule:
    epochs: int
    units: int = 256
    batch: int = 256
    learning_rate: float = 2e-3
    weight_decay: float = 0.3
    input_dropout: float = 0.3
    hidden_dropout: float = 0.5


class Answer(NamedTuple):
    """One pass through a committee, which serves its opinion, its members' dissent and its reasons."""

    weights: Weights
    inputs: Floats
    is_active: NDArray[np.bool_]
    member_logits: NDArray[np.float64]
    """Members x samples x classes."""

    @property
    def logits(self) -> NDArray[np.float64]:
        return np.asarray(self.member_logits.mean(axis=0))

    def contributions(self, contrast: Floats) -> Floats:
        """Each input times the slope, along it, of the mean logits weighted by `contrast`."""
        slope = _backward(self.weights, np.broadcast_to(contrast, self.member_logits.shape)) * self.is_active
        return np.asarray(self.inputs * (slope @ self.weights.hidden.T) / len(self.member_logits))


@dataclass(frozen=True)
class Committee:
    steps: NDArray[np.int8]
    """The hidden weights in multiples of `step_size`: a quarter of the bytes."""
    step_size: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    @classmethod
    def fit(
        cls,
        lessons: Callable[[], Lesson],
        schedule: Schedule,
        rng: np.random.Generator,
        progress: Callable[[float], None],
        reads: NDArray[np.bool_] | None = None,
    ) -> Self:
        """`reads` is inputs x members, where a member is not to read them all."""
        lesson = lessons()
        weights = _initial(lesson, schedule.units, rng)
        _cut(weights.hidden, reads)
        optimizer = _AdamW(weights, schedule.weight_decay)
        for epoch in range(schedule.epochs):
            lesson = lessons() if epoch else lesson
            rows = len(lesson.inputs)
            batches = np.array_split(
                rng.permutation(rows), min(rows, max(_FEWEST_BATCHES, rows // schedule.batch))
            )
            for number, batch in enumerate(batches):
                inputs = lesson.inputs[batch]
                inputs *= _dropout(inputs.shape, schedule.input_dropout, rng)
                kept = _dropout((len(batch), len(weights.hidden_bias)), schedule.hidden_dropout, rng)
                slopes = gradients(
                    weights, Lesson(inputs, lesson.targets[batch], lesson.weights[batch]), kept
                )
                _cut(slopes.hidden, reads)
                done = (epoch + (number + 0.5) / len(batches)) / schedule.epochs
                optimizer.step(slopes, schedule.learning_rate * min(done / 0.05, (1 - done) / 0.95))
            progress((epoch + 1) / schedule.epochs)
        step_size = np.maximum(np.abs(weights.hidden).max(axis=1, keepdims=True), 1e-12) / 127
        return cls(np.round(weights.hidden / step_size).astype(np.int8), step_size, *weights[1:])

    @cached_property
    def _weights(self) -> Weights:
        # In single precision, rounding would make a sample's answer depend on the size of its batch.
        hidden = self.step_size.astype(np.float64) * self.steps
        return Weights(hidden, self.hidden_bias, self.output.astype(np.float64), self.output_bias)

    def answer(self, inputs: Floats) -> Answer:
        # A kind of data that no sample has is a run of zeros, which is worth skipping at either end.
        used = np.flatnonzero(inputs.any(axis=0))
        span = slice(used[0], used[-1] + 1) if len(used) else slice(0)
        active = _activations(self._weights._replace(hidden=self._weights.hidden[span]), inputs[:, span])
        return Answer(self._weights, inputs, active > 0, np.asarray(_logits(self._weights, active)))

    def held_out_logits(self, inputs: Floats, members: NDArray[np.int64]) -> NDArray[np.float64]:
        """Each row's from one member."""
        _, units, classes = self.output.shape
        logits = np.zeros((len(inputs), classes))
        for member in np.unique(members).tolist():
            own, alone = slice(member * units, (member + 1) * units), slice(member, member + 1)
            hidden = self.steps[:, own] * self.step_size
            weights = Weights(hidden, self.hidden_bias[own], self.output[alone], self.output_bias[alone])
            logits[members == member] = _logits(weights, _activations(weights, inputs[members == member]))[0]
        return logits


def gradients(weights: Weights, batch: Lesson, kept: Floats) -> Weights:
    """Of the weighted mean cross-entropy, summed over members. `kept` scales the hidden units."""
    active = _activations(weights, batch.inputs) * kept
    error = softmax(_logits(weights, active)).astype(active.dtype) - batch.targets
    error *= batch.weights.T[:, :, None] / len(active)
    back = _backward(weights, error) * kept * (active > 0)
    output = _by_member(active, len(error)).transpose(0, 2, 1) @ error
    return Weights(batch.inputs.T @ back, back.sum(axis=0), output, error.sum(axis=1, keepdims=True))


def _activations(weights: Weights, inputs: Floats) -> Floats:
    return np.maximum(inputs @ weights.hidden + weights.hidden_bias, 0)


def _by_member(active: Floats, members: int) -> Floats:
    return active.reshape(len(active), members, active.shape[1] // members).transpose(1, 0, 2)


def _logits(weights: Weights, active: Floats) -> Floats:
    return _by_member(active, len(weights.output)) @ weights.output + weights.output_bias


def _backward(weights: Weights, error: Floats) -> Floats:
    return np.concatenate(error @ weights.output.transpose(0, 2, 1), axis=1)


def _initial(lesson: Lesson, units: int, rng: np.random.Generator) -> Weights:
    inputs, classes, members = (array.shape[1] for array in lesson)
    return Weights(
        rng.standard_normal((inputs, members * units), np.float32) * (0.5 / math.sqrt(inputs)),
        np.zeros(members * units, np.float32),
        rng.standard_normal((members, units, classes), np.float32) / math.sqrt(units),
        np.zeros((members, 1, classes), np.float32),
    )


def _cut(hidden: Floats, reads: NDArray[np.bool_] | None) -> None:
    if reads is not None:
        hidden.reshape(*reads.shape, -1)[~reads] = 0


def _dropout(shape: tuple[int, ...], rate: float, rng: np.random.Generator) -> Floats:
    draws = np.frombuffer(rng.bytes(math.prod(shape)), np.uint8).reshape(shape)
    return (draws >= round(rate * 256)) * np.float32(256 / (256 - round(rate * 256)))


class _AdamW:
    _FIRST, _SECOND = 0.9, 0.99
    _BLOCK = 2**15

    def __init__(self, weights: Weights, decay: float) -> None:
        self._state = [(own.ravel(), *np.zeros((2, own.size), own.dtype)) for own in weights]
        self._decay = decay
        self._steps = 0

    def step(self, slopes: Weights, rate: float) -> None:
        """Changes the weights in place, a block at a time: whole arrays would not stay in the cache."""
        self._steps += 1
        first, second = ((1 - beta) / (1 - beta**self._steps) for beta in (self._FIRST, self._SECOND))
        for state, slope in zip(self._state, slopes, strict=True):
            flat = slope.ravel()
            for start in range(0, len(flat), self._BLOCK):
                weight, mean, square, own = (array[start : start + self._BLOCK] for array in (*state, flat))
                # A trace keeps the moments of idle inputs from decaying into slow, subnormal numbers.
                own += 1e-12
                mean *= self._FIRST
                mean += own
                square *= self._SECOND
                square += np.square(own, out=own)
                np.sqrt(square, out=own)
                own += 1e-5
                np.divide(mean, own, out=own)
                own *= rate * first / math.sqrt(second)
                weight *= 1 - rate * self._decay
                weight -= own
