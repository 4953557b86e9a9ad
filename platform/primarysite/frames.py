"""Classifying from Python. A DataFrame is read as the file that it would make, under the same checks."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from primarysite.errors import PrimarysiteError
from primarysite.formats.files import InputFile
from primarysite.formats.paths import files_under
from primarysite.formats.typed_options import read_options
from primarysite.models.bundle import Bundle, starter
from primarysite.models.prior import prior_of
from primarysite.reports.files import classify_with_reports

PathLike = str | os.PathLike[str]
Input = PathLike | pd.DataFrame | pd.Series

_ONE = (str, os.PathLike, pd.DataFrame, pd.Series)
_FIRST_COLUMNS = ["sample_id", "cancer_type", "probability", "status", "prediction_set", "probabilities"]


def classify(
    *inputs: Input | Iterable[Input],
    model: PathLike | None = None,
    report: PathLike | None = None,
    kind: str | None = None,
    build: str | None = None,
    unit: str | None = None,
    panel: PathLike | None = None,
    sex: str | None = None,
    sample: str | None = None,
    types: str | Sequence[str] | None = None,
    prior: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """A row for each tumour, with the fields of `primarysite classify --json`. It needs no server.

    The keywords are that command's options. `attrs["read"]` says what was skipped, merged or not read.
    """
    given = [own for entry in inputs for own in ([entry] if isinstance(entry, _ONE) else entry)]
    if not given:
        raise PrimarysiteError("Give at least one path or DataFrame.")
    options = read_options(kind, build, unit, os.fspath(panel) if panel else None, sex, sample)
    weights = prior_of(types, prior)
    bundle = Bundle.read(Path(model)) if model else starter()
    with tempfile.TemporaryDirectory() as folder:
        files = files_under([Path(own) for own in given if isinstance(own, str | os.PathLike)])
        tables = [pd.DataFrame(own) for own in given if not isinstance(own, str | os.PathLike)]
        files += [_as_file(table, Path(folder, f"DataFrame {n}")) for n, table in enumerate(tables, 1)]
        calls, read = classify_with_reports(bundle, files, options, weights, Path(report) if report else None)
    frame = pd.DataFrame([_with_probability(call) for call in calls])
    frame.attrs["read"] = read
    return frame


def _with_probability(call: dict[str, Any]) -> dict[str, Any]:
    return (
        dict.fromkeys(_FIRST_COLUMNS) | call | {"probability": call["probabilities"].get(call["cancer_type"])}
    )


def _as_file(table: pd.DataFrame, path: Path) -> InputFile:
    # The numbers of the rows that a filter kept are no column.
    has_index = any(table.index.names) or not pd.api.types.is_integer_dtype(table.index)
    is_matrix = has_index and all(dtype.kind in "iuf" for dtype in set(table.dtypes))
    if is_matrix and table.index.is_unique and table.columns.is_unique and len(table) > len(table.columns):
        table.rename(columns=str).to_parquet(path, index=True, compression=None)
    else:
        table.to_csv(path, sep="\t", index=has_index)
    return InputFile(path, path.name)
