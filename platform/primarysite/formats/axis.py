"""A matrix's feature names: what they are, their current spelling, and their sorted order."""

import re
import threading
from collections import Counter, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from primarysite.formats.platforms import PROBE, REPLICATE_SUFFIX
from primarysite.formats.spool import Spool
from primarysite.genome.feature_lists import digest_of
from primarysite.genome.genes import Genes
from primarysite.measurements import Kind

GENES, TRANSCRIPTS = "genes", "transcripts"
_PATTERNS = {
    Kind.METHYLATION: re.compile(PROBE),
    Kind.MIRNA: re.compile(r"(?i)^(hsa-\S+|MIMAT\d+|MI\d{7}|(mir|let)-\S+)$"),
    Kind.SBS96: re.compile(r"(?i)^[ACGT]\[[CT]>[ACGT]\][ACGT]$"),
    TRANSCRIPTS: re.compile(r"(?i)^(ENST\d{11}|[NX][MR]_\d+|uc\d{3}[a-z]{3})"),
}
# Tallies of reads in no gene, GEO's end mark, the empty second copies of genes on X and Y, and totals.
NOT_A_FEATURE = (
    r"^(__|N_(unmapped|multimapping|noFeature|ambiguous)$|!|ENSGR)|_PAR_Y$|(?i:^(totals?|sum|mean|average)$)"
)
_NAME_AND_ENTREZ = re.compile(r"([^| ]+)(?:\|(\d+)| \((\d+)\))")
_ID_AND_MORE = re.compile(r"(ENSG\d{11})(?:\.\d+)?[|_:]\D.*|(\d+)\.0")


def family_of(names: Sequence[str], genes: Genes, numbers_are_genes: bool = False) -> str | None:
    """A kind, `GENES` or `TRANSCRIPTS`, if at least half of the names are of one."""

    def family(name: str) -> str | None:
        if found := next((family for family, pattern in _PATTERNS.items() if pattern.match(name)), None):
            return found
        symbol, entrez = _split_name(name)
        if symbol.isdecimal():
            return GENES if numbers_are_genes else None
        is_gene = (
            symbol.upper().startswith("ENSG")
            or genes.resolve(symbol, entrez)
            or genes.genes_behind_date(symbol)
        )
        return GENES if is_gene else None

    families = Counter(family(name) for name in names if not re.search(NOT_A_FEATURE, name))
    best = max(filter(None, families), key=families.__getitem__, default=None)
    return best if best and 2 * families[best] >= families.total() else None


def _split_name(name: str) -> tuple[str, str | None]:
    """The name and Entrez id in `TP53|7157` and `TP53 (7157)`; the id in `ENSG..._TP53` and `7157.0`."""
    if match := _NAME_AND_ENTREZ.fullmatch(name):
        return match[1], match[2] or match[3]
    match = _ID_AND_MORE.fullmatch(name)
    return (match[1] or match[2] if match else name), None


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
        names = _symbols(ids.set_column(0, "name", names), is_skipped.to_pylist(), genes, transcripts, axes)
    if kind in _PATTERNS:
        is_odd = pc.invert(pc.match_substring_regex(names, _PATTERNS[kind].pattern))
        axes.named[f"Kept as written, though unlike the usual names for {kind}"] = names.filter(
            is_odd
        ).to_pylist()
    axes.skipped = names.null_count
    by_kind = {kind: names}
    if kind in (Kind.MRNA, Kind.LNCRNA):
        is_long = pc.is_in(names, pa.array(genes.lncrnas))
        is_long = pc.or_(is_long, pc.and_not(pa.scalar(kind == Kind.LNCRNA), pc.is_in(names, genes.symbols)))
        by_kind = {Kind.MRNA: pc.if_else(is_long, None, names), Kind.LNCRNA: pc.if_else(is_long, names, None)}
    axes.by_kind = {own: axis for own, column in by_kind.items() if (axis := axis_of(column, spool))}
    return axes


def _symbols(
    ids: pa.Table, is_skipped: list[bool], genes: Genes, transcripts: Mapping[str, str], axes: Axes
) -> pa.Array:
    """Where two names resolve to one gene, the surer keeps it: their values are not mixed."""
    written: list[str | None] = []
    resolved: list[str | None] = []
    for row, skip in zip(ids.to_pylist(), is_skipped, strict=True):
        name, entrez = _split_name(row["name"] or "")
        if transcripts or "|ENSG" in name:
            name = _gene_of_transcript(name, transcripts)
        entrez = entrez or (row.get("entrez") or "").removesuffix(".0")
        symbol = None if skip else genes.resolve(name, entrez) or genes.resolve(row.get("symbol"))
        resolved.append(symbol)
        kept = re.sub(r"^(ENSG\d+)\.\d+$", r"\1", name) if name.strip("?") else entrez
        written.append(None if skip else kept or None)

    owner: dict[str, str | None] = {}
    for own, symbol in zip(written, resolved, strict=True):
        if symbol and (symbol not in owner or (own or "").upper() == symbol.upper()):
            owner[symbol] = own
    pairs = list(zip(written, resolved, strict=True))
    symbols = [symbol if symbol and owner[symbol] == own else None for own, symbol in pairs]
    taken = [own or "" for (own, symbol), kept in zip(pairs, symbols, strict=True) if symbol and not kept]
    shown = [None if symbol and not kept else own for (own, symbol), kept in zip(pairs, symbols, strict=True)]
    axes.named = gene_notes(pa.array(shown, pa.string()), pa.array(symbols, pa.string()))
    axes.named["Genes kept as written, since another row has their current symbol"] = taken
    return pa.array([symbol or own for symbol, own in zip(symbols, written, strict=True)], pa.string())


def _gene_of_transcript(name: str, transcripts: Mapping[str, str]) -> str:
    """GENCODE's transcript names carry their gene. A transcript without one is left out."""
    if "|ENSG" in name:
        return name.split("|")[1]
    return transcripts.get(name) or transcripts.get(name.partition(".")[0], "")


def gene_notes(written: pa.Array, symbols: pa.Array) -> dict[str, list[str]]:
    """`symbols` is null where a name did not resolve."""
    is_renamed = pc.not_equal(pc.ascii_upper(written), pc.ascii_upper(symbols))
    is_renamed = pc.and_not(is_renamed, pc.match_substring_regex(written, r"^(ENSG|\d+$)"))
    pairs = pc.binary_join_element_wise(written.filter(is_renamed), symbols.filter(is_renamed), " to ")
    return {
        "Genes renamed": pairs.to_pylist(),
        "Genes kept as written, since no one gene fits": written.filter(symbols.is_null())
        .drop_null()
        .to_pylist(),
    }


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
