"""A matrix as Parquet or AnnData, a block at a time, so that it need not fit in memory."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from primarysite.exports.rows import Named
from primarysite.measurements import Source

_VALUES_AT_A_TIME = 32_000_000


def write_parquet(path: Path, assays: Named, source: Source) -> None:
    """Features in rows and samples in columns: Parquet is slow with half a million columns."""
    listed = list(assays.values())
    features = source.features(listed)
    # pandas need only be told of the index, and of any sample with its name. The rest would be slow.
    index = pd.Index([], dtype="str", name="feature")
    namesakes = pd.Index(["feature"] if "feature" in assays else [], dtype="str")
    told = pa.Schema.from_pandas(pd.DataFrame(index=index, columns=namesakes, dtype="float32"))
    schema = pa.schema([*(pa.field(name, pa.float32()) for name in assays), told[-1]], told.metadata)
    step = max(1, _VALUES_AT_A_TIME // len(listed))
    with pq.ParquetWriter(path, schema, use_dictionary=False, write_statistics=False) as writer:
        for start in range(0, len(features), step):
            names = features[start : start + step]
            columns = [pa.array(own, from_pandas=True) for own in source.matrix(listed, names)]
            writer.write_table(pa.table([*columns, names], schema=schema))


def write_anndata(path: Path, assays: Named, source: Source, facts: pd.DataFrame) -> None:
    """Samples by features, with the samples' `facts` as `obs`."""
    import anndata
    import h5py

    listed = list(assays.values())
    features = source.features(listed)
    obs = facts.loc[list(assays)]
    # anndata does not write pandas' Arrow strings. A slash would make a column a group of the file.
    columns = {
        str(name).replace("/", "_"): _categorical(own) if own.dtype == "str" else own.to_numpy()
        for name, own in obs.items()
    }
    anndata.AnnData(
        obs=pd.DataFrame(columns, obs.index.astype(object)),
        var=pd.DataFrame(index=pd.Index(features, dtype=object)),
        uns={"kind": str(listed[0].kind), "unit": listed[0].unit},
    ).write_h5ad(path)
    step = max(1, _VALUES_AT_A_TIME // len(features))
    with h5py.File(path, "a") as file:
        values = file.create_dataset("X", (len(listed), len(features)), np.float32)
        values.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
        for start in range(0, len(listed), step):
            values[start : start + step] = source.matrix(listed[start : start + step], features)


def _categorical(texts: pd.Series) -> pd.Categorical:
    return pd.Categorical(texts, pd.Index(sorted(texts.dropna().unique()), dtype=object))
