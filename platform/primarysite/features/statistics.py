"""Each feature's statistics over many assays, a batch at a time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from primarysite.measurements import VALUES_PER_BATCH, Assay, Source


def feature_statistics(source: Source, assays: Sequence[Assay], features: Sequence[str]) -> pd.DataFrame:
    """`count`, `mean`, `std`, `min` and `max`, of the values that are not missing."""
    count, mean, squares = np.zeros((3, len(features)))
    low, high = np.full((2, len(features)), np.nan, np.float32)
    step = max(1, 8 * VALUES_PER_BATCH // max(1, len(features)))
    for start in range(0, len(assays), step):
        values = source.matrix(assays[start : start + step], features)
        low, high = np.fmin(low, np.fmin.reduce(values)), np.fmax(high, np.fmax.reduce(values))
        is_known = ~np.isnan(values)
        added = is_known.sum(axis=0)
        own_mean = values.sum(axis=0, dtype=np.float64, where=is_known) / np.maximum(added, 1)
        own_squares = sum(
            np.where(known, row - own_mean, 0) ** 2 for row, known in zip(values, is_known, strict=True)
        )
        # Chan's update, which a large mean does not upset.
        shift, share = own_mean - mean, added / np.maximum(count + added, 1)
        squares += own_squares + shift**2 * count * share
        mean += shift * share
        count += added
    columns = {
        "count": count.astype(np.int64),
        "mean": np.where(count > 0, mean, np.nan),
        "std": np.sqrt(squares / np.where(count > 1, count - 1, np.nan)),
        "min": low,
        "max": high,
    }
    return pd.DataFrame(columns, index=pd.Index(features, name="feature"))
