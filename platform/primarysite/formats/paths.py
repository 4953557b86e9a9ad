"""From the paths that a user gives to the files beneath them."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from primarysite.errors import InputError
from primarysite.formats.files import InputFile

MOST_FILES = 200_000
RAW_IDAT = "it is raw IDAT; first compute betas with SeSAMe's openSesame() or minfi's getBeta()"
_RAW_SUFFIXES = {".bam", ".bai", ".cram", ".crai", ".sam", ".fastq", ".fq", ".sra", ".svs", ".ndpi", ".cel"}


def files_under(paths: Sequence[Path]) -> list[InputFile]:
    """Each file once, in a fixed order. Hidden files and folders are passed over."""
    found: dict[Path, InputFile] = {}
    for given in paths:
        for file in _files_in(given):
            if file.is_named or file.path not in found:
                found[file.path] = file
            if len(found) > MOST_FILES:
                raise InputError(str(given), f"holds more than {MOST_FILES:,} files. Give it in parts.")
    return sorted(found.values(), key=lambda file: file.name)


def why_never_read(file: InputFile) -> str | None:
    """Reads and slides often lie beside the results, and are too large to upload just to be passed over."""
    if not file.is_named and file.suffix == ".idat":
        return RAW_IDAT
    if not file.is_named and file.suffix in _RAW_SUFFIXES:
        return "it holds raw reads or images"
    return None


def is_hidden(name: str) -> bool:
    """Also the lock files and resource forks that Office and macOS leave."""
    return name.startswith((".", "~$", "__MACOSX"))


def _files_in(given: Path) -> Iterator[InputFile]:
    if not given.is_dir():
        yield _file(given, is_named=True)
        return

    def unreadable(error: OSError) -> None:
        raise InputError(error.filename, f"cannot be opened ({error.strerror}).")

    seen: set[Path] = set()
    for folder, folders, names in os.walk(given, onerror=unreadable, followlinks=True):
        real = Path(folder).resolve()
        if real in seen:  # A link that leads back up.
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        shown = os.fsencode(Path(folder, "_").as_posix()).decode(errors="replace")[:-1]
        for name in (name for name in names if not is_hidden(name)):
            path = real / name
            # Resolving a path costs many times this one call, and only a link needs it.
            if stat.S_ISREG(path.lstat().st_mode):
                yield InputFile(path, shown + os.fsencode(name).decode(errors="replace"), is_named=False)
            else:
                yield _file(Path(folder, name), is_named=False)


def _file(path: Path, is_named: bool) -> InputFile:
    if not path.is_file():
        cause = "is not a regular file. Save it to one first." if path.exists() else "does not exist."
        raise InputError(str(path), cause)
    return InputFile(path.resolve(), os.fsencode(path.as_posix()).decode(errors="replace"), is_named)
