"""Units of matrix values. Logarithms and M-values are converted on reading, so stored units are linear."""

import re
from dataclasses import dataclass
from itertools import pairwise

from primarysite.measurements import Kind

ABUNDANCES = ("counts", "tpm", "fpkm", "fpkm_uq", "cpm", "rsem", "normalized")
EXPRESSION = (Kind.MRNA, Kind.LNCRNA, Kind.MIRNA)
UNITS: dict[Kind, tuple[str, ...]] = {
    **dict.fromkeys(EXPRESSION, (*ABUNDANCES, "zscore", "log2_ratio")),
    Kind.GENE_COPY_NUMBER: ("gistic", "absolute", "log2_ratio", "copy_change"),
    Kind.METHYLATION: ("beta", "m_value"),
    Kind.SBS96: ("counts",),
}

_SPELLINGS = {
    "counts": "count counts rawcount rawcounts readcount readcounts expectedcount expectedcounts reads",
    "tpm": "tpm",
    "fpkm": "fpkm rpkm",
    "fpkm_uq": "fpkmuq",
    "cpm": "cpm rpm permillion",
    "rsem": "rsem",
    "normalized": "normalized normalised normcount normcounts normvalue normalizedcount normalizedcounts "
    "normalisedcounts x value",
    "zscore": "zscore zscores",
    "log2_ratio": "log2ratio logratio log2cna log2tumornormal",
    "gistic": "gistic thresholded discrete",
    "absolute": "absolute copies",
    "copy_change": "copychange",
    "beta": "beta betas betavalue betavalues",
    "m_value": "m mval mvals mvalue mvalues",
}
_NAMED = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
# Too short or too common to mean a unit in a file's name.
_NOT_IN_FILE_NAMES = {"x", "m", "value", "reads", "copies", "discrete"}
# A name such as x.rsem.tpm.zscores tells how its values were made. The last step comes first here.
_PRECEDENCE = ("zscore", "m_value", "gistic", "log2_ratio", "fpkm_uq", "tpm", "fpkm", "cpm", "normalized")
_LOG = re.compile(r"log2\((?P<unit>[^+()]+)(?:\+(?P<offset>\d*\.?\d+))?\)")
_LOG_WORD = re.compile(r"log(2|10|1p)?(tpm|cpm|fpkm|rpkm|counts?|norm)?|rlog|vst|voom")


@dataclass(frozen=True)
class Unit:
    name: str
    log_offset: float | None = None
    """The values are log2(x + this); None if they are not logarithms."""

    def __str__(self) -> str:
        if self.log_offset is None:
            return self.name
        return f"log2({self.name}+{self.log_offset:g})" if self.log_offset else f"log2({self.name})"

    @property
    def stored(self) -> str:
        return "beta" if self.name == "m_value" else self.name


def _bare(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def unit_named(text: str) -> Unit | None:
    """`TPM`, `M-values`, `log2(norm_count+1)`."""
    text = text.lower().replace(" ", "")
    if name := _NAMED.get(_bare(text)):
        return Unit(name)
    match = _LOG.fullmatch(text)
    name = _NAMED.get(_bare(match["unit"])) if match else None
    return Unit(name, float(match["offset"] or 0)) if match and name in ABUNDANCES and name else None


def unit_in_file_name(name: str) -> Unit | None:
    """None also where the name speaks of a logarithm without giving its offset."""
    if (formula := _LOG.search(name.lower())) and (unit := unit_named(formula[0])):
        return unit
    words = re.findall(r"[a-z0-9]+", name.lower())
    pairs = [first + second for first, second in pairwise(words)]
    found = {_NAMED[word] for word in words + pairs if word in _NAMED and word not in _NOT_IN_FILE_NAMES}
    if found.isdisjoint({"log2_ratio", "zscore"}) and any(map(_LOG_WORD.fullmatch, words)):
        return None
    ranked = [unit for unit in (*_PRECEDENCE, *_SPELLINGS) if unit in found]
    return Unit(ranked[0]) if ranked else None
