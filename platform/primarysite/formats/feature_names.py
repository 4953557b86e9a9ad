"""What a table's row names are, and the current spelling of its genes."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from primarysite.formats.platforms import PROBE
from primarysite.genome.genes import Genes
from primarysite.measurements import Kind

GENES, TRANSCRIPTS = "genes", "transcripts"
PATTERNS = {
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
        if found := next((family for family, pattern in PATTERNS.items() if pattern.match(name)), None):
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


def symbols_of(
    ids: pa.Table, is_skipped: list[bool], genes: Genes, transcripts: Mapping[str, str]
) -> tuple[pa.Array, dict[str, list[str]]]:
    """With notes. Where two names resolve to one gene, the surer keeps it: their values are not mixed."""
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
    notes = gene_notes(pa.array(shown, pa.string()), pa.array(symbols, pa.string()))
    notes["Genes kept as written, since another row has their current symbol"] = taken
    return pa.array([symbol or own for symbol, own in zip(symbols, written, strict=True)], pa.string()), notes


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
