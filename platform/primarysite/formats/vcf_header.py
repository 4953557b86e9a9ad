"""What a VCF's header says: its build, which column is the tumour, and how it is annotated."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from primarysite.formats.contents import Contents, NotReadError
from primarysite.genome.barcodes import SAMPLE_TYPES, barcode
from primarysite.genome.builds import BUILDS, build_word_in, chromosome_named, chromosomes
from primarysite.wording import some

_FIXED_COLUMNS = 9
_SNPEFF_FIELDS = {"annotation": "consequence", "gene_name": "symbol", "gene_id": "gene", "hgvs.p": "hgvsp"}
_TUMOUR = re.compile(r"tumou?r|[-_.\d]T\d?$", re.IGNORECASE)
_NORMAL = re.compile(r"normal|germline|blood|control|[-_.\d]N\d?$", re.IGNORECASE)


@dataclass(frozen=True)
class VcfHeader:
    width: int
    build: str | None
    tumours: dict[str, int | None]
    """Each one's column. A file without sample columns has one tumour, with an empty name."""
    annotation: str | None
    """The key in INFO."""
    annotation_fields: list[str]


def read_header(contents: Contents, lines: Iterator[tuple[int, str]]) -> VcfHeader:
    """Takes `lines` up to the column titles."""
    meta: list[str] = []
    line = 0
    for line, text in lines:  # noqa: B007
        if text.lstrip('"').upper().startswith("#CHROM"):
            break
        meta.append(text.strip('"\t '))
    else:
        raise contents.file.error("ends without the line #CHROM, so it is truncated.", line)
    titles = [title.strip('" ') for title in text.rstrip("\t ").split("\t")]
    if len(titles) < _FIXED_COLUMNS - 1:
        raise contents.file.error("does not have a VCF's eight columns, separated by tabs.", line)
    joined = "\n".join(meta)
    if "##filtering_status=Warning: unfiltered" in joined:
        raise NotReadError("its calls are unfiltered; run FilterMutectCalls first")
    annotation, fields = _annotation(joined)
    tumours = _tumours(contents, joined, titles[_FIXED_COLUMNS:], line)
    return VcfHeader(len(titles), _build(contents, joined), tumours, annotation, fields)


def _build(contents: Contents, meta: str) -> str | None:
    for name, length in re.findall(r"(?m)^##contig=<ID=([^,>]+),(?:.*?,)?length=(\d{1,12})", meta):
        if (chrom := chromosome_named(name)) and chrom != "MT":
            fitting = [build for build in BUILDS if chromosomes(build)[chrom].length == int(length)]
            if not fitting:
                raise contents.file.error(
                    f"is on neither hg19 nor hg38: its chr{chrom} has {int(length):,} bases."
                )
            return fitting[0]
    return build_word_in(" ".join(re.findall(r"(?m)^##(?:reference|assembly)=(.*)", meta)))


def _annotation(meta: str) -> tuple[str | None, list[str]]:
    match = re.search(r"(?m)^##INFO=<ID=(CSQ|ANN),.*?(?:Format|annotations): *'?([^\"']+)", meta)
    if not match:
        return None, []
    names = [name.strip().lower() for name in match[2].split("|")]
    return match[1], [_SNPEFF_FIELDS.get(name, name) for name in names]


def _tumours(contents: Contents, meta: str, samples: list[str], line: int) -> dict[str, int | None]:
    if not samples:
        return {"": None}

    def coded(name: str) -> str | None:
        return SAMPLE_TYPES.get(code.code or "") if (code := barcode(name)) else None

    def stated(pattern: str) -> list[str]:
        return [name for name in samples if name in re.findall(pattern, meta, re.MULTILINE)]

    normals = stated(r"^##normal_sample=(.*)") or [
        n for n in samples if coded(n) == "normal" or _NORMAL.search(n)
    ]
    others = [name for name in samples if name not in normals]
    chosen = (
        [name for name in samples if name in (contents.options.sample, *contents.hint.samples)]
        or stated(r"^##tumou?r_sample=(.*)")
        or stated(r"^##PEDIGREE=<Derived=([^,>]+)")
        or (samples if len(samples) == 1 else [])
        or (others if normals and len(others) == 1 else [])
        or [name for name in others if coded(name) or _TUMOUR.search(name)]
    )
    if len(samples) > 1 and (wrong := [name for name in chosen if name in stated(r"^##normal_sample=(.*)")]):
        raise contents.file.error(f"says that {wrong[0]} is the normal. Name the tumour with --sample.", line)
    if not chosen:
        cause = f"does not say which of {some(samples)} is the tumour. Name it with --sample."
        raise contents.file.error(cause, line)
    contents.name("Columns not read", [name for name in samples if name not in chosen])
    # The GDC titles the column TUMOR, and gives the barcode above.
    names = dict(re.findall(r"(?m)^##SAMPLE=<ID=([^,>]+),.*?(?:NAME|SampleName)=([^,>]+)", meta))
    return {names.get(name, name): _FIXED_COLUMNS + samples.index(name) for name in chosen}
