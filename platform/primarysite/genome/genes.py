"""The gene reference, and the one rule by which any name for a gene becomes its current symbol."""

import hashlib
import re
import threading
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

_ENSEMBL = re.compile(r"(ENSG\d{11})(?:\.\d+(?:_\d+)?)?")
# MSK-IMPACT reports CDKN2A's two products as if they were genes.
_ISOFORMS = {"CDKN2AP16INK4A": "CDKN2A", "CDKN2AP14ARF": "CDKN2A"}

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_MONTH_SPELLINGS = {"MAR": ("MARCH", "MARC"), "SEP": ("SEPT", "SEP"), "APR": ("APR", "APRIL")}
_DAY, _MONTH = r"(?P<day>\d{1,2})", rf"(?P<month>{'|'.join(_MONTHS)})"
_DATES = [
    re.compile(rf"{_DAY}[-. ]{_MONTH}(?:[-. ]\d{{2,4}})?"),
    re.compile(rf"{_MONTH}[-. ]{_DAY}"),
    re.compile(rf"\d{{4}}-(?P<month>0[1-9]|1[0-2])-{_DAY}(?:[ T]00:00:00)?"),
]


class Genes:
    """Resolves a name by the first of these that fits exactly one gene:

    an Ensembl id; a current symbol; an Entrez id; a previous symbol; an alias; a symbol that a
    spreadsheet made a date. A known chromosome rules out the genes that lie elsewhere.
    """

    def __init__(self, table: pa.Table, version: str) -> None:
        self.table = table
        self.version = version
        symbols = table["symbol"].to_pylist()
        self._current = {symbol.upper(): symbol for symbol in symbols} | _ISOFORMS
        self._chrom = dict(zip(symbols, table["chrom"].to_pylist(), strict=True))

    def resolve(self, name: str | None, entrez: str | None = None, chrom: str | None = None) -> str | None:
        key = (name or "").upper()
        if (symbol := self._current.get(key)) and self._lies_on(symbol, chrom):
            return symbol
        if match := _ENSEMBL.fullmatch(key):
            return self._by_ensembl.get(match[1])
        by_entrez = self._by_entrez.get(key if key.isdecimal() else entrez or "")
        for candidates in (
            [by_entrez] if by_entrez else [],
            self._by_previous.get(key, []),
            self._by_alias.get(key, []),
            self.genes_behind_date(key),
            self._genes_behind_serial(key) if chrom else [],
        ):
            fitting = [candidate for candidate in candidates if self._lies_on(candidate, chrom)]
            if len(fitting) == 1:
                return fitting[0]
            if fitting:
                break
        return symbol

    def resolve_panel(self, names: Sequence[str]) -> list[str | None]:
        """A panel lists each gene once, so an alias of two genes means the one not otherwise listed."""
        symbols = [self.resolve(name) for name in names]
        listed = set(symbols)
        others = [
            [own for own in self._by_alias.get(name.upper(), []) if own not in listed] for name in names
        ]
        return [
            symbol or (own[0] if len(own) == 1 else None) for symbol, own in zip(symbols, others, strict=True)
        ]

    def is_current(self, name: str) -> bool:
        return name.upper() in self._current or bool(_ENSEMBL.fullmatch(name.upper()))

    def coding_positions(self, build: str) -> dict[str, NDArray[Any]]:
        """Arrays `symbol`, `chrom`, `start` and `end` of the protein-coding genes, sorted by symbol."""
        is_placed = (pc.field("biotype") == "protein_coding") & pc.field(f"{build}_start").is_valid()
        genes = self.table.filter(is_placed).select(["symbol", "chrom", f"{build}_start", f"{build}_end"])
        arrays = [column.to_numpy() for column in genes.columns]
        return {"symbol": arrays[0], "chrom": arrays[1].astype(str), "start": arrays[2], "end": arrays[3]}

    def genes_behind_date(self, name: str) -> list[str]:
        """`02-Sep` was SEPT2, but `01-Mar` was MARCH1 or MARC1."""
        match = next(filter(None, (form.fullmatch(name.upper()) for form in _DATES)), None)
        if not match:
            return []
        month = _MONTHS[int(match["month"]) - 1] if match["month"].isdigit() else match["month"]
        return self._genes_typed_as(month, [int(match["day"])])

    def _genes_behind_serial(self, name: str) -> list[str]:
        """A date saved as its number. Only a chromosome tells it from an Entrez id, or 2003-09 from 09-01."""
        if not re.fullmatch(r"[34][0-9]{4}", name):
            return []
        day = date(1899, 12, 30) + timedelta(days=int(name))
        return self._genes_typed_as(_MONTHS[day.month - 1], [day.day, day.year % 100][: 1 + (day.day == 1)])

    def _genes_typed_as(self, month: str, numbers: list[int]) -> list[str]:
        typed = [f"{word}{number}" for word in _MONTH_SPELLINGS.get(month, (month,)) for number in numbers]
        previous, aliases = (
            {symbol for old in typed for symbol in index.get(old, [])}
            for index in (self._by_previous, self._by_alias)
        )
        return sorted(previous or aliases)

    @cached_property
    def symbols(self) -> pa.Array:
        return self.table["symbol"].combine_chunks().cast(pa.string())

    @cached_property
    def lncrnas(self) -> frozenset[str]:
        return frozenset(self.table.filter(pc.field("biotype") == "lncRNA")["symbol"].to_pylist())

    def _lies_on(self, symbol: str, chrom: str | None) -> bool:
        own = self._chrom[symbol]
        # Genes of the pseudoautosomal regions are listed on X alone.
        return chrom is None or own is None or own == chrom or {own, chrom} == {"X", "Y"}

    @cached_property
    def _by_entrez(self) -> dict[str, str]:
        known = self.table.filter(pc.field("entrez_id").is_valid())
        return dict(zip(map(str, known["entrez_id"].to_pylist()), known["symbol"].to_pylist(), strict=True))

    @cached_property
    def _by_ensembl(self) -> dict[str, str]:
        names, symbols = self._pairs("ensembl_ids")
        return dict(zip(reversed(names), reversed(symbols), strict=True))  # The first gene keeps an id.

    @cached_property
    def _by_previous(self) -> dict[str, tuple[str, ...]]:
        return self._index("previous_symbols")

    @cached_property
    def _by_alias(self) -> dict[str, tuple[str, ...]]:
        return self._index("aliases")

    def _index(self, column: str) -> dict[str, tuple[str, ...]]:
        """Not lists, which the garbage collector would go on visiting."""
        index: dict[str, tuple[str, ...]] = {}
        for name, symbol in zip(*self._pairs(column), strict=True):
            if symbol not in (known := index.get(name, ())):
                index[name] = (*known, symbol)
        return index

    def _pairs(self, column: str) -> tuple[list[str], list[str]]:
        """Each name in a column of lists, and its gene."""
        lists = self.table[column].combine_chunks()
        symbols = self.table["symbol"].take(lists.value_parent_indices())
        return pc.utf8_upper(lists.flatten()).to_pylist(), symbols.to_pylist()


_loading = threading.Lock()


def packaged_genes() -> Genes:
    with _loading:
        return _packaged_genes()


@cache
def _packaged_genes() -> Genes:
    data = files(__package__).joinpath("data/genes.parquet").read_bytes()
    return Genes(pq.ParquetFile(pa.BufferReader(data)).read(), hashlib.sha256(data).hexdigest()[:12])
