"""The formats that we read. A file is of the first that recognises its content."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from primarysite.errors import InputError
from primarysite.formats import cbioportal, gdc, maf, seg, sheet, xena
from primarysite.formats.contents import Contents, NotReadError
from primarysite.wording import some


class Format(NamedTuple):
    name: str
    recognise: Callable[[Contents], bool]
    read: Callable[[Contents], None]
    describes_others: bool = False
    """Such files are read first."""


FORMATS = (
    Format("Xena metadata", xena.recognise, xena.read, describes_others=True),
    Format("cBioPortal metadata", cbioportal.recognise, cbioportal.read, describes_others=True),
    Format("GDC sample sheet", gdc.recognise_sheet, gdc.read_sheet, describes_others=True),
    Format("GDC manifest", gdc.recognise_manifest, gdc.read_manifest, describes_others=True),
    Format("MAF", maf.recognise, maf.read),
    Format("SEG", seg.recognise, seg.read),
    Format("sample sheet", sheet.recognise, sheet.read, describes_others=True),
)

_DATA_SUFFIXES = {".maf", ".seg"}
_TABLE_SUFFIXES = _DATA_SUFFIXES | {".tsv", ".csv", ".txt"}


@contextmanager
def _recording_faults(contents: Contents) -> Iterator[None]:
    try:
        yield
    except NotReadError as reason:
        expected = contents.file.suffix in _DATA_SUFFIXES or contents.hint.kind or contents.hint.samples
        if contents.file.is_named or (expected and not contents.hint.is_one_aliquot):
            contents.problem(None, f"cannot be read: {reason}.")
        contents.not_read = str(reason)
    except InputError as error:
        contents.problems.append(error)


def recognise(contents: Contents) -> Format | None:
    """None where no format fits, or the file's start is already at fault."""
    file = contents.file
    with _recording_faults(contents):
        if file.magic.startswith(b"version https://git-lfs"):
            raise file.error("is a Git LFS pointer, not the data. Run `git lfs pull`.", 1)
        try:
            is_empty = not (contents.head.lines or contents.head.comments)
        except InputError:
            if file.is_named or file.suffix in _TABLE_SUFFIXES:
                raise
            return None
        if is_empty and (file.is_named or file.suffix in _TABLE_SUFFIXES):
            raise file.error("is empty.", 1)
        return next((format for format in FORMATS if format.recognise(contents)), None)
    return None


def read(contents: Contents, format: Format | None) -> None:
    if contents.problems or contents.not_read:
        return
    if contents.hint.not_read:
        contents.not_read = contents.hint.not_read
        return
    with _recording_faults(contents):
        if format is None:
            raise NotReadError(f"it is none of the formats that we read ({some(_names(), len(FORMATS))})")
        contents.format = format.name
        _verify(contents)
        format.read(contents)


def _names() -> list[str]:
    return [format.name for format in FORMATS if "metadata" not in format.name and "GDC" not in format.name]


def _verify(contents: Contents) -> None:
    if contents.hint.md5:
        with contents.file.path.open("rb") as stream:
            digest = hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
        if digest != contents.hint.md5:
            raise contents.file.error("does not have the MD5 sum that its manifest gives. Download it again.")
