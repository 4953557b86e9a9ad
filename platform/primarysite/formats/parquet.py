"""Parquet files. As text, they are read like any table; matrices take their numbers directly."""

import io
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

if TYPE_CHECKING:
    from primarysite.formats.files import InputFile

# Arrow needs some 25 kB for each column of a file, however short.
MOST_COLUMNS = 65_000
_VALUES_PER_BATCH = 2_000_000


def numbered_batches(file: "InputFile") -> Iterator[tuple[int, pa.RecordBatch]]:
    """Each with its first row's line, as if there were a header line. pandas' index comes first."""
    try:
        with pq.ParquetFile(file.path, pre_buffer=False, buffer_size=2**16) as source:
            schema = source.schema_arrow
            index = [
                name
                for name in (schema.pandas_metadata or {}).get("index_columns", [])
                if isinstance(name, str)
            ]
            names = index + [name for name in schema.names if name not in index]
            if len(names) > MOST_COLUMNS:
                raise file.error(
                    f"has more than {MOST_COLUMNS:,} columns. Save it with features in rows, or as text."
                )
            line = 2
            for batch in source.iter_batches(max(1, _VALUES_PER_BATCH // len(names)), use_threads=False):
                yield line, batch.select(names) if index else batch
                line += len(batch)
    except (pa.ArrowException, OSError, KeyError, ValueError, ZeroDivisionError) as error:
        raise file.error(f"is not a whole Parquet file ({error}).") from None


def text_blocks(file: "InputFile") -> Iterator[tuple[int, bytes]]:
    for line, batch in numbered_batches(file):
        # The head is asked for often, and the rest of a matrix never.
        for start, piece in ((0, batch[:40]), (40, batch[40:])):
            is_first = line + start == 2
            buffer = io.BytesIO()
            try:
                pyarrow.csv.write_csv(
                    piece, buffer, pyarrow.csv.WriteOptions(include_header=is_first, delimiter="\t")
                )
            except pa.ArrowException as error:
                raise file.error(f"has a column that is neither text nor numbers ({error}).") from None
            if len(piece):
                yield line + start - is_first, buffer.getvalue().replace(b'"__index_level_0__"', b'""', 1)
