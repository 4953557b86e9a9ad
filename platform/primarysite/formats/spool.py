"""Parsed values wait on disk until whole assays can be gathered, so memory does not grow with the input."""

import mmap
import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

IN_MEMORY_BYTES = 512 * 2**20


class Spool:
    """Memory at first, then an unnamed file, which leaves nothing behind if the process is killed."""

    def __init__(self, folder: Path | None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._held: dict[int, memoryview] = {}
        self._size = 0
        self._lock = threading.Lock()

    def append(self, data: memoryview) -> int:
        """`data` must not change afterwards. Returns where it is."""
        rest = data.cast("B")
        with self._lock:
            offset = self._size
            self._size += data.nbytes // 64 * 64 + 64  # Arrow wants its buffers aligned.
        if offset + data.nbytes <= IN_MEMORY_BYTES:
            self._held[offset] = rest.toreadonly()
            return offset
        while rest:
            rest = rest[os.pwrite(self._file.fileno(), rest, offset + data.nbytes - len(rest)) :]
        return offset

    def view(self, offset: int, size: int, skip: int = 0) -> memoryview:
        """Of the file, only the pages that are touched are read, and only while the view lives."""
        if offset in self._held:
            return self._held[offset][skip : skip + size]
        lead = (offset + skip) % mmap.ALLOCATIONGRANULARITY
        start = offset + skip - lead
        return memoryview(mmap.mmap(self._file.fileno(), lead + size, offset=start, access=mmap.ACCESS_READ))[
            lead:
        ]

    def close(self) -> None:
        self._held.clear()
        self._file.close()


@dataclass(frozen=True)
class _SpooledBlock:
    offset: int
    size: int
    schema: pa.Schema
    parts: NDArray[np.int64]
    """Rows are grouped by part, in this order."""
    counts: NDArray[np.int64]


class RowSpool:
    """One file's calls or segments, by sample and build, in whatever order the file has them."""

    def __init__(self, spool: Spool) -> None:
        self.parts: dict[tuple[str, str], tuple[int, int]] = {}
        """The number and size of each (id, build)."""
        self._spool = spool
        self._blocks: list[_SpooledBlock] = []
        self._lock = threading.Lock()

    def add(self, ids: pa.Array, builds: pa.Array, rows: pa.RecordBatch, kept: NDArray[np.bool_]) -> None:
        """A part whose rows were all skipped is kept, with size 0: it was assayed."""
        keys = pc.binary_join_element_wise(ids, builds, "\n").dictionary_encode()
        codes = np.asarray(keys.indices.fill_null(0))
        if not kept.all() or (np.diff(codes) < 0).any():
            wanted = np.flatnonzero(kept)
            rows = rows.take(wanted[np.argsort(codes[wanted], kind="stable")])
        counts = np.bincount(codes[kept], minlength=len(keys.dictionary))
        data = rows.serialize()
        offset = self._spool.append(memoryview(data))
        with self._lock:
            numbers = []
            for name, count in zip(keys.dictionary.to_pylist(), counts.tolist(), strict=True):
                written_id, _, build = name.partition("\n")
                number, size = self.parts.get((written_id, build), (len(self.parts), 0))
                self.parts[written_id, build] = (number, size + count)
                numbers.append(number)
            parts = np.array(numbers, dtype=np.int64)
            self._blocks.append(_SpooledBlock(offset, data.size, rows.schema, parts, counts))

    def gather(self, owners: dict[int, int]) -> Iterator[pa.RecordBatch]:
        """The rows of the given parts, with each part's owner in a column `assay`."""
        owner_of = np.full(len(self.parts), -1, dtype=np.int32)
        owner_of[list(owners)] = list(owners.values())
        for block in self._blocks:
            wanted = np.flatnonzero(owner_of[block.parts] >= 0)
            if not len(wanted):
                continue
            counts = block.counts[wanted]
            starts = (np.cumsum(block.counts) - block.counts)[wanted]
            rows = pa.ipc.read_record_batch(self._spool.view(block.offset, block.size), block.schema)
            if wanted[-1] - wanted[0] < len(wanted):
                rows = rows.slice(starts[0], counts.sum())
            else:
                rows = rows.take(
                    np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
                )
            yield rows.append_column("assay", np.repeat(owner_of[block.parts[wanted]], counts))


class MatrixSpool:
    """One file's matrix, as float32 blocks of samples by rows."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._blocks: list[tuple[int, int]] = []
        self._sample_offsets: list[int] = []
        self._rows = 0

    def set_blocks(self, blocks: list[tuple[int, int]]) -> None:
        """Each block, an offset and a number of rows, holds every sample."""
        self._blocks = [block for block in blocks if block[1]]
        self._rows = sum(rows for _, rows in blocks)

    def set_rows(self, offsets: list[int], rows: int) -> None:
        """Each sample is a block of its own."""
        self._sample_offsets, self._rows = offsets, rows

    def gather(self, numbers: Sequence[int]) -> NDArray[np.float32]:
        """The given samples, with features in the file's order."""
        if self._sample_offsets:
            return np.concatenate([self._read(self._sample_offsets[n], 0, 1, self._rows) for n in numbers])
        first, last = min(numbers), max(numbers)
        wanted = np.array(numbers) - first
        is_run = np.array_equal(wanted, np.arange(len(numbers)))
        values = np.empty((len(numbers), self._rows), np.float32)
        done = 0
        for offset, rows in self._blocks:
            block = self._read(offset, first, last - first + 1, rows)
            values[:, done : done + rows] = block if is_run else block[wanted]
            done += rows
        return values

    def _read(self, offset: int, first: int, samples: int, rows: int) -> NDArray[np.float32]:
        view = self._spool.view(offset, 4 * samples * rows, skip=4 * first * rows)
        return np.frombuffer(view, np.float32).reshape(samples, rows)
