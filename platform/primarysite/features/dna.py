"""All of each sample's DNA as columns of one table, and back as arrays."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from primarysite.features import calls, copy_number
from primarysite.features.arrays import Floats
from primarysite.features.copy_number import CopyNumber
from primarysite.measurements import Assay, Kind, Progress, Sample, Source, in_batches
from primarysite.parallel import ordered_map

KINDS = (Kind.MUTATIONS, Kind.SEGMENTS, Kind.GENE_COPY_NUMBER, Kind.SBS96)
CONTEXTS = [
    f"{before}[{change}]{after}" for change in calls.SUBSTITUTIONS for before in "ACGT" for after in "ACGT"
]


def dna_columns(samples: Sequence[Sample], source: Source, progress: Progress) -> dict[str, pa.Array]:
    def batches(kind: Kind, unless: Kind | None = None) -> Iterator[tuple[list[int], list[Assay]]]:
        rows = [row for row, s in enumerate(samples) if kind in s.assays and unless not in s.assays]
        assays = (samples[row].assays[kind] for row in rows)
        done = 0
        for batch in in_batches(assays):
            yield rows[done : done + len(batch)], batch
            done += len(batch)
            progress(f"featurizing {kind}", done / len(rows))

    lists = ordered_map(
        lambda batch: calls.call_lists(batch, source.rows(batch, calls.COLUMNS)),
        (batch for _, batch in batches(Kind.MUTATIONS)),
    )
    has_calls = np.array([Kind.MUTATIONS in sample.assays for sample in samples], dtype=np.bool_)
    places = pa.array(np.cumsum(has_calls) - 1, mask=~has_calls)
    table = pa.concat_tables([calls.SCHEMA.empty_table(), *lists]).take(places)

    profiles = CopyNumber.unmeasured(len(samples))
    for rows, batch in batches(Kind.SEGMENTS):
        profiles.put(rows, copy_number.segment_profiles(batch, source.rows(batch, copy_number.COLUMNS)))
    # Values by gene are made from segments, and add nothing to them.
    for rows, batch in batches(Kind.GENE_COPY_NUMBER, unless=Kind.SEGMENTS):
        names = source.features(batch)
        profiles.put(rows, copy_number.gene_profiles(batch, names, source.matrix(batch, names)))

    spectrum = np.full((len(samples), len(CONTEXTS)), np.nan, dtype=np.float32)
    for rows, batch in batches(Kind.SBS96):
        spectrum[rows] = np.maximum(np.nan_to_num(source.matrix(batch, CONTEXTS)), 0)
    spectrum[spectrum.sum(axis=1) == 0] = np.nan

    arrays = profiles._asdict() | {"spectrum": spectrum}
    columns = {
        name: pa.FixedSizeListArray.from_arrays(own.ravel(), own.shape[1]) for name, own in arrays.items()
    }
    return {name: table[name] for name in table.column_names} | columns


def array_of(table: pa.Table, name: str) -> Floats:
    column = table[name].combine_chunks()
    return np.asarray(column.flatten(), dtype=np.float32).reshape(-1, column.type.list_size)


def profiles_of(table: pa.Table) -> CopyNumber:
    return CopyNumber._make(array_of(table, name) for name in CopyNumber._fields)
