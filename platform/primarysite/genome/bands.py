"""Major cytogenetic bands, such as 1p36. Both builds have the same ones, in slightly different places."""

from importlib.resources import files

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from primarysite.genome.builds import BUILDS, CHROMOSOMES

_CHROMOSOME_SPAN = 2**28

with files(__package__).joinpath("data/cytobands.tsv").open() as _file:
    _TABLE = pd.read_csv(_file, sep="\t", dtype={"chrom": str})

BANDS = tuple(_TABLE["chrom"] + _TABLE["band"])
_ORIGINS = np.array(list(map(CHROMOSOMES.index, _TABLE["chrom"]))) * _CHROMOSOME_SPAN
_STARTS = np.concatenate(
    [
        (n * len(CHROMOSOMES) * _CHROMOSOME_SPAN) + _ORIGINS + _TABLE[f"{b}_start"]
        for n, b in enumerate(BUILDS)
    ]
)


def band_at(
    build: NDArray[np.int64], chrom: NDArray[np.int64], position: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Indices into `BANDS`, from indices into `BUILDS` and `CHROMOSOMES`. MT has no bands."""
    on_one_line = (build * len(CHROMOSOMES) + chrom) * _CHROMOSOME_SPAN + np.maximum(position, 1)
    return (np.searchsorted(_STARTS, on_one_line, side="right") - 1) % len(BANDS)
