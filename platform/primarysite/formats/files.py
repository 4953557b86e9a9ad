"""One input file: its name, its bytes, and its first lines."""

import bz2
import hashlib
import io
import lzma
import posixpath
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from isal import igzip, isal_zlib

from primarysite.errors import DamagedError, InputError

LONGEST_LINE = 64 * 2**20
# Tables shrink at most some 200-fold, GISTIC calls included.
MOST_EXPANSION = 1000
FREE_EXPANSION = 256 * 2**20

DAMAGE: tuple[type[Exception], ...] = (
    EOFError,
    OSError,
    lzma.LZMAError,
    zlib.error,
    cast("type[Exception]", isal_zlib.error),
)

_HEAD_BYTES = 2**16
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": igzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_COMPRESSION_SUFFIX = re.compile(r"\.(gz|bgz|bz2|xz)$", re.IGNORECASE)
_NAME_ENDING = re.compile(
    r"[._](txt|tsv|csv|tab|maf|seg|vcf|cns|call|sf|quant|results|genes|counts?|htseq|tpm|fpkm|betas?|out"
    r"|readspergene|hg19|hg38|grch3[78]|snvs?|indels?|sbs|id|somatic|filtered|pass|vep|ann|snpeff"
    r"|bed|isoforms|parquet|rna_seq|augmented_star_gene|mirbase21|mirnas|quantification|methylation_array|sesame|level3betas)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class InputFile:
    path: Path
    name: str
    """As the user knows it; `path` may be a temporary copy."""
    is_named: bool = True
    """Given by name, not found in a folder or an archive: then it must be readable."""
    may_be_archive: bool = True
    """False where it is known not to be, so that it need not be opened."""

    @cached_property
    def folder(self) -> str:
        return str(PurePosixPath(self.name).parent)

    @cached_property
    def plain_name(self) -> str:
        return plain_name(self.name)

    @property
    def suffix(self) -> str:
        return posixpath.splitext(self.plain_name)[1].lower()

    @property
    def stem(self) -> str:
        """The name without the endings that tools add: `T1` for `T1.hg38.call.cns`."""
        stem = self.plain_name
        while (shorter := _NAME_ENDING.sub("", stem)) and shorter != stem:
            stem = shorter
        return stem

    @cached_property
    def is_parquet(self) -> bool:
        with self.raw() as stream:
            return stream.read(4) == b"PAR1"

    @property
    def _largest_content(self) -> int:
        return max(FREE_EXPANSION, MOST_EXPANSION * self.path.stat().st_size)

    def says(self, words: str) -> bool:
        """Whether its name has one of the `|`-separated words."""
        return bool(re.search(rf"(?<![a-z])({words})(?![a-z])", self.plain_name.lower()))

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(self.name, cause, line)

    def raw(self) -> io.BufferedReader:
        try:
            return self.path.open("rb")
        except OSError as error:
            raise self.error(f"cannot be opened ({error.strerror}).") from None

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        """The decompressed bytes."""
        with self.raw() as raw:
            magic = raw.peek(6)
            decompress = next((use for mark, use in _DECOMPRESSORS.items() if magic.startswith(mark)), None)
            yield decompress(raw) if decompress else raw

    def blocks(self, size: int) -> Iterator[tuple[int, bytes]]:
        """Runs of whole lines, each with the number of its first line."""
        line, room = 1, self._largest_content
        if self.is_parquet:
            from primarysite.formats.parquet import text_blocks

            yield from text_blocks(self)
            return
        with self.opened() as stream:
            while block := self._read_lines(stream, size, line):
                if (room := room - len(block)) < 0:
                    raise self.error(f"expands more than {MOST_EXPANSION:,}-fold, which no real table does.")
                yield line, block
                line += _count_lines(block)

    def _read_lines(self, stream: IO[bytes], size: int, line: int) -> bytes:
        pieces: list[bytes] = []
        try:
            # In pieces, to say how far a broken download reaches.
            while size > 0 and (piece := stream.read1(size)):  # type: ignore[attr-defined]
                pieces.append(piece)
                size -= len(piece)
            pieces.append(stream.readline(LONGEST_LINE))
        except DAMAGE as error:
            raise self.damaged(error, line + sum(piece.count(b"\n") for piece in pieces)) from None
        if len(pieces[-1]) == LONGEST_LINE:
            raise self.error(f"has a line of more than {LONGEST_LINE // 2**20} MB.", line)
        block = b"".join(pieces)
        if b"\r" not in block:
            return block
        # A lone carriage return ends a line on old Macs, but is a stray in GEO's metadata.
        block = block.replace(b"\r\n", b"\n")
        return block.replace(b"\r", b" " if b"\n" in block[:-1] else b"\n")

    def damaged(self, error: Exception, line: int | None = None) -> InputError:
        fault = "is truncated" if isinstance(error, EOFError) else f"is damaged ({error})"
        return DamagedError(self.name, f"the file {fault}. Copy or download it again.", line)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines, for files that are small or whose start is all that is needed."""
        for first, block in self.blocks(_HEAD_BYTES):
            try:
                text = block.decode("utf-8-sig")
            except UnicodeDecodeError as error:
                raise self.not_utf8(first + block.count(b"\n", 0, error.start)) from None
            if "\0" in text:
                raise self.not_utf8(first + text.count("\n", 0, text.index("\0")))
            for number, line in enumerate(io.StringIO(text), first):
                yield number, line.removesuffix("\n")

    def checksum(self) -> str:
        """Of the decompressed content, since the same table is often compressed anew."""
        digest, room = hashlib.sha256(), self._largest_content
        with self.opened() as stream:
            try:
                while room > 0 and (piece := stream.read(2**20)):
                    digest.update(piece)
                    room -= len(piece)
            except DAMAGE as error:
                raise self.damaged(error) from None
        return digest.hexdigest()[:32]

    def ends_a_line(self) -> bool:
        return all(block.endswith(b"\n") for _, block in self.blocks(_HEAD_BYTES))

    def not_utf8(self, line: int) -> InputError:
        return self.error("is not UTF-8 text. Save it with the encoding UTF-8.", line)

    @cached_property
    def magic(self) -> bytes:
        """The first bytes, decompressed."""
        with self.opened() as stream:
            try:
                return stream.read(512)
            except DAMAGE as error:
                raise self.damaged(error, 1) from None


def plain_name(name: str) -> str:
    """Without folders or a compression suffix."""
    return _COMPRESSION_SUFFIX.sub("", name.replace("\\", "/").rstrip("/").rpartition("/")[2])


def md5_of(stream: io.BufferedIOBase) -> str:
    return hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def _count_lines(block: bytes) -> int:
    if len(block) <= 2 * _HEAD_BYTES:
        return block.count(b"\n")
    import numpy as np  # Several times as fast and without the GIL, but not worth its import for a head.

    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
