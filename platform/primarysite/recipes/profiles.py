"""What the methods that read one kind of expression or methylation share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, cast

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from primarysite.features.levels import RELATIVE
from primarysite.features.values import Profiles
from primarysite.learning.abundance import LogPerMillion
from primarysite.learning.columns import View
from primarysite.measurements import Kind, Progress, Sample, Source
from primarysite.recipes.contract import UNCERTAIN, Call
from primarysite.recipes.paper import Fitted, PaperSettings, Part

KINDS = (Kind.METHYLATION, Kind.MRNA, Kind.LNCRNA, Kind.MIRNA)

_ENOUGH_TO_CALL, _ENOUGH_TO_TRUST = 0.3, 0.8
_PER_KILOBASE = {"tpm", "fpkm", "fpkm_uq"}


class ProfileSettings(PaperSettings):
    FOR_FEATURES: ClassVar[tuple[str, ...]] = ("kind",)

    kind: Literal["methylation", "mrna", "lncrna", "mirna"] = "methylation"


def features(samples: Sequence[Sample], source: Source, progress: Progress, *, kind: str) -> Profiles:
    return Profiles.of(samples, Kind(kind), source)


def lacks(samples: Sequence[Sample], features: Profiles) -> list[str | None]:
    def reason(sample: Sample) -> str | None:
        if not (assay := sample.assays.get(features.kind)):
            others = ", ".join(kind for kind in KINDS if kind in sample.assays)
            hint = f" It has {others}: a model reads the one that it was trained on, by --set kind=KIND."
            return f"It has no {features.kind}.{hint if others else ''}"
        if assay.unit in RELATIVE:
            return f"Its {features.kind} values are {RELATIVE[assay.unit]}, and the model needs amounts."
        return None

    return list(map(reason, samples))


def frame(features: Profiles, columns: Sequence[str] | None) -> pd.DataFrame:
    """All the columns come as a view, so that no step copies them."""
    values = features.frame(columns)
    return cast("pd.DataFrame", View.of(values)) if columns is None else values


def scale(settings: ProfileSettings) -> list[BaseEstimator]:
    """The step that expression needs and betas do not."""
    return [] if settings.kind == Kind.METHYLATION else [LogPerMillion()]


def remember(train: Part) -> dict[str, Any]:
    return {"units": sorted({assay.unit or "" for assay in cast("Profiles", train.features).assays if assay})}


def review(
    model: Fitted, samples: Sequence[Sample], features: Profiles, values: pd.DataFrame, calls: list[Call]
) -> list[Call]:
    """Refuses or doubts a sample that is not measured as the training samples were."""
    matrix = values.to_numpy()
    shares = np.isfinite(matrix).mean(axis=1)
    is_flat = (np.fmax.reduce(matrix, axis=1) == np.fmin.reduce(matrix, axis=1)) & (matrix.shape[1] > 2)

    def reviewed(call: Call, sample: Sample, share: float, is_flat: bool) -> Call:
        has = f"It has {round(share * matrix.shape[1]):,} of the model's {matrix.shape[1]:,} features."
        if share < _ENOUGH_TO_CALL:
            return Call.unclassifiable(f"{has} Train a model on its platform.")
        if is_flat:
            return Call.unclassifiable(f"Its {features.kind} values are all the same.")
        doubts = [f"{has} The others were estimated."] if share < _ENOUGH_TO_TRUST else []
        doubts += _unit_doubts(features.kind, sample.assays[features.kind].unit, model.notes["units"])
        return replace(call, status=UNCERTAIN, warnings=[*call.warnings, *doubts]) if doubts else call

    return list(map(reviewed, calls, samples, shares, is_flat))


def _unit_doubts(kind: Kind, unit: str | None, trained_on: Sequence[str]) -> list[str]:
    # miRNAs are all of about one length.
    if kind == Kind.MIRNA or any((unit in _PER_KILOBASE) == (own in _PER_KILOBASE) for own in trained_on):
        return []
    return [
        f"It is in {unit} and the model learnt from {', '.join(trained_on)}: only one allows for gene length."
    ]
