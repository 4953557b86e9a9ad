"""Matrix assays as tiles: one row for each assay and block of its layout's features.

A tile is packed float32, not `real[]`, which the server would take apart and rebuild value by value.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sqlalchemy import Engine

from primarysite.measurements import VALUES_PER_BATCH, Assay
from primarysite.parallel import ordered_map
from primarysite.store import bulk
from primarysite.store.assays import content_hash, register
from primarysite.store.database import driver, transaction
from primarysite.store.layouts import Placement, features_of
from primarysite.store.tables.values import TILE, tile


def store_matrix(
    engine: Engine,
    dataset_id: int,
    assays: Sequence[Assay],
    values: NDArray[np.float32],
    placement: Placement,
) -> list[Assay]:
    """Commit whole assays, but not those that the dataset has. The hash does not depend on any padding."""
    hashes = [
        content_hash(assay, [placement.digest, row.data]) for assay, row in zip(assays, values, strict=True)
    ]
    with transaction(engine) as connection:
        stored, is_new = register(connection, dataset_id, assays, hashes, placement.layout_id)
        if new := np.flatnonzero(is_new).tolist():
            padded = placement.padded(values if all(is_new) else values[new])
            chunks = _encoded([stored[row].id or 0 for row in new], padded)
            bulk.copy_binary(connection, tile, tile.c.keys(), chunks, len(new) * -(-placement.size // TILE))
    return stored


def _rows_of_width(width: int, shape: tuple[int, int]) -> NDArray[np.void]:
    """Rows of the tile table in COPY's binary format, with all filled in but ids and values."""
    header = {
        "fields": 3,
        "id_bytes": 4,
        "assay_id": 0,
        "block_bytes": 4,
        "block": 0,
        "cell_bytes": 4 * width,
    }
    fields = [(name, ">i2" if name == "fields" else ">i4") for name in header]
    rows = np.empty(shape, np.dtype([*fields, ("cells", "<f4", (width,))]))
    for name, value in header.items():
        rows[name] = value
    return rows


def _encoded(ids: Sequence[int], values: NDArray[np.float32]) -> Iterator[bytes | memoryview]:
    whole, rest = divmod(values.shape[1], TILE)
    step = max(1, 2**18 // values.shape[1])
    parts = [(0, whole, TILE), (whole, 1, rest)]
    buffers = [
        (first, _rows_of_width(width, (step, blocks))) for first, blocks, width in parts if blocks and width
    ]
    yield b"PGCOPY\n\xff\r\n\0" + bytes(8)
    for start in range(0, len(ids), step):
        own = values[start : start + step]
        for first, buffer in buffers:
            rows = buffer[: len(own)]
            shape = rows["cells"].shape
            rows["assay_id"] = np.array(ids[start : start + step])[:, None]
            rows["block"] = first + np.arange(shape[1])
            rows["cells"] = own[:, first * TILE :][:, : shape[1] * shape[2]].reshape(shape)
            yield rows.reshape(-1).view(np.uint8).data
    yield b"\xff\xff"


def _by_layout(engine: Engine, assays: Sequence[Assay]) -> dict[int, list[int]]:
    """Positions in `assays`."""
    with transaction(engine) as connection:
        query = "SELECT id, layout_id FROM store.assay WHERE id = ANY(%b::int[])"
        layouts = dict(driver(connection).execute(query, [[assay.id for assay in assays]]).fetchall())
    rows: dict[int, list[int]] = defaultdict(list)
    for row, assay in enumerate(assays):
        rows[layouts[assay.id]].append(row)
    return rows


def read_features(engine: Engine, assays: Sequence[Assay]) -> list[str]:
    lists = [features_of(engine, layout_id) for layout_id in _by_layout(engine, assays)]
    union = lists[0] if len(lists) == 1 else pa.chunked_array(lists, pa.string()).unique().sort()
    names: list[str] = union.to_pylist()
    return names


def read_matrix(engine: Engine, assays: Sequence[Assay], features: Sequence[str]) -> NDArray[np.float32]:
    """Only the blocks that hold a wanted feature are fetched."""
    matrix = np.empty((len(assays), len(features)), np.float32)
    wanted = pa.array(features, pa.string())
    for layout_id, rows in _by_layout(engine, assays).items():
        own = features_of(engine, layout_id)
        positions = (
            np.arange(len(own)) if own.equals(wanted) else np.asarray(pc.index_in(wanted, own).fill_null(-1))
        )
        blocks = np.unique(positions[positions >= 0] // TILE)
        # Where each feature lands among the fetched blocks; what the layout lacks lands on a NaN after them.
        landing = np.where(
            positions < 0, -1, np.searchsorted(blocks, positions // TILE) * TILE + positions % TILE
        )
        columns = slice(len(landing)) if np.array_equal(landing, np.arange(len(landing))) else landing
        width = min(len(blocks) * TILE, len(own)) + 1
        step = max(1, VALUES_PER_BATCH // 4 // width)

        batches = [rows[start : start + step] for start in range(0, len(rows), step)]
        read = partial(_read_blocks, engine, blocks.tolist(), width, columns)
        ids = ([assays[row].id or 0 for row in batch] for batch in batches)
        for batch, values in zip(batches, ordered_map(read, ids), strict=True):
            matrix[batch] = values
    return matrix


def _read_blocks(
    engine: Engine, blocks: list[int], width: int, columns: Any, ids: list[int]
) -> NDArray[np.float32]:
    values = np.full((len(ids), width), np.nan, np.float32)
    row_of = {assay_id: row for row, assay_id in enumerate(ids)}
    start_of = {block: place * TILE for place, block in enumerate(blocks)}
    with transaction(engine) as connection:
        query = "SELECT * FROM store.tile WHERE assay_id = ANY(%b::int[]) AND block = ANY(%b::int[])"
        tiles = driver(connection).execute(query, [ids, blocks], prepare=False, binary=True)
        for assay_id, block, data in tiles.fetchall():
            start = start_of[block]
            values[row_of[assay_id], start : start + len(data) // 4] = np.frombuffer(data, "<f4")
    return values[:, columns]
