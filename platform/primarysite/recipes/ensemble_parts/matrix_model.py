"""A committee for one kind of expression, or for methylation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from primarysite.features.arrays import Floats, Integers, Mask
from primarysite.features.levels import on_log_scale, values_of
from primarysite.learning.calibration import Probabilities, among, best_temperature
from primarysite.learning.committee import Answer, Committee, Lesson, Schedule
from primarysite.measurements import NORMAL_LABEL, Kind
from primarysite.recipes.contract import FEWEST_IN_A_MEAN
from primarysite.recipes.ensemble_parts.malignancy import Malignancy
from primarysite.recipes.ensemble_parts.plan import HeldOut, Plan
from primarysite.recipes.ensemble_parts.selection import Selection

_NARROW = 1000
_LEAST_SPREAD = 0.5
_FAR = 4
"""A mean squared input. Training samples have less than one."""
_UNUSUAL, _LIKE_NOISE = 0.025, 0.15
# Counts, FPKM and RSEM differ gene by gene. miRNAs are all of one length, and betas have one scale.
_PLATFORM_NOISE = {Kind.MRNA: 2.0, Kind.LNCRNA: 2.0, Kind.MIRNA: 0.3, Kind.METHYLATION: 1.0}
_CONTAMINATED, _LABEL_SMOOTHING = 0.3, 0.03


@dataclass(frozen=True)
class Scaling:
    kind: Kind
    features: list[str]
    means: Floats
    spreads: Floats

    @classmethod
    def learn(cls, kind: Kind, features: list[str], values: Floats) -> Self:
        logs = on_log_scale(kind, values)
        return cls(kind, features, np.nanmean(logs, axis=0), np.nanstd(logs, axis=0) + _LEAST_SPREAD)

    @cached_property
    def _names(self) -> pa.Array:
        return pa.array(self.features, pa.string())

    def values(self, table: pa.Table) -> Floats:
        return values_of(table, self.kind, self._names)

    def inputs(self, values: Floats) -> Floats:
        """Each sample is centred on itself, so units and depth drop out. What it lacks counts as average."""
        change = on_log_scale(self.kind, values) - self.means
        measured = np.isfinite(change)
        change[~measured] = 0
        if self.kind != Kind.METHYLATION:
            change -= (
                measured
                * (change.sum(axis=1) / np.maximum(measured.sum(axis=1, dtype=np.float32), 1))[:, None]
            )
        return np.asarray(np.clip(change / self.spreads, -5, 5))


@dataclass(frozen=True)
class MatrixModel:
    scaling: Scaling
    committee: Committee
    temperature: float
    known: Mask
    centres: Floats
    """Each type's mean input."""
    least_likeness: Floats
    """Nearly all of a type's own samples were more like its centre than this."""
    malignancy: Malignancy | None = None
    """For a model that has no normal tissue among its types."""
    readers: Floats | None = None
    """The share of the members that read each feature."""

    def opinion(self, answer: Answer) -> Probabilities:
        return among(answer.logits / self.temperature, self.known)

    def looks_normal(self, inputs: Floats, called: Integers) -> Mask:
        return (
            self.malignancy.looks_normal(inputs, called) if self.malignancy else np.zeros(len(called), bool)
        )

    def is_unusual(self, inputs: Floats, called: Integers) -> Mask:
        far = np.square(inputs).mean(axis=1) > _FAR
        likeness = _cosine(inputs, self.centres[called], 1 if self.readers is None else self.readers)
        return np.asarray(far | (likeness < self.least_likeness[called]))


def fit_matrix(
    kind: Kind,
    selection: Selection,
    table: pa.Table,
    plan: Plan,
    schedule: Schedule,
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> tuple[MatrixModel, HeldOut]:
    names, reads = selection
    values = values_of(table, kind, pa.array(names))
    if kind != Kind.METHYLATION:
        values /= np.maximum(np.nansum(values, axis=1, keepdims=True), 1e-20)
    scaling = Scaling.learn(kind, names, values)
    is_tumour = np.array(plan.classes)[plan.labels] != NORMAL_LABEL
    targets, weights = plan.targets(_LABEL_SMOOTHING), plan.weights()

    def lesson() -> Lesson:
        # A biopsy holds other tissue too, above all a metastasis's. The tumour keeps its name.
        rows = len(values)
        other = plan.partners(0, rng)
        part = ((rng.random(rows) < _CONTAMINATED) * is_tumour * rng.uniform(0, 0.5, rows)).astype(
            np.float32
        )[:, None]
        inputs = scaling.inputs(values + part * np.nan_to_num(values[other] - values))
        noise = rng.uniform(0, _PLATFORM_NOISE[kind], (rows, 1)).astype(np.float32) / scaling.spreads
        inputs += noise * rng.standard_normal(inputs.shape, np.float32)
        return Lesson(inputs, targets, weights).blended(plan.partners(0, rng), rng)

    # A narrow matrix is cheap to learn from, and repays a larger network and longer training.
    effort = 2 if len(names) < _NARROW else 1
    schedule = Schedule(
        effort * schedule.epochs, effort * schedule.units, input_dropout=0.1, hidden_dropout=0.3
    )
    committee = Committee.fit(lesson, schedule, rng, progress, reads)
    inputs, rows = scaling.inputs(values), plan.held_out
    malignancy = Malignancy.learn(names, inputs, plan.labels, len(plan.classes)) if is_tumour.all() else None
    readers = reads.mean(axis=1, dtype=np.float32)
    # A held-out sample is compared in the features that were chosen without it.
    compared = np.column_stack([reads, readers]).T.astype(np.float32)[np.minimum(plan.folds, plan.members)]
    model = MatrixModel(scaling, committee, 1.0, *_centres(inputs, compared, plan), malignancy, readers)
    logits = committee.held_out_logits(inputs[rows], plan.folds[rows])
    temperature = best_temperature(among(logits, model.known), plan.labels[rows])
    return replace(model, temperature=temperature), HeldOut(rows, among(logits / temperature, model.known))


def _centres(inputs: Floats, weights: Floats, plan: Plan) -> tuple[Mask, Floats, Floats]:
    known = np.bincount(plan.labels, minlength=len(plan.classes)) > 0
    centres = np.zeros((len(known), inputs.shape[1]), dtype=np.float32)
    least = np.full(len(known), -1, dtype=np.float32)
    for code in np.flatnonzero(known):
        own = inputs[plan.labels == code]
        if len(own) >= FEWEST_IN_A_MEAN:
            centres[code] = own.mean(axis=0)
            likeness = _cosine(own, own.sum(axis=0) - own, weights[plan.labels == code])
            least[code] = np.maximum(_LIKE_NOISE, np.quantile(likeness, _UNUSUAL))
    return known, centres, least


def _cosine(first: Floats, second: Floats, weights: Floats | int) -> Floats:
    first, second = first * weights**0.5, second * weights**0.5
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return np.asarray((first * second).sum(axis=1) / np.maximum(lengths, 1e-12))
