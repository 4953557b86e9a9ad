"""Splits that keep each type's share and never part a patient's samples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from primarysite.measurements import NORMAL_LABEL


def _places(labels: ArrayLike, patients: ArrayLike, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    """Each patient's place in a shuffle of their type. It does not depend on the order of the samples."""
    samples = pd.DataFrame({"label": np.asarray(labels), "patient": np.asarray(patients)})
    # A patient who gave a normal sample too counts under the tumour's type.
    table = samples.assign(is_normal=samples["label"] == NORMAL_LABEL).sort_values(
        ["patient", "is_normal", "label"]
    )
    table = table.drop_duplicates("patient").set_index("patient")
    table = table.iloc[np.random.default_rng(seed).permutation(len(table))].sort_values(
        "label", kind="stable"
    )
    by_type = table.groupby("label")["label"]
    return table.assign(place=by_type.cumcount(), patients=by_type.transform("size")), samples["patient"]


def held_out(labels: ArrayLike, patients: ArrayLike, fraction: float, seed: int) -> NDArray[np.bool_]:
    """Which samples to hold out. Each type keeps at least one patient to learn from."""
    table, patient = _places(labels, patients, seed)
    quota = np.minimum(np.floor(table["patients"] * fraction + 0.5), table["patients"] - 1)
    return np.asarray((table["place"] < quota).loc[patient])


def folds(labels: ArrayLike, patients: ArrayLike, count: int, seed: int) -> NDArray[np.int64]:
    """Each sample's fold. Patients are dealt in turn, type after type, so folds differ by at most one."""
    table, patient = _places(labels, patients, seed)
    return np.asarray(pd.Series(np.arange(len(table)) % count, table.index).loc[patient])


@dataclass(frozen=True)
class Split:
    """One of `folds` folds, or else a hold-out of the fraction `hold_out`."""

    seed: int
    folds: int = 1
    fold: int = 0
    hold_out: float | None = None

    def is_test(self, labels: ArrayLike, patients: ArrayLike) -> NDArray[np.bool_]:
        if self.hold_out is not None:
            return held_out(labels, patients, self.hold_out, self.seed)
        return np.asarray(folds(labels, patients, self.folds, self.seed) == self.fold)
