"""The backup format: an uncompressed zip of `manifest.json` and each table as a binary COPY.

Deflating would take many times longer than the disk, and tiles hardly shrink.
"""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from primarysite.errors import InputError
from primarysite.whole_files import write_private

FORMAT = 1
MANIFEST = "manifest.json"
_LARGEST_MANIFEST = 256 * 2**20


class StoredTable(BaseModel):
    columns: dict[str, str]
    """Their types, in the order of the file."""
    rows: int = 0


class Erasures(BaseModel):
    model_config = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex")

    erased: list[bytes]


class Manifest(Erasures):
    format: int = FORMAT
    schema_version: str
    release: str
    installation: str
    gene_reference: str | None
    created_at: datetime
    tables: dict[str, StoredTable]
    sequences: dict[str, int]


class _Format(BaseModel):
    format: int


def member_of(table: str) -> str:
    return f"tables/{table}.pgcopy"


@contextmanager
def opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """A member's checksum is checked as its end is read."""
    if not path.is_file():
        raise InputError(str(path), "is not a file. `primarysite backup FILE` writes a backup.")
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive, _manifest(archive, path)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise damaged(path, error) from None


def _manifest(archive: zipfile.ZipFile, path: Path) -> Manifest:
    try:
        with archive.open(MANIFEST) as member:
            text = member.read(_LARGEST_MANIFEST)
        if (found := _Format.model_validate_json(text).format) > FORMAT:
            raise InputError(
                str(path), f"has backup format {found}, from a later release. Upgrade primarysite."
            )
        manifest = Manifest.model_validate_json(text)
        for table in manifest.tables:
            archive.getinfo(member_of(table))
    except (KeyError, ValidationError) as error:
        raise damaged(path, error) from None
    return manifest


def damaged(path: Path, error: object) -> InputError:
    cause = str(error).partition("\n")[0]
    return InputError(str(path), f"is not a backup, or is damaged ({cause}). Nothing was changed.")


def erasures_beside(backup: Path) -> Path:
    """Lists who was erased after the backup was made."""
    return backup.with_name(f"{backup.name}.erased")


def write_erasures(path: Path, digests: Iterable[bytes]) -> None:
    known = read_erasures(path) if path.exists() else set()
    write_private(path, Erasures(erased=sorted(known.union(digests))).model_dump_json())


def read_erasures(path: Path) -> set[bytes]:
    """From such a list, or from a backup."""
    if zipfile.is_zipfile(path):
        with opened(path) as (_, manifest):
            return set(manifest.erased)
    try:
        with path.open("rb") as stream:
            return set(Erasures.model_validate_json(stream.read(_LARGEST_MANIFEST)).erased)
    except ValidationError:
        raise InputError(str(path), "is neither a list of erasures nor a backup.") from None
