"""Archives and workbooks, unpacked to plain files.

A member is written under a number of ours, never under its own name, so none can land outside the folder.
"""

import csv
import re
import shutil
import tarfile
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path, PurePosixPath
from typing import IO, Any

from primarysite.errors import InputError
from primarysite.formats.files import DAMAGE, FREE_EXPANSION, MOST_EXPANSION, InputFile
from primarysite.formats.paths import MOST_FILES, is_hidden, why_never_read

DEEPEST = 2
_MOST_CELLS = 50_000_000
_DAMAGE: tuple[type[Exception], ...] = (
    *DAMAGE,
    tarfile.TarError,
    zipfile.BadZipFile,
    IndexError,
    UnicodeError,
    NotImplementedError,
    RuntimeError,
)
_PIECE = 2**20


class Unpacker:
    def __init__(self, folder: Path) -> None:
        self.problems: list[InputError] = []
        self.not_read: dict[str, str] = {}
        self._folder = folder
        self._numbers = count()
        self._allowance = 0

    def unpacked(self, files: Sequence[InputFile]) -> list[InputFile]:
        found = []
        for file in files:
            if not file.may_be_archive:
                found.append(file)
                continue
            # Members that are themselves compressed expand further, so an archive gets less room.
            self._allowance = max(FREE_EXPANSION, MOST_EXPANSION // 5 * file.path.stat().st_size)
            try:
                found += list(self._within(file, 0))
            except InputError as error:
                self.problems.append(error)
        return sorted(found, key=lambda file: file.name)

    def _within(self, file: InputFile, depth: int) -> Iterator[InputFile]:
        is_zip, is_tar = file.magic.startswith(b"PK\x03\x04"), file.magic[257:262] == b"ustar"
        if not (is_zip or is_tar):
            yield file
            return
        if depth > DEEPEST:
            raise file.error(f"lies more than {DEEPEST} archives deep. Unpack it first.")
        try:
            members = list(self._zip(file) if is_zip else self._tar(file))
        except _DAMAGE as error:
            raise file.damaged(error) from None
        for member in members:
            yield from self._within(member, depth + 1)

    def _tar(self, file: InputFile) -> Iterator[InputFile]:
        with file.opened() as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                self._spend(file, member.size + tarfile.BLOCKSIZE)
                if member.isfile():
                    yield from self._member(file, member.name, archive.extractfile(member))
                elif not member.isdir():
                    self.not_read[f"{file.name}/{member.name}"] = "it is a link or a device"
            # tarfile takes an archive that stops between members for a whole one.
            if archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
                raise EOFError
            while rest := stream.read(_PIECE):  # To its checksum.
                self._spend(file, len(rest))

    def _zip(self, file: InputFile) -> Iterator[InputFile]:
        with zipfile.ZipFile(file.path) as archive:
            self._spend(file, sum(member.file_size for member in archive.infolist()))
            if "xl/workbook.xml" in archive.namelist():
                yield from self._workbook(file)
                return
            for member in archive.infolist():
                if not member.is_dir():
                    with archive.open(member) as stream:
                        yield from self._member(file, member.filename, stream)

    def _spend(self, archive: InputFile, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise archive.error(
                f"expands more than {MOST_EXPANSION // 5}-fold. If that is right, unpack it first."
            )

    def _new_path(self, archive: InputFile) -> Path:
        if (number := next(self._numbers)) > MOST_FILES:
            raise archive.error(f"brings the input to more than {MOST_FILES:,} files. Give it in parts.")
        return self._folder / str(number)

    def _member(self, archive: InputFile, name: str, stream: IO[bytes] | None) -> Iterator[InputFile]:
        printable = "".join(letter if letter.isprintable() else "?" for letter in name.replace("\\", "/"))
        parts = [part for part in PurePosixPath(printable).parts if part not in ("/", "..")]
        member = InputFile(self._new_path(archive), "/".join([archive.name, *parts]), is_named=False)
        if stream is None or any(map(is_hidden, parts)):
            return
        if reason := why_never_read(member):
            self.not_read[member.name] = reason
            return
        with member.path.open("wb") as copy:
            shutil.copyfileobj(stream, copy, _PIECE)
        yield member

    def _workbook(self, file: InputFile) -> Iterator[InputFile]:
        """Each visible sheet as a table, whose lines are its rows."""
        import openpyxl

        with warnings.catch_warnings(action="ignore"), file.raw() as stream:
            try:
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
                sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
                written = [(sheet.title, path) for sheet in sheets if (path := self._sheet(file, sheet))]
            except (KeyError, TypeError, ValueError, SyntaxError, AttributeError) as error:
                raise file.damaged(error) from None
        if not written:
            raise file.error("is empty.", 1)
        for title, path in written:
            is_only = len(written) == 1
            yield InputFile(
                path, file.name if is_only else f"{file.name} [{title}]", file.is_named and is_only
            )

    def _sheet(self, file: InputFile, sheet: Any) -> Path | None:
        sheet.reset_dimensions()  # Programs misstate them.
        rows, cells = [], 0
        for row in sheet.iter_rows():
            rows.append([_cell_text(cell) for cell in row])
            if (cells := cells + len(row) + 1) > _MOST_CELLS:
                raise file.error(f"has more than {_MOST_CELLS:,} cells. Save it as text.")
        width = max((len(row) for row in rows if any(row)), default=0)
        if not width:
            return None
        path = self._new_path(file)
        with path.open("w", encoding="utf-8", newline="") as text:
            writer = csv.writer(text, delimiter="\t", lineterminator="\n")
            writer.writerows((row + [""] * width)[:width] if any(row) else [] for row in rows)
        return path


def _cell_text(cell: Any) -> str:
    if cell.value is None:
        return ""
    # The number 7 shown as 007 is the id 007.
    if isinstance(cell.value, int) and re.fullmatch("0+", cell.number_format or ""):
        return str(cell.value).zfill(len(cell.number_format))
    return re.sub(r"[\r\n\t]+", " ", str(cell.value))
