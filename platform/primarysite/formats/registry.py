"""The formats that we read. A file is of the first that recognises its content."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from primarysite.errors import InputError
from primarysite.formats import (
    cbioportal,
    gdc,
    geo,
    icgc,
    long_copy_number,
    maf,
    matrix_plans,
    panels,
    quantifiers,
    seg,
    sheet,
    vcf,
    xena,
)
from primarysite.formats.contents import Contents, NotReadError
from primarysite.formats.files import md5_of
from primarysite.formats.paths import RAW_IDAT


class Format(NamedTuple):
    name: str
    recognise: Callable[[Contents], bool]
    read: Callable[[Contents], None]
    turn: int = 2
    """Metadata is read in turn 0 and sheets in turn 1, since they say how to read the rest."""


FORMATS = (
    Format("Xena metadata", xena.recognise, xena.read, turn=0),
    Format("cBioPortal metadata", cbioportal.recognise, cbioportal.read, turn=0),
    Format("gene panel", panels.recognise, panels.read, turn=1),
    Format("GDC sample sheet", gdc.recognise_sheet, gdc.read_sheet, turn=1),
    Format("GDC manifest", gdc.recognise_manifest, gdc.read_manifest, turn=0),
    Format("GEO series matrix", geo.recognise, geo.read, turn=1),
    Format("VCF", vcf.recognise, vcf.read),
    Format("ICGC mutations", icgc.recognise, icgc.read),
    Format("MAF", maf.recognise, maf.read),
    Format("SEG", seg.recognise, seg.read),
    Format("long copy-number table", long_copy_number.recognise, long_copy_number.read),
    Format("quantifier's table", quantifiers.recognise, quantifiers.read),
    Format("transcript table", quantifiers.recognise_transcripts, quantifiers.read_transcripts, turn=1),
    Format("matrix", matrix_plans.recognise, matrix_plans.read),
    Format("sample sheet", sheet.recognise, sheet.read, turn=1),
)

_DATA_SUFFIXES = {".maf", ".seg", ".vcf", ".cns"}
_TABLE_SUFFIXES = _DATA_SUFFIXES | {".tsv", ".csv", ".txt", ".parquet"}


@contextmanager
def _recording_faults(contents: Contents) -> Iterator[None]:
    """A file that we cannot use is a fault if the user, a sheet or its name says that it holds data."""
    try:
        yield
    except NotReadError as reason:
        expected = contents.file.suffix in _DATA_SUFFIXES
        is_described = contents.hint.kind or contents.hint.samples
        if contents.file.is_named or (
            (is_described or (expected and not contents.format)) and not contents.hint.is_one_aliquot
        ):
            contents.problem(None, f"cannot be read: {reason}.")
        else:
            contents.not_read = str(reason)
    except InputError as error:
        contents.problems.append(error)


def recognise(contents: Contents, formats: Sequence[Format] = FORMATS) -> Format | None:
    """None where no format fits, or the file's start is already at fault."""
    file = contents.file
    with _recording_faults(contents):
        if file.magic.startswith(b"version https://git-lfs"):
            raise file.error("is a Git LFS pointer, not the data. Run `git lfs pull`.", 1)
        if file.magic.startswith(b"IDAT"):
            raise NotReadError(RAW_IDAT)
        if file.magic.startswith(b"\xd0\xcf\x11\xe0"):
            raise NotReadError("it is an old Office file; save it as xlsx or CSV")
        try:
            is_empty = not (contents.head.lines or contents.head.comments)
        except InputError:
            if file.is_named or file.suffix in _TABLE_SUFFIXES:
                raise
            return None
        if is_empty and (file.is_named or file.suffix in _TABLE_SUFFIXES):
            raise file.error("is empty.", 1)
        return next((format for format in formats if format.recognise(contents)), None)
    return None


def read(contents: Contents, format: Format | None, formats: Sequence[Format] = FORMATS) -> None:
    hint = contents.hint
    if hint.not_read and not (hint.unless_unit_given and contents.options.unit):
        contents.not_read, contents.problems = hint.not_read, []
    if contents.problems or contents.not_read:
        return
    with _recording_faults(contents):
        if format is None:
            raise NotReadError(_why_unknown(contents, formats))
        contents.format = format.name
        _verify(contents)
        format.read(contents)
    contents.forget_head()


def _why_unknown(contents: Contents, formats: Sequence[Format]) -> str:
    if formats is not FORMATS:
        return f"it is none of the formats that we read ({', '.join(own.name for own in formats)})"
    return contents.near_miss or "it is none of the formats that we read"


def _verify(contents: Contents) -> None:
    if contents.hint.md5:
        with contents.file.raw() as stream:
            if md5_of(stream) != contents.hint.md5:
                raise contents.file.error(
                    "does not have the MD5 sum that its manifest gives. Download it again."
                )
