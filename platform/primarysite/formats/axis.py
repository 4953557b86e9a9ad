"""A matrix's features, by kind and in sorted order."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from primarysite.formats.feature_names import NOT_A_FEATURE, PATTERNS, symbols_of
from primarysite.formats.platforms import REPLICATE_SUFFIX
from primarysite.formats.spool import Spool
from primarysite.genome.feature_lists import digest_of
from primarysite.genome.genes import Genes
from primarysite.measurements import Kind


@dataclass(frozen=True, eq=False)
class Axis:
    """Sorted features, and the file's rows that hold them. Kept on disk: each file may have its own."""

    size: int
    digest: bytes
    _spool: Spool
    _place: tuple[int, int]
    extra_rows: NDArray[np.int64]
    """Rows that repeat a feature, and in `extra_features` which."""
    extra_features: NDArray[np.int64]
    is_in_order: bool

    def _table(self) -> pa.RecordBatch:
        schema = pa.schema({"feature": pa.string(), "row": pa.int32()})
        return pa.ipc.read_record_batch(self._spool.view(*self._place), schema)

    @property
    def features(self) -> pa.Array:
        return self._table()["feature"]

    @property
    def rows(self) -> NDArray[np.int32]:
        return np.asarray(self._table()["row"])


def axis_of(names: pa.Array, spool: Spool) -> Axis | None:
    """Null names are left out."""
    order = pc.sort_indices(names)[: len(names) - names.null_count]
    if not len(order):
        return None
    ordered, rows = names.take(order), np.asarray(order, dtype=np.int32)
    is_first = np.append(True, np.asarray(pc.not_equal(ordered[1:], ordered[:-1])))
    features = ordered.filter(is_first)
    data = pa.record_batch({"feature": features, "row": rows[is_first]}).serialize()
    return Axis(
        len(features),
        digest_of(features),
        spool,
        (spool.append(memoryview(data)), data.size),
        rows[~is_first].astype(np.int64),
        np.cumsum(is_first)[~is_first] - 1,
        len(features) == len(names) and bool((np.diff(rows) > 0).all()),
    )


@dataclass
class Axes:
    """The axes of a file by kind, and what is to be said of its names."""

    by_kind: dict[Kind, Axis] = field(default_factory=dict)
    named: dict[str, list[str]] = field(default_factory=dict)
    skipped: int = 0
    has_replicate_suffixes: bool = False


def axes_of(ids: pa.Table, kind: Kind, genes: Genes, transcripts: Mapping[str, str], spool: Spool) -> Axes:
    """`ids` has a column `name`, and may have `symbol` and `entrez`."""
    axes = Axes()
    names = ids["name"].combine_chunks()
    is_skipped = pc.match_substring_regex(names, NOT_A_FEATURE).fill_null(False)
    names = pc.if_else(is_skipped, None, names)
    if kind == Kind.METHYLATION:
        bare = pc.replace_substring_regex(names, REPLICATE_SUFFIX, "")
        axes.has_replicate_suffixes = not bare.equals(names)
        names = pc.replace_substring_regex(bare, "^CG", "cg")
    elif kind == Kind.SBS96:
        names = pc.ascii_upper(names)
    elif kind == Kind.MIRNA:
        names = pc.replace_substring_regex(names, "^HSA-", "hsa-")
    else:
        names, axes.named = symbols_of(ids, is_skipped.to_pylist(), genes, transcripts)
    if kind in PATTERNS:
        odd = names.filter(pc.invert(pc.match_substring_regex(names, PATTERNS[kind].pattern)))
        axes.named[f"Kept as written, though unlike the usual names for {kind}"] = odd.to_pylist()
    axes.skipped = names.null_count
    by_kind = {kind: names}
    if kind in (Kind.MRNA, Kind.LNCRNA):
        is_long = pc.is_in(names, pa.array(genes.lncrnas))
        is_long = pc.or_(is_long, pc.and_not(pa.scalar(kind == Kind.LNCRNA), pc.is_in(names, genes.symbols)))
        by_kind = {Kind.MRNA: pc.if_else(is_long, None, names), Kind.LNCRNA: pc.if_else(is_long, names, None)}
    axes.by_kind = {own: axis for own, column in by_kind.items() if (axis := axis_of(column, spool))}
    return axes


class RecentAxes:
    """A download's thousands of files list the same features, so the work is done once."""

    def __init__(self) -> None:
        self._recent: deque[tuple[Hashable, pa.Table, Axes]] = deque(maxlen=6)
        self._lock = threading.Lock()

    def get(self, key: Hashable, ids: pa.Table, make: Callable[[], Axes]) -> Axes:
        with self._lock:
            for own_key, own_ids, axes in self._recent:
                if own_key == key and own_ids.equals(ids):
                    return axes
            self._recent.appendleft((key, ids, axes := make()))
            return axes
