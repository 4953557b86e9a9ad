"""What the methods that read one kind of expression or methylation share."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from primarysite.features.levels import RELATIVE, WORDS
from primarysite.features.values import Profiles
from primarysite.learning.abundance import LogPerMillion
from primarysite.learning.columns import View
from primarysite.measurements import Kind, Progress, Sample, Source
from primarysite.recipes.contract import UNCLASSIFIABLE, Call
from primarysite.recipes.fitted import Fitted
from primarysite.recipes.gaps import doubted, with_gaps_noted
from primarysite.recipes.outlines import PROFILE_KINDS
from primarysite.recipes.outlines import ProfileSettings as ProfileSettings
from primarysite.recipes.study import Part

KINDS = PROFILE_KINDS

_PER_KILOBASE = {"tpm", "fpkm", "fpkm_uq"}


def features(samples: Sequence[Sample], source: Source, progress: Progress, *, kind: str) -> Profiles:
    return Profiles.of(samples, Kind(kind), source)


def lacks(samples: Sequence[Sample], features: Profiles) -> list[str | None]:
    def reason(sample: Sample) -> str | None:
        if not (assay := sample.assays.get(features.kind)):
            others = ", ".join(kind for kind in KINDS if kind in sample.assays)
            hint = f" It has {others}: a model reads the one that it was trained on, by --set kind=KIND."
            return f"It has no {features.kind}.{hint if others else ''}"
        if assay.unit in RELATIVE:
            return f"Its {WORDS[assay.kind]} values are {RELATIVE[assay.unit]}, and the model needs amounts."
        return None

    return list(map(reason, samples))


def frame(features: Profiles, columns: Sequence[str] | None) -> pd.DataFrame:
    """All the columns come as a view, so that no step copies them."""
    values = features.frame(columns)
    return cast("pd.DataFrame", View.of(values)) if columns is None else values


def scale(settings: ProfileSettings) -> list[BaseEstimator]:
    """The step that expression needs and betas do not."""
    return [] if settings.kind == "methylation" else [LogPerMillion()]


def remember(train: Part) -> dict[str, Any]:
    return {"units": sorted({assay.unit or "" for assay in cast("Profiles", train.features).assays if assay})}


def review(
    model: Fitted, samples: Sequence[Sample], features: Profiles, values: pd.DataFrame, calls: list[Call]
) -> list[Call]:
    """Refuses or doubts a sample that is not measured as the training samples were."""
    matrix, markers = values.to_numpy(), np.arange(len(model.columns))
    for step in model.steps:  # Expression is read whole, to scale it, but only the markers decide.
        markers = markers[step.support_] if hasattr(step, "support_") else markers
    lacking = np.isnan(matrix[:, markers]).mean(axis=1)
    calls = with_gaps_noted(calls, lacking, f"the model's {len(markers):,} markers")
    is_flat = (np.fmax.reduce(matrix, axis=1) == np.fmin.reduce(matrix, axis=1)) & (matrix.shape[1] > 2)
    kind, units = features.kind, model.notes["units"]

    def reviewed(call: Call, unit: str | None, is_flat: bool) -> Call:
        if is_flat and call.status != UNCLASSIFIABLE:
            return Call.unclassifiable(f"Its {WORDS[kind]} values are all the same.")
        # miRNAs are all of about one length.
        if kind == Kind.MIRNA or any((unit in _PER_KILOBASE) == (own in _PER_KILOBASE) for own in units):
            return call
        theirs = " and ".join(units)
        return doubted(
            call, f"It is in {unit} and the model learnt from {theirs}. They treat gene length differently."
        )

    return list(map(reviewed, calls, (sample.assays[kind].unit for sample in samples), is_flat))
