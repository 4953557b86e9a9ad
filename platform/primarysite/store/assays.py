"""Storing assays, reading them back, and removing those that nothing names."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pgpq import ArrowToPostgresBinaryEncoder
from sqlalchemy import Connection, Engine, Table, Text, any_, delete, exists, literal, select, text

from primarysite.measurements import Assay, Kind
from primarysite.store import bulk
from primarysite.store.database import driver, transaction
from primarysite.store.tables import data, values
from primarysite.store.tables.jobs import LIVE_STATES, Job

TABLES: dict[Kind, Table] = {Kind.MUTATIONS: values.mutation, Kind.SEGMENTS: values.segment}
_DESCRIPTION = ("sample_id", "kind", "aliquot", "build", "unit", "platform", "panel")


def store_rows(engine: Engine, dataset_id: int, assays: Sequence[Assay], rows: pa.Table) -> list[Assay]:
    """Commit whole assays of one kind, but not those that the dataset has. `rows` is sorted by `assay`."""
    owner = np.asarray(rows["assay"])
    sizes = np.bincount(owner, minlength=len(assays)).tolist()
    starts = np.cumsum([0, *sizes[:-1]]).tolist()
    content = rows.drop_columns("assay").combine_chunks()
    # PostgreSQL's binary format is stable, and the same whatever file the values came from.
    hashes = [
        content_hash(assay, _encoded(content.slice(start, size)))
        for assay, start, size in zip(assays, starts, sizes, strict=True)
    ]
    with transaction(engine) as connection:
        sized = [replace(assay, size=size) for assay, size in zip(assays, sizes, strict=True)]
        stored, is_new = register(connection, dataset_id, sized, hashes)
        ids = np.array([assay.id for assay in stored], dtype=np.int32)
        new = content.append_column("assay_id", [ids[owner]])
        new = new.append_column("dataset_id", [np.full(len(new), dataset_id, dtype=np.int32)])
        new = new if all(is_new) else new.filter(np.array(is_new)[owner])
        bulk.copy_binary(connection, TABLES[assays[0].kind], new.column_names, _encoded(new), len(new))
    return stored


def _encoded(table: pa.Table) -> Iterator[bytes]:
    encoder = ArrowToPostgresBinaryEncoder(table.schema)
    yield encoder.write_header()
    yield from map(encoder.write_batch, table.to_batches(20_000))
    yield encoder.finish()


def content_hash(assay: Assay, content: Iterable[bytes | memoryview]) -> bytes:
    digest = hashlib.sha256(json.dumps([getattr(assay, name) for name in _DESCRIPTION]).encode())
    for piece in content:
        digest.update(piece)
    return digest.digest()


def register(
    connection: Connection, dataset_id: int, assays: Sequence[Assay], hashes: Sequence[bytes]
) -> tuple[list[Assay], list[bool]]:
    """The assays with their ids, and which are new: the caller must copy those in this transaction."""
    add_samples(connection, dataset_id, [assay.sample_id for assay in assays])
    names = (*_DESCRIPTION, "source_file")
    arrays = [[getattr(assay, name) for assay in assays] for name in (*names, "size")]
    inserted = driver(connection).execute(
        f"""INSERT INTO store.assay (dataset_id, {", ".join(names)}, size, content_hash)
            SELECT %s, * FROM unnest({"%b::text[], " * len(names)} %b::int[], %b::bytea[])
            ON CONFLICT DO NOTHING RETURNING content_hash, id""".encode(),
        [dataset_id, *arrays, list(hashes)],
    )
    new = dict(inserted.fetchall())
    ids = dict(new)
    if known := [digest for digest in hashes if digest not in new]:
        query = "SELECT content_hash, id FROM store.assay WHERE dataset_id = %s AND content_hash = ANY(%b)"
        ids.update(driver(connection).execute(query, [dataset_id, known]).fetchall())
    stored = [replace(assay, id=ids[digest]) for assay, digest in zip(assays, hashes, strict=True)]
    return stored, [digest in new for digest in hashes]


def add_samples(connection: Connection, dataset_id: int, sample_ids: Sequence[str]) -> None:
    # Waits for a sweep of this dataset, which could otherwise remove an assay that we are about to reuse.
    dataset = select(data.Dataset.id).where(data.Dataset.id == dataset_id)
    connection.execute(dataset.with_for_update(read=True, key_share=True))
    # In order, so that two ingests cannot deadlock.
    driver(connection).execute(
        "INSERT INTO store.sample SELECT %s, unnest(%b::text[]) ON CONFLICT DO NOTHING",
        [dataset_id, sorted(set(sample_ids))],
    )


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
        cells = pc.split_pattern(pa.array([value], pa.string()), "\n").flatten()
        return pc.if_else(pc.equal(cells, ""), None, cells) if column.nullable else cells
    assert not isinstance(value, str)
    is_integer = column.type.python_type is int
    if is_integer and not column.nullable:
        return pa.array(np.frombuffer(value or b"", ">i4").astype(np.int32))
    numbers = pa.array(np.frombuffer(value or b"", ">f8").astype(np.float64), from_pandas=True)
    return numbers.cast(pa.int32()) if is_integer else numbers


class StoredAssays:
    """A `Source` of the database's assays."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def rows(self, assays: Sequence[Assay], columns: Sequence[str]) -> pa.Table:
        return read_rows(self._engine, assays, columns)


def remove_unpublished(connection: Connection) -> int:
    """Remove what failed ingests left. Snapshots and predictions name only published assays."""
    is_unpublished = ~exists().where(data.ReleaseAssay.assay_id == data.Assay.id)
    untidy = select(data.Assay.dataset_id).where(is_unpublished)
    datasets = select(data.Dataset.id).where(data.Dataset.id.in_(untidy)).with_for_update(skip_locked=True)
    removed = 0
    for dataset_id in connection.scalars(datasets).all():
        is_live = (Job.kind == "ingest") & Job.state.in_(LIVE_STATES) & Job.dataset_ids.contains([dataset_id])
        if connection.scalar(select(exists().where(is_live))):
            continue
        orphans = delete(data.Assay).where(data.Assay.dataset_id == dataset_id, is_unpublished)
        ids = list(connection.scalars(orphans.returning(data.Assay.id)))
        for table in TABLES.values():
            connection.execute(
                delete(table).where(table.c.assay_id == any_(literal(ids, Job.dataset_ids.type)))
            )
        has_facts = exists().where(
            data.SampleFact.dataset_id == dataset_id, data.SampleFact.sample_id == data.Sample.sample_id
        )
        connection.execute(delete(data.Sample).where(data.Sample.dataset_id == dataset_id, ~has_facts))
        removed += len(ids)
    return removed
