"""Parquet files. As text, they are read like any table; matrices take their columns directly."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from primarysite.measurements import VALUES_PER_BATCH

if TYPE_CHECKING:
    from primarysite.formats.files import InputFile

# Arrow holds from 25 kB to 2 MB for each column that it is reading.
MOST_COLUMNS = 50_000
_COLUMNS_AT_A_TIME = 100
_HEAD_ROWS = 40


@contextmanager
def _opened(file: "InputFile") -> Iterator[tuple[pq.ParquetFile, list[str]]]:
    """With its columns' names, pandas' index first."""
    try:
        with pq.ParquetFile(file.path, pre_buffer=False, buffer_size=2**16) as source:
            if source.metadata.num_columns > MOST_COLUMNS:
                raise file.error(
                    f"has more than {MOST_COLUMNS:,} columns. Save it with features in rows, or as text."
                )
            schema = source.schema_arrow
            if len(set(schema.names)) < len(schema.names):
                raise file.error("has two columns of one name.")
            index = [
                own for own in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(own, str)
            ]
            yield source, index + [name for name in schema.names if name not in index]
    except (pa.ArrowException, OSError, KeyError, ValueError) as error:
        raise file.error(f"is not a whole Parquet file of text and numbers ({error}).") from None


def columns(file: "InputFile", positions: Sequence[int], kind: pa.DataType) -> Iterator[pa.Array]:
    """Whole columns, one after another."""
    with _opened(file) as (source, names):
        step = max(1, VALUES_PER_BATCH // max(1, source.metadata.num_rows))
        for start in range(0, len(positions), step):
            wanted = [names[position] for position in positions[start : start + step]]
            table = source.read(wanted)
            yield from (table[name].combine_chunks().cast(kind, safe=False) for name in wanted)


def text_blocks(file: "InputFile") -> Iterator[tuple[int, bytes]]:
    """The head comes apart from the rest, which for a matrix is never asked for."""
    with _opened(file) as (source, names):
        if not (names and source.metadata.num_rows):
            return
        groups = (
            names[start : start + _COLUMNS_AT_A_TIME] for start in range(0, len(names), _COLUMNS_AT_A_TIME)
        )
        firsts = [next(source.iter_batches(_HEAD_ROWS, columns=group)) for group in groups]
        head = pa.table({name: batch[name] for batch in firsts for name in batch.schema.names}).select(names)
        yield 1, _as_text(head, True).replace(b'"__index_level_0__"', b'""', 1)
        done = 0
        for batch in source.iter_batches(max(1, VALUES_PER_BATCH // 4 // len(names))):
            if len(rest := batch.select(names)[max(0, len(head) - done) :]):
                yield 2 + max(done, len(head)), _as_text(rest, False)
            done += len(batch)


def _as_text(rows: pa.Table | pa.RecordBatch, with_header: bool) -> bytes:
    buffer = io.BytesIO()
    pyarrow.csv.write_csv(rows, buffer, pyarrow.csv.WriteOptions(include_header=with_header, delimiter="\t"))
    return buffer.getvalue()
