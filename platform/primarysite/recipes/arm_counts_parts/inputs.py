"""Which samples' counts can be trusted, and compared with those that a model learnt from."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from primarysite.genome.builds import AUTOSOMES
from primarysite.measurements import Kind, Sample
from primarysite.recipes.contract import Call
from primarysite.recipes.fitted import Fitted
from primarysite.recipes.gaps import doubted
from primarysite.recipes.outlines.arm_counts import KINDS
from primarysite.recipes.study import Part

_AUTOSOMES_EXPECTED = 20


def lacks(samples: Sequence[Sample], features: pa.Table) -> list[str | None]:
    def reason(sample: Sample, untyped: float, autosomes: float) -> str | None:
        if missing := [kind for kind in KINDS if kind not in sample.assays]:
            return (
                f"The model needs mutations and segments, and the sample has no {' and no '.join(missing)}."
            )
        if untyped > sample.assays[Kind.MUTATIONS].size / 2:
            return "Most of its mutations have neither alleles nor a Variant_Type."
        return _few(autosomes) if autosomes <= len(AUTOSOMES) / 2 else None

    return list(
        map(reason, samples, features["untyped_calls"].to_pylist(), features["autosomes"].to_pylist())
    )


def _territory(sample: Sample) -> str:
    """What it was sequenced on. Counts from different territories do not compare."""
    return sample.assays[Kind.MUTATIONS].panel or "exomes"


def remember(train: Part) -> dict[str, Any]:
    return {"territories": sorted(set(map(_territory, train.samples)))}


def review(
    model: Fitted, samples: Sequence[Sample], features: pa.Table, counts: pd.DataFrame, calls: list[Call]
) -> list[Call]:
    territories = model.notes["territories"]

    def reviewed(call: Call, sample: Sample, autosomes: float) -> Call:
        if (own := _territory(sample)) not in territories:
            return Call.unclassifiable(
                f"The model counts mutations in {', '.join(territories)}, not in {own}."
            )
        return doubted(call, _few(autosomes)) if autosomes < _AUTOSOMES_EXPECTED else call

    return list(map(reviewed, calls, samples, features["autosomes"].to_pylist()))


def _few(autosomes: float) -> str:
    return f"Its segments lie on only {autosomes:.0f} of the 22 autosomes."
