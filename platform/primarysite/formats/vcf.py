"""Somatic VCFs: the tumour's PASS calls, in the MAF convention."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile

import numpy as np
import pyarrow as pa

from primarysite.formats.calls import add_calls
from primarysite.formats.cells import Cells
from primarysite.formats.contents import Contents, Part
from primarysite.formats.delimited import ragged_cause
from primarysite.formats.header import is_blank
from primarysite.formats.vcf_header import VcfHeader, read_header
from primarysite.genome.variants import CODING, severity
from primarysite.measurements import Kind

_TITLES = {
    "sample": "the sample",
    "chrom": "CHROM",
    "start": "POS",
    "ref": "REF",
    "alt": "ALT",
    "vaf": "the allele fraction",
    "depth": "DP",
    "ref_count": "AD",
    "alt_count": "AD",
    "consequence": "the consequence",
    "gene": "the gene",
    "protein_change": "the protein change",
}
_CALLS_AT_A_TIME = 50_000
_NOT_SOMATIC = re.compile(r"(?:^|;)(SS=[013]|STATUS=(Germline|StrongLOH|LikelyLOH))(?:;|$)")
_SYMBOLIC = re.compile(r"[<\[\]*.]")

Record = tuple[int | str | None, ...]
"""A line's number, then a value for each of `_TITLES`."""


def recognise(contents: Contents) -> bool:
    comments = [text.lstrip('"').upper() for _, text in contents.head.comments]
    return any(
        text.startswith(("##FILEFORMAT=VCF", "#CHROM\tPOS\tID\t")) for text in comments[:1] + comments[-1:]
    )


def read(contents: Contents) -> None:
    lines = contents.file.lines()
    header = read_header(contents, lines)
    records = _records(contents, header, lines)
    while chunk := list(islice(records, _CALLS_AT_A_TIME)):
        numbers, *values = zip(*chunk, strict=True)
        columns = {name: pa.array(own, pa.string()) for name, own in zip(_TITLES, values, strict=True)}
        if "" in header.tumours:
            del columns["sample"]
        add_calls(Cells(contents, columns, _TITLES, np.array(numbers)), header.build)
        contents.check_patience()
    contents.add_spooled_rows(Kind.MUTATIONS)
    found = {part.written_id or "" for part in contents.parts}
    for name in header.tumours.keys() - found:
        contents.parts.append(Part(name or None, Kind.MUTATIONS, 0, contents.build(header.build)))
    if not header.annotation:
        contents.name("Genes are unknown, as it has no annotation. For them, first run", ["VEP or SnpEff"])


def _records(contents: Contents, header: VcfHeader, lines: Iterator[tuple[int, str]]) -> Iterator[Record]:
    skipped: Counter[str] = Counter()
    for line, text in lines:
        fields = text.rstrip("\t ").split("\t")
        if len(fields) != header.width:
            if not is_blank(text) and not text.startswith("#"):
                contents.problem(line, ragged_cause(len(fields), header.width))
                contents.check_patience()
            continue
        if '"' in text:  # A spreadsheet quotes the cells that hold commas.
            fields = [field.strip('"') for field in fields]
        if fields[6].upper() not in ("PASS", ".", ""):
            skipped["calls that failed their caller's filters"] += 1
        elif _NOT_SOMATIC.search(fields[7]):
            skipped["calls marked germline, LOH or wild type"] += 1
        else:
            yield from _calls(header, line, fields, skipped)
    for what, number in skipped.items():
        contents.tally(f"Skipped {what}", number)


def _calls(header: VcfHeader, line: int, fields: list[str], skipped: Counter[str]) -> Iterator[Record]:
    chrom, position, _, ref, alts = (field.strip() for field in fields[:5])
    alleles = alts.upper().split(",")
    is_shared_line = len(alleles) > 1 or len(header.tumours) > 1
    for number, alt in enumerate(alleles, 1):
        if _SYMBOLIC.search(alt) or alt == ref.upper():
            skipped["structural variants and reference blocks"] += 1
            continue
        start, maf_ref, maf_alt = _trimmed(position, ref.upper(), alt)
        annotation = _annotation(header, fields[7], ref.upper(), alleles, number)
        for name, column in header.tumours.items():
            values = (
                dict(zip(fields[8].split(":"), fields[column].split(":"), strict=False)) if column else {}
            )
            reads = _reads(values, ref.upper(), alt, number, len(alleles))
            # Merging gives a tumour only dots on the lines that came from the others' files.
            is_absent = len(header.tumours) > 1 and not "".join(values.values()).strip(".,/|")
            if values.get("SS") in ("0", "1", "3"):
                skipped["calls marked germline, LOH or wild type"] += 1
            elif is_absent or _lacks_allele(values.get("GT", "."), number, reads[3], is_shared_line):
                skipped["alleles that the tumour lacks"] += 1
            else:
                yield line, name, chrom or None, start, maf_ref, maf_alt, *reads, *annotation


