"""Calls and segments, a row each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sqlalchemy import Engine, Table, Text, text

from primarysite.genome.feature_lists import unpacked
from primarysite.measurements import Assay, Kind
from primarysite.store import bulk
from primarysite.store.assays import content_hash, register
from primarysite.store.database import driver, transaction
from primarysite.store.tables import values

TABLES: dict[Kind, Table] = {Kind.MUTATIONS: values.mutation, Kind.SEGMENTS: values.segment}


def store_rows(engine: Engine, dataset_id: int, assays: Sequence[Assay], rows: pa.Table) -> list[Assay]:
    """Commit whole assays of one kind, but not those that the dataset has. `rows` is sorted by `assay`."""
    owner = np.asarray(rows["assay"])
    sizes = np.bincount(owner, minlength=len(assays)).tolist()
    content = rows.drop_columns("assay")
    bounds = np.cumsum([0, *sizes])
    columns = [pieces for column in content.columns for pieces in _bytes_by_assay(column, bounds)]
    hashes = [content_hash(assay, pieces) for assay, *pieces in zip(assays, *columns, strict=True)]
    with transaction(engine) as connection:
        sized = [replace(assay, size=size) for assay, size in zip(assays, sizes, strict=True)]
        stored, is_new = register(connection, dataset_id, sized, hashes)
        ids = np.array([assay.id for assay in stored], dtype=np.int32)
        new = content.append_column("assay_id", [ids[owner]])
        new = new.append_column("dataset_id", [np.full(len(new), dataset_id, dtype=np.int32)])
        new = new if all(is_new) else new.filter(np.array(is_new)[owner])
        bulk.copy_table(connection, TABLES[assays[0].kind], new)
    return stored


def _bytes_by_assay(column: pa.ChunkedArray, bounds: NDArray[np.int64]) -> Iterator[list[memoryview]]:
    """A column in a form that depends on its values alone: numbers as doubles, text as lengths and bytes."""

    def cut(values: NDArray[Any], edges: NDArray[np.int64]) -> list[memoryview]:
        return [values.data[start:end] for start, end in pairwise(edges.tolist())]

    if not pa.types.is_string(column.type):
        yield cut(np.asarray(column.cast("float64").fill_null(np.inf)), bounds)
        return
    cells = column.fill_null("").combine_chunks()
    _, offsets, characters = cells.buffers()
    ends = np.frombuffer(offsets or bytes(4), np.int32)[cells.offset :][: len(cells) + 1]
    yield cut(np.diff(ends), bounds)
    yield cut(np.frombuffer(characters or b"", np.uint8), ends[bounds].astype(np.int64))


def read_rows(engine: Engine, assays: Sequence[Assay], columns: Sequence[str]) -> pa.Table:
    """Each column comes as one value, which costs a tenth of fetching rows."""
    table = TABLES[assays[0].kind]
    names = ["assay_id", *columns]
    packed = ", ".join(_packing(table, name) for name in names)
    ids = np.array([assay.id for assay in assays])
    with transaction(engine) as connection:
        # Callers read several batches at once, and the index is right whatever the statistics say.
        connection.execute(
            text("SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL enable_seqscan = off")
        )
        query = f"SELECT {packed} FROM {table} WHERE assay_id = ANY(%b::int[])".encode()
        row = driver(connection).execute(query, [ids.tolist()], binary=True, prepare=False).fetchall()[0]
    found = {name: _unpacked(table, name, value) for name, value in zip(names, row, strict=True)}
    order = np.argsort(ids)
    position = order[np.searchsorted(ids, np.asarray(found.pop("assay_id")), sorter=order)]
    return pa.table({"assay": position, **found})


def _packing(table: Table, name: str) -> str:
    column = table.c[name]
    if isinstance(column.type, Text):
        return f"string_agg(coalesce({name}, ''), E'\\n')"  # No cell holds a line break.
    if column.type.python_type is int and not column.nullable:
        return f"string_agg(int4send({name}), '')"
    return f"string_agg(float8send(coalesce({name}, 'NaN'::float8)), '')"


def _unpacked(table: Table, name: str, value: str | bytes | None) -> pa.Array:
    column = table.c[name]
    if isinstance(column.type, Text):
        cells = unpacked(value)
        return pc.if_else(pc.equal(cells, ""), None, cells) if column.nullable else cells
    assert not isinstance(value, str)
    is_integer = column.type.python_type is int
    if is_integer and not column.nullable:
        return pa.array(np.frombuffer(value or b"", ">i4").astype(np.int32))
    numbers = pa.array(np.frombuffer(value or b"", ">f8").astype(np.float64), from_pandas=True)
    return numbers.cast(pa.int32()) if is_integer else numbers
