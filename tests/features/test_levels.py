from types import SimpleNamespace

import numpy as np
import pytest

from primarysite.features.levels import level_columns
from primarysite.measurements import Assay, Kind, Sample


@pytest.mark.parametrize(("unit", "is_read"), [("tpm", True), ("zscore", False), ("log2_ratio", False)])
def test_only_abundances_are_read_as_expression(unit, is_read):
    sample = Sample("S", "P", {Kind.MRNA: Assay("S", Kind.MRNA, "S", 2, unit=unit)})
    source = SimpleNamespace(
        features=lambda assays: ["EGFR", "TP53"], matrix=lambda assays, names: np.float32([[1, 2]])
    )
    columns = level_columns([sample], Kind.MRNA, source, lambda step, done: None)
    assert columns["mrna"].is_valid().to_pylist() == [is_read]
