"""Registering assays, and removing those that nothing names."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import Connection, and_, delete, exists, func, select

from primarysite.measurements import Assay
from primarysite.store.database import driver, is_in
from primarysite.store.tables import data, values
from primarysite.store.tables.jobs import LIVE_STATES, LOADING_KINDS, Job
from primarysite.store.tables.sources import SourceItem

_DESCRIPTION = ("sample_id", "kind", "aliquot", "build", "unit", "platform", "panel")


def content_hash(assay: Assay, content: Iterable[bytes | memoryview]) -> bytes:
    digest = hashlib.sha256(json.dumps([getattr(assay, name) for name in _DESCRIPTION]).encode())
    for piece in content:
        digest.update(piece)
    return digest.digest()


def register(
    connection: Connection,
    dataset_id: int,
    assays: Sequence[Assay],
    hashes: Sequence[bytes],
    layout_id: int | None = None,
) -> tuple[list[Assay], list[bool]]:
    """The assays with their ids, and which are new: the caller must copy those in this transaction."""
    add_samples(connection, dataset_id, [assay.sample_id for assay in assays])
    names = (*_DESCRIPTION, "source_file")
    arrays = [[getattr(assay, name) for assay in assays] for name in (*names, "size")]
    inserted = driver(connection).execute(
        f"""INSERT INTO store.assay (dataset_id, layout_id, {", ".join(names)}, size, content_hash)
            SELECT %s, %s, * FROM unnest({"%b::text[], " * len(names)} %b::int[], %b::bytea[])
            ON CONFLICT DO NOTHING RETURNING content_hash, id""".encode(),
        [dataset_id, layout_id, *arrays, list(hashes)],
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


def remove_unpublished(connection: Connection) -> int:
    """Remove what failed ingests and pruned releases left, but not what a sync will go on from."""
    remembered = select(func.unnest(SourceItem.assay_ids).label("id")).subquery()
    is_unpublished = and_(
        *(~exists().where(own == data.Assay.id) for own in (data.ReleaseAssay.assay_id, remembered.c.id))
    )
    untidy = select(data.Assay.dataset_id).where(is_unpublished)
    datasets = select(data.Dataset.id).where(data.Dataset.id.in_(untidy)).with_for_update(skip_locked=True)
    removed = 0
    for dataset_id in connection.scalars(datasets).all():
        is_live = (
            Job.kind.in_(LOADING_KINDS) & Job.state.in_(LIVE_STATES) & Job.dataset_ids.contains([dataset_id])
        )
        if connection.scalar(select(exists().where(is_live))):
            continue
        orphans = delete(data.Assay).where(data.Assay.dataset_id == dataset_id, is_unpublished)
        ids = list(connection.scalars(orphans.returning(data.Assay.id)))
        for table in (values.mutation, values.segment, values.tile):
            connection.execute(delete(table).where(is_in(table.c.assay_id, ids)))
        is_unused = (
            ~exists().where(table.dataset_id == dataset_id, table.sample_id == data.Sample.sample_id)
            for table in (data.SampleFact, data.Assay)
        )
        connection.execute(delete(data.Sample).where(data.Sample.dataset_id == dataset_id, *is_unused))
        removed += len(ids)
    return removed
