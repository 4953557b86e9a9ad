"""Genome builds and their chromosomes. Positions are 1-based and closed."""

import csv
import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

BUILDS = ("hg19", "hg38")
CHROMOSOMES = (*(str(number) for number in range(1, 23)), "X", "Y", "MT")
AUTOSOMES = CHROMOSOMES[:22]

_BUILD_NAMES = {
    **dict.fromkeys(["hg19", "grch37", "37", "b37", "hs37d5", "ncbi37", "19"], "hg19"),
    **dict.fromkeys(["hg38", "grch38", "38", "b38", "hs38", "hs38dh"], "hg38"),
}
_CHROMOSOME_NAMES = {name: name for name in CHROMOSOMES} | {"23": "X", "24": "Y", "25": "MT", "M": "MT"}
_BUILD_WORD = re.compile(r"(?<![a-z0-9])(hg\d\d|grch\d\d|hs37d5|hs38dh|b3[78]|assembly(?:19|38))(?![a-z0-9])")
_CONTIG = re.compile(
    r"(un|gl\d|ki\d|kn\d|kq\d|kz\d|jh\d|n[ctw]_\d|hs37d5|hla-|ebv|hschr|hg\d+_|cmv|hbv|hcv|hiv|hpv|htlv|kshv|mcv|sv40)"
    r"|.*_(random|alt|fix|decoy|hap\d|patch)"
)


class Chromosome(NamedTuple):
    length: int
    p_end: int


@cache
def chromosomes(build: str) -> dict[str, Chromosome]:
    lines = files(__package__).joinpath("data/chromosomes.tsv").read_text().splitlines()
    return {
        row["chrom"]: Chromosome(int(row["length"]), int(row["p_end"]))
        for row in csv.DictReader(lines, delimiter="\t")
        if row["build"] == build
    }


def build_named(name: str) -> str | None:
    """`GRCh37`, `37` and `GRCh38.p13` are builds that we know; `hg18` is not."""
    return _BUILD_NAMES.get(name.strip().lower().split(".")[0].removeprefix("assembly"))


def build_word_in(text: str) -> str | None:
    """The last word in a file name or comment that names a build, known or not."""
    words = _BUILD_WORD.findall(text.lower())
    return words[-1] if words else None


def chromosome_named(name: str) -> str | None:
    bare = name.strip().upper().removeprefix("CHR").removesuffix(".0").lstrip("0")
    return _CHROMOSOME_NAMES.get(bare)


def is_other_contig(name: str) -> bool:
    """Unplaced, alternative, decoy and viral sequences, which belong to no arm."""
    return bool(_CONTIG.match(name.strip().lower().removeprefix("chr")))