def _lacks_allele(genotype: str, number: int, alt_reads: str | None, is_shared_line: bool) -> bool:
    """Some callers leave a true call's genotype at 0/0, and Mutect2 gives every tumour every allele."""
    called = re.split("[/|]", genotype)
    if str(number) in called:
        return is_shared_line and alt_reads == "0"
    if is_shared_line:
        return genotype.strip("./|") != "" or alt_reads == "0" or (alt_reads is None and genotype != ".")
    return set(called) == {"0"} and alt_reads == "0"


def _trimmed(position: str, ref: str, alt: str) -> tuple[str, str, str]:
    """Without the bases that VCF adds. An insertion is placed on the base before it."""
    if not position.isdecimal() or len(ref) == len(alt) == 1:
        return position, ref, alt
    while min(len(ref), len(alt)) > 1 and ref[-1] == alt[-1]:
        ref, alt = ref[:-1], alt[:-1]
    shared = sum(1 for _ in takewhile(lambda bases: bases[0] == bases[1], zip(ref, alt, strict=False)))
    ref, alt = ref[shared:], alt[shared:]
    return str(max(1, int(position[:12]) + shared - (not ref))), ref or "-", alt or "-"


def _reads(values: dict[str, str], ref: str, alt: str, number: int, alleles: int) -> tuple[str | None, ...]:
    """The allele fraction, the depth, and the reads of the reference and of the allele."""

    def nth(name: str, position: int = 0) -> str | None:
        cells = values.get(name, "").split(",")
        return cells[position] if position < len(cells) and cells[position] not in ("", ".") else None

    fraction = nth("AF", number - 1) or nth("VAF", number - 1) or nth("FA", number - 1) or nth("FREQ")
    counts = (nth("AD"), nth("AD", number))
    if "TIR" in values:  # Strelka's indels, then its SNVs.
        counts = (nth("TAR"), nth("TIR"))
    elif f"{alt}U" in values:
        counts = (nth(f"{ref}U"), nth(f"{alt}U"))
    elif "RD" in values and values.get("AD", "").count(",") < alleles:  # VarScan.
        counts = (nth("RD"), nth("AD", number - 1))
    if fraction is None and all(count and count.isdecimal() for count in counts):
        # Not over DP, which callers count by other rules.
        reference, variant = (int((count or "")[:12]) for count in counts)
        others = [nth("AD", other) or "" for other in range(1, alleles + 1) if other != number]
        total = reference + variant + sum(int(count[:12]) for count in others if count.isdecimal())
        fraction = repr(variant / total) if total else None
    return fraction, nth("DP"), *counts


def _annotation(
    header: VcfHeader, info: str, ref: str, alleles: list[str], number: int
) -> tuple[str | None, ...]:
    """Consequence, gene and protein change: the canonical transcript's if it codes, else the worst."""
    match = re.search(rf"(?:^|;){header.annotation}=([^;]*)", info) if header.annotation else None
    if not match:
        return None, None, None
    entries = [
        dict(zip(header.annotation_fields, own.split("|"), strict=False)) for own in match[1].split(",")
    ]
    if len(alleles) > 1:
        alt = alleles[number - 1]
        # VEP drops the first base if all the alleles share it.
        is_anchored = header.annotation == "CSQ" and all(own[:1] == ref[:1] for own in alleles)
        spelling = alt[1:] or "-" if is_anchored else alt
        entries = [
            own for own in entries if own.get("allele") == spelling or own.get("allele_num") == str(number)
        ]

    def rank(entry: dict[str, str]) -> tuple[bool, int, bool]:
        worst = severity(entry.get("consequence", ""))
        is_main = entry.get("canonical") == "YES" or bool(entry.get("mane_select"))
        return not (is_main and worst < len(CODING)), worst, not is_main

    best = min(entries, key=rank, default={})
    change = best.get("hgvsp")
    if not change and best.get("amino_acids") and best.get("protein_position"):
        before, _, after = best["amino_acids"].partition("/")
        change = f"p.{before}{best['protein_position'].partition('/')[0]}{after or '='}"
    return best.get("consequence") or None, best.get("symbol") or best.get("gene") or None, change or None
