"""Where methylation probes lie: the 450K manifest, and EPIC's probes on the sex chromosomes."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq


@cache
def packaged_probes() -> pa.Table:
    data = files(__package__).joinpath("data/probes.parquet").read_bytes()
    return pq.ParquetFile(pa.BufferReader(data)).read()


def probe_annotation(names: Sequence[str]) -> pd.DataFrame:
    """`gene`, `region`, `island` and `on_sex_chromosome`, by name. What is not known is missing, or false."""
    probes, wanted = packaged_probes(), pa.array(names, pa.string())
    found = probes.drop_columns("probe").take(pc.index_in(wanted, probes["probe"]))
    frame: pd.DataFrame = found.drop_columns("on_sex_chromosome").to_pandas().set_axis(names)
    return frame.assign(on_sex_chromosome=found["on_sex_chromosome"].fill_null(False).to_numpy())
