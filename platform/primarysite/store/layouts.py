"""Layouts: the sorted lists of features along which tiles run.

A layout costs as much as 20 assays, so features that nearly fill one are padded to it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sqlalchemy import Engine, exists, select
from sqlalchemy.dialects.postgresql import insert

from primarysite.genome.feature_lists import digest_of, packed, unpacked
from primarysite.store import bulk, names
from primarysite.store.database import transaction
from primarysite.store.tables.values import TILE, Layout, layout_feature

LEAST_FILL = 0.9
_MOST_TRIED = 8


class Features(Protocol):
    """Sorted, and each once."""

    @property
    def digest(self) -> bytes: ...
    @property
    def size(self) -> int: ...
    @property
    def features(self) -> pa.Array: ...


@dataclass(frozen=True)
class Placement:
    """Where some features stand in a layout."""

    digest: bytes
    layout_id: int
    size: int
    positions: NDArray[np.int32] | None
    """None where they are the whole layout."""

    def padded(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        if self.positions is None:
            return values
        padded = np.full((len(values), self.size), np.nan, np.float32)
        padded[:, self.positions] = values
        return padded


def features_of(engine: Engine, layout_id: int) -> pa.Array:
    # Kept by content: a restore may give the id to another layout while this process lives.
    with transaction(engine) as connection:
        digest = connection.execute(select(Layout.digest).where(Layout.id == layout_id)).scalar_one()
    return _features_with(_Digest(digest, engine))


@dataclass(frozen=True)
class _Digest:
    value: bytes
    engine: Engine = field(compare=False)


@lru_cache(maxsize=_MOST_TRIED)
def _features_with(digest: _Digest) -> pa.Array:
    with transaction(digest.engine) as connection:
        data = connection.execute(select(Layout.features).where(Layout.digest == digest.value)).scalar_one()
    text = pa.CompressedInputStream(pa.BufferReader(data), "zstd").read()
    return unpacked(text)


def add_layout(engine: Engine, features: pa.Array) -> int:
    """SQL sees its assays only after `index_layout`, which can run while they are being stored."""
    digest = digest_of(features)
    with transaction(engine) as connection:
        values = {
            "digest": digest,
            "size": len(features),
            "features": pa.compress(packed(features), "zstd", asbytes=True),
        }
        connection.execute(insert(Layout).values(values).on_conflict_do_nothing())
        return connection.execute(select(Layout.id).where(Layout.digest == digest)).scalar_one()


def index_layout(engine: Engine, layout_id: int) -> None:
    with transaction(engine) as connection:
        names.lock(connection, Layout, layout_id)
        if connection.scalar(select(exists().where(layout_feature.c.layout_id == layout_id))):
            return
        features = features_of(engine, layout_id)
        positions = np.arange(len(features), dtype=np.int32)
        columns = {
            "layout_id": np.full(len(features), layout_id, np.int32),
            "block": (positions // TILE).astype(np.int16),
            "place": (positions % TILE * 4).astype(np.int16),
            "feature": features,
        }
        bulk.copy_table(connection, layout_feature, pa.table(columns))
        bulk.analyze_if_grown(connection, layout_feature, len(features))


def _find(engine: Engine, own: Features) -> int | None:
    with transaction(engine) as connection:
        if exact := connection.scalar(select(Layout.id).where(Layout.digest == own.digest)):
            return exact
        roomy = select(Layout.id).where(Layout.size > own.size, Layout.size <= own.size / LEAST_FILL)
        candidates = connection.scalars(roomy.order_by(Layout.size.desc()).limit(_MOST_TRIED)).all()
    return next((id for id in candidates if not _positions(engine, own, id).null_count), None)


def _positions(engine: Engine, own: Features, layout_id: int) -> pa.Array:
    return pc.index_in(own.features, features_of(engine, layout_id))


def layouts_for(engine: Engine, lists: Sequence[Features]) -> dict[bytes, int]:
    """The layout of each list, by its digest. New lists that are nearly alike share their union."""
    found: dict[bytes, int] = {}
    union, members = pa.array([], pa.string()), list[bytes]()
    for own in sorted({own.digest: own for own in lists}.values(), key=lambda own: -own.size):
        if layout_id := _find(engine, own):
            found[own.digest] = layout_id
            continue
        more = own.features.filter(pc.invert(pc.is_in(own.features, union))) if members else own.features
        if members and own.size < LEAST_FILL * (len(union) + len(more)):
            found |= dict.fromkeys(members, add_layout(engine, union))
            union, members, more = union[:0], [], own.features
        if len(more):
            union = pa.concat_arrays([union, more]).sort() if members else more
        members.append(own.digest)
    return found | dict.fromkeys(members, add_layout(engine, union)) if members else found


def placement(engine: Engine, own: Features, layout_id: int) -> Placement:
    with transaction(engine) as connection:
        size = connection.execute(select(Layout.size).where(Layout.id == layout_id)).scalar_one()
    positions = None if size == own.size else np.asarray(_positions(engine, own, layout_id))
    return Placement(own.digest, layout_id, size, positions)
