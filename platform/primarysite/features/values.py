"""Samples' exact values of one matrix kind. A 450K cohort is too large to keep, so it is read when needed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from primarysite.measurements import Assay, Kind, Sample, Source


@dataclass(frozen=True)
class Profiles:
    kind: Kind
    assays: list[Assay | None]
    """None for a sample without the kind."""
    source: Source

    @classmethod
    def of(cls, samples: Sequence[Sample], kind: Kind, source: Source) -> Self:
        return cls(kind, [sample.assays.get(kind) for sample in samples], source)

    def __len__(self) -> int:
        return len(self.assays)

    def take(self, rows: ArrayLike, /) -> Self:
        return replace(self, assays=[self.assays[row] for row in np.asarray(rows).tolist()])

    def frame(self, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """These features, or all that any sample has, each sample in its own unit. What it lacks is NaN."""
        assays = [assay for assay in self.assays if assay]
        if len(assays) < len(self):
            raise ValueError(f"Only samples that have {self.kind} can be read.")
        names = self.source.features(assays) if columns is None else list(columns)
        return pd.DataFrame(self.source.matrix(assays, names), columns=names, copy=False)
