"""Whole matrix assays from the spooled blocks of their files."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from primarysite.formats.axis import Axis, axis_of
from primarysite.formats.contents import Contents, Part
from primarysite.measurements import Assay
from primarysite.units import ABUNDANCES
from primarysite.wording import quoted

Parts = list[tuple[Contents, Part]]


def common_axis(parts: Parts) -> Axis:
    """The features that any part has: files may split a sample's features between them."""
    axes = list({part.axis.digest: part.axis for _, part in parts if part.axis}.values())
    if len(axes) == 1:
        return axes[0]
    union = axis_of(pa.concat_arrays([axis.features for axis in axes]), parts[0][0].spool)
    assert union
    return union


def gather_matrix(assays: Sequence[Assay], parts: Sequence[Parts], axis: Axis) -> NDArray[np.float32]:
    """A row for each of some assays that have the same features."""
    groups: dict[tuple[int, Axis | None], list[tuple[int, Contents, Part]]] = defaultdict(list)
    for row, own in enumerate(parts):
        for contents, part in own:
            groups[id(contents), part.axis].append((row, contents, part))
    is_simple = all(len(own) == 1 for own in parts)
    values = np.empty((len(assays), axis.size), np.float32)
    if not is_simple:
        values.fill(np.nan)
    for (_, own_axis), members in groups.items():
        assert own_axis
        _, contents, first = members[0]
        found = _sorted(
            contents.matrix.gather([part.number or 0 for _, _, part in members]), own_axis, first.unit
        )
        if is_simple and len(groups) == 1:
            return found
        if is_simple:
            values[[row for row, _, _ in members]] = found
            continue
        columns = np.asarray(pc.index_in(own_axis.features, axis.features))
        for (row, _, _), new in zip(members, found, strict=True):
            old = values[row, columns]
            for clash in np.flatnonzero((old != new) & ~np.isnan(old) & ~np.isnan(new))[:1].tolist():
                first_file = parts[row][0][0].file
                other = "another of its columns" if first_file is contents.file else first_file.name
                raise contents.file.error(
                    f"has other values for {assays[row].aliquot} than {other}, as at "
                    f"{quoted(own_axis.features[clash])}. If they are replicates, give them different ids."
                )
            values[row, columns] = np.where(np.isnan(new), old, new)
    return values


def _sorted(raw: NDArray[np.float32], axis: Axis, unit: str | None) -> NDArray[np.float32]:
    """Of rows that repeat a feature, abundances add up and calls keep the first; the rest are averaged."""
    if axis.is_in_order:
        return raw
    values, rows = np.empty((len(raw), axis.size), np.float32), axis.rows.astype(np.intp)
    for own, into in zip(raw, values, strict=True):
        own.take(rows, out=into, mode="clip")  # The default mode copies twice.
    if not len(axis.extra_rows):
        return values
    repeated, group = np.unique(axis.extra_features, return_inverse=True)
    members = np.concatenate([values[:, repeated], raw[:, axis.extra_rows]], axis=1).T.astype(np.float64)
    group = np.concatenate([np.arange(len(repeated)), group])
    totals, counts = np.zeros((2, len(repeated), len(raw)))
    np.add.at(totals, group, np.nan_to_num(members))
    np.add.at(counts, group, ~np.isnan(members))
    if unit not in ("gistic", "absolute"):
        merged = totals if unit in ABUNDANCES else totals / np.maximum(counts, 1)
        values[:, repeated] = np.where(counts > 0, merged, np.nan).T
    return values
