"""For steps that learn only from the features that every sample measured."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Float = TypeVar("Float", bound=np.floating)


def with_some_complete(values: NDArray[Float]) -> NDArray[Float]:
    """The values as they are, unless every feature has a gap: then gaps get their feature's mean."""
    gaps = np.isnan(values)
    if not gaps.any(axis=0).all():
        return values
    means = np.nansum(values, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    return np.where(gaps, means, values).astype(values.dtype)
