"""Which features of a matrix each member reads."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from primarysite.features.arrays import Floats, Integers, Mask
from primarysite.features.levels import blocks, on_log_scale
from primarysite.measurements import Kind
from primarysite.recipes.ensemble_parts.malignancy import marker_signs
from primarysite.recipes.ensemble_parts.plan import Plan

MOST_FEATURES = 3000
_MEASURED_IN = 0.9


class Selection(NamedTuple):
    names: list[str]
    reads: Mask
    """Names x members."""


def telling_features(table: pa.Table, kind: Kind, plan: Plan) -> Selection:
    """Those whose means differ most between types. One that some type lacks would tell the source instead.

    Each member chooses without the patients that it leaves out, or it would know them from noise alone.
    """
    column = table[f"{kind}_names"].combine_chunks()
    names = pc.unique(pc.split_pattern(column.dictionary, "\n").flatten()).sort()
    types, labels = np.unique(plan.labels, return_inverse=True)

    def tally(chosen: Integers) -> Floats:
        """Each type's sum of each feature, and how many samples measured it."""
        totals = np.zeros((2, len(types), len(names)), dtype=np.float32)
        for rows, own, values in blocks(table, kind, chosen):
            place = np.asarray(pc.index_in(own, names))
            of_type = (labels[rows] == np.arange(len(types))[:, None]).astype(np.float32)
            totals[0][:, place] += of_type @ np.nan_to_num(on_log_scale(kind, values))
            totals[1][:, place] += of_type @ np.isfinite(values)
        return totals

    whole = tally(np.arange(len(labels)))
    usable = np.flatnonzero((whole[1].sum(axis=0) >= _MEASURED_IN * len(labels)) & (whole[1] > 0).all(axis=0))
    reads = np.full((len(usable), plan.members), len(usable) <= MOST_FEATURES)
    if not reads.all():
        is_marker = marker_signs(names.take(usable).to_pylist()) != 0 if kind != Kind.METHYLATION else []
        for member in range(plan.members):
            sums, seen = (whole - tally(np.flatnonzero(plan.folds == member)))[:, :, usable]
            variance = np.ma.masked_where(seen == 0, sums / np.maximum(seen, 1)).var(axis=0).filled(0)
            variance[is_marker] = np.inf
            reads[np.argsort(-variance, kind="stable")[:MOST_FEATURES], member] = True
    return Selection(names.take(usable[reads.any(axis=1)]).to_pylist(), reads[reads.any(axis=1)])
