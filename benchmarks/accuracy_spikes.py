"""Simulated faults of clinical files, added to real tumours as they are read.

None of this code is shared with the perturbations that the recipe trains on.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from primarysite.formats.intake import Intake
from primarysite.measurements import Assay, Kind

Change = Callable[[pd.DataFrame], pd.DataFrame]

SPIKED_CALLS = 300
# Rare inherited variants are mostly transitions.
GERMLINE_SPECTRUM = {"C>T": 0.52, "T>C": 0.22, "C>A": 0.07, "C>G": 0.09, "T>A": 0.05, "T>G": 0.05}


def _unchanged(rows: pd.DataFrame) -> pd.DataFrame:
    return rows


@dataclass
class Altered:
    """A `Source` that changes what another gives."""

    source: Intake
    calls: Change = _unchanged
    segments: Change = _unchanged
    values: Callable[[NDArray[np.float32]], NDArray[np.float32]] = np.asarray

    def rows(self, assays: Sequence[Assay], columns: Sequence[str]) -> pa.Table:
        rows = self.source.rows(assays, columns)
        change = self.calls if assays[0].kind == Kind.MUTATIONS else self.segments
        return pa.Table.from_pandas(change(rows.to_pandas()), rows.schema, preserve_index=False)

    def features(self, assays: Sequence[Assay]) -> list[str]:
        return self.source.features(assays)

    def matrix(self, assays: Sequence[Assay], features: Sequence[str]) -> NDArray[np.float32]:
        return self.values(self.source.matrix(assays, features))


def _rng() -> np.random.Generator:
    return np.random.default_rng(0)  # One for each use: batches are read in threads, in any order.


def _passengers(calls: pd.DataFrame, spectrum: dict[str, float], each: int) -> pd.DataFrame:
    """For every tumour, real substitutions of quiet tumours, redrawn to fit a spectrum."""
    quiet = calls[calls.groupby("assay")["assay"].transform("size") < 200]
    pool = quiet[~quiet["gene"].isin(quiet["gene"].value_counts().index[:30])]
    change = pool["ref"] + ">" + pool["alt"]
    change = change.where(pool["ref"].isin(["C", "T"]), change.str.translate(str.maketrans("ACGT", "TGCA")))
    weights = (change.map(spectrum) / change.map(change.value_counts())).fillna(0)
    assays = np.repeat(calls["assay"].unique(), each)
    return pool.sample(len(assays), replace=True, weights=weights, random_state=_rng()).assign(assay=assays)


def _spiked(spectrum: dict[str, float], vaf: tuple[float, float] | None) -> Change:
    def change(calls: pd.DataFrame) -> pd.DataFrame:
        extra = _passengers(calls, spectrum, SPIKED_CALLS)
        if vaf:
            calls = calls.assign(vaf=_rng().beta(4, 10, len(calls)))
            extra = extra.assign(vaf=_rng().normal(*vaf, len(extra)).clip(0.01, 1))
        return pd.concat([calls, extra])

    return change


def _diluted(segments: pd.DataFrame) -> pd.DataFrame:
    noise = _rng().normal(0, 0.02, len(segments))
    return segments.assign(log2_ratio=np.log2(0.75 + 0.25 * 2 ** segments["log2_ratio"]) + noise, probes=None)


def _random_calls(calls: pd.DataFrame) -> pd.DataFrame:
    even = dict.fromkeys(GERMLINE_SPECTRUM, 1.0)
    return _passengers(calls, even, 100).assign(protein_change=None)


def _random_levels(spread: float) -> Change:
    return lambda segments: segments.assign(log2_ratio=_rng().normal(0, spread, len(segments)))


def faults(source: Intake) -> dict[str, Altered]:
    """After these a tumour is still of its type."""
    return {
        "germline calls": Altered(source, _spiked(GERMLINE_SPECTRUM, None)),
        "germline calls, with allele fractions": Altered(source, _spiked(GERMLINE_SPECTRUM, (0.5, 0.05))),
        "formalin": Altered(source, _spiked({"C>T": 1}, None)),
        "formalin, with allele fractions": Altered(source, _spiked({"C>T": 1}, (0.05, 0.02))),
        "a quarter of the purity": Altered(
            source, lambda calls: calls.sample(frac=0.4, random_state=0), _diluted
        ),
    }


def non_tumours(source: Intake) -> dict[str, Altered]:
    """After these it is of none."""
    return {
        "noise": Altered(
            source, _random_calls, _random_levels(0.3), lambda values: _rng().permuted(values, axis=1)
        ),
        "near-empty": Altered(
            source, lambda calls: _passengers(calls, GERMLINE_SPECTRUM, 2), _random_levels(0.02)
        ),
    }


def unannotated(source: Intake) -> Altered:
    return Altered(source, lambda calls: calls.assign(gene=None, variant_class=None, protein_change=None))
