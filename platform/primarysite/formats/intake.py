"""A set of files, read and joined into samples and assays."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from primarysite.errors import InputError, InvalidInputError, PrimarysiteError
from primarysite.formats import registry
from primarysite.formats.archives import Unpacker
from primarysite.formats.axis import Axis, RecentAxes
from primarysite.formats.contents import Contents
from primarysite.formats.files import InputFile
from primarysite.formats.gather import gather_rows
from primarysite.formats.gather_matrix import common_axis, gather_matrix
from primarysite.formats.hints import pass_on_hints, pass_on_references
from primarysite.formats.joining import join_facts, join_panels, join_parts
from primarysite.formats.options import ReadOptions
from primarysite.formats.spool import Spool
from primarysite.genome.genes import packaged_genes
from primarysite.genome.panels import Panels, packaged_panels
from primarysite.measurements import (
    ROW_KINDS,
    VALUES_PER_BATCH,
    Assay,
    Kind,
    Progress,
    chosen_assays,
    in_batches,
    no_progress,
)
from primarysite.parallel import ordered_map
from primarysite.wording import count, some

Recognised = list[tuple[Contents, registry.Format | None]]


class Intake:
    """A `Source` of the assays in a set of files."""

    def __init__(
        self, files: list[Contents], options: ReadOptions, unpacker: Unpacker, known: Panels
    ) -> None:
        self.files = files
        self._unpacker = unpacker
        self.panels, renamed = join_panels(files, options, known)
        self._parts = join_parts(files, renamed)
        self.assays = list(self._parts)
        self.samples, self.patients = join_facts(files, self.assays, options, renamed)
        self._axes = {
            assay: common_axis(own) for assay, own in self._parts.items() if assay.kind not in ROW_KINDS
        }
        self._duplicates: dict[Assay, int] = {}

    def batches(self) -> Iterator[list[Assay]]:
        """Runs of assays that have one kind, and for matrices the same features."""
        alike: dict[tuple[Kind, bytes], list[Assay]] = defaultdict(list)
        for assay in self.assays:
            alike[assay.kind, self._axes[assay].digest if assay in self._axes else b""].append(assay)
        for _, own in sorted(alike.items(), key=lambda item: list(Kind).index(item[0][0])):
            yield from in_batches(own)

    def rows(self, assays: Sequence[Assay], columns: Sequence[str] | None = None) -> pa.Table:
        """In an order that does not depend on the files', and each row once."""
        table, duplicates = gather_rows(assays, [self._parts[assay] for assay in assays])
        self._duplicates |= duplicates
        return table.select(["assay", *columns]) if columns else table

    def keep_only(self, sample_ids: Collection[str]) -> None:
        self.assays = [assay for assay in self.assays if assay.sample_id in sample_ids]
        self.samples = {name: cells for name, cells in self.samples.items() if name in sample_ids}

    def files_of(self, assay: Assay) -> set[str]:
        return {contents.file.name for contents, _ in self._parts[assay]}

    def axis(self, assay: Assay) -> Axis:
        return self._axes[assay]

    def values(self, batch: Sequence[Assay]) -> NDArray[np.float32]:
        """Of one of `batches`, along its axis."""
        return gather_matrix(batch, [self._parts[assay] for assay in batch], self._axes[batch[0]])

    def features(self, assays: Sequence[Assay]) -> list[str]:
        axes = {self._axes[assay].digest: self._axes[assay] for assay in assays}
        return sorted({name for axis in axes.values() for name in axis.features.to_pylist()})

    def matrix(self, assays: Sequence[Assay], features: Sequence[str]) -> NDArray[np.float32]:
        matrix = np.full((len(assays), len(features)), np.nan, np.float32)
        wanted = pa.array(features, pa.string())
        rows: dict[bytes, list[int]] = defaultdict(list)
        for row, assay in enumerate(assays):
            rows[self._axes[assay].digest].append(row)
        for own in rows.values():
            axis = self._axes[assays[own[0]]]
            columns = np.asarray(pc.index_in(wanted, axis.features).fill_null(-1))
            step = max(1, VALUES_PER_BATCH // axis.size)
            for start in range(0, len(own), step):
                values = self.values([assays[row] for row in own[start : start + step]])
                matrix[own[start : start + step]] = np.where(columns >= 0, values[:, columns], np.nan)
        return matrix

    def check_assays(self) -> None:
        """Find the faults that only show when an assay's files are put together."""
        for batch in self.batches():
            try:
                if batch[0].kind in ROW_KINDS:
                    self.rows(batch)
                elif several := [assay for assay in batch if len(self._parts[assay]) > 1]:
                    self.values(several)
            except InputError as error:
                self._unpacker.problems.append(error)

    @property
    def problems(self) -> list[InputError]:
        own = [p for contents in self.files for p in sorted(contents.problems, key=lambda p: p.line or 2**62)]
        return self._unpacker.problems + own

    def require_valid(self) -> None:
        if self.problems:
            raise InvalidInputError(self.problems)
        if not (self.samples or self.patients):
            reasons = "".join(f"\n{name}: {reason}." for name, reason in list(self.not_read.items())[:20])
            raise PrimarysiteError(f"The input holds no samples that we can read.{reasons}")

    @property
    def not_read(self) -> dict[str, str]:
        own = {contents.file.name: contents.not_read for contents in self.files if contents.not_read}
        return self._unpacker.not_read | own

    @property
    def warnings(self) -> list[str]:
        """About the input as a whole. Duplicates are known once the rows have been gathered."""
        found = []
        if total := sum(self._duplicates.values()):
            samples = some(sorted({assay.sample_id for assay in self._duplicates}))
            found.append(f"Merged {count(total, 'row')} that repeated a call or a segment, in {samples}.")
        chosen = {(assay.sample_id, assay.kind): assay.unit for assay in chosen_assays(self.assays)}
        for kind, used, other in sorted(
            {
                (a.kind, chosen[a.sample_id, a.kind], a.unit)
                for a in self.assays
                if a.unit != chosen[a.sample_id, a.kind]
            }
        ):
            found.append(
                f"Some samples have {kind} in both {used} and {other}. Views and cohorts use {used}."
            )
        return found + self.identity_warnings

    @property
    def identity_warnings(self) -> list[str]:
        measured = {(assay.sample_id, assay.kind) for assay in self.assays}
        ids = sorted({sample_id for sample_id, _ in measured})
        made_up = sorted(name for contents in self.files for name in contents.made_up_ids)
        # No two ids have the same kind of data, as when each tool names the tumour its own way.
        if len(ids) > 1 and len(measured) == len({kind for _, kind in measured}):
            return [f"{some(ids)} differ in their kinds of data. If they are one tumour, pass --sample ID."]
        if made_up:
            return [
                f"Generic ids such as TUMOR join no other file, so they became {some(made_up)}. "
                "To name a tumour, or to join its files, pass --sample ID."
            ]
        return []

    def report(self) -> dict[str, Any]:
        """What was read, and all that was skipped, merged or not read."""
        read: dict[str, dict[str, int]] = {}
        for assay in self.assays:
            totals = read.setdefault(assay.kind, {"assays": 0, "values": 0})
            totals["assays"] += 1
            totals["values"] += assay.size
        return {
            "read": {kind: read[kind] for kind in Kind if kind in read},
            "notes": {contents.file.name: notes for contents in self.files if (notes := contents.notes)},
            "not_read": self.not_read,
            "warnings": self.warnings,
        }


def recognised(contents: Sequence[Contents]) -> Recognised:
    found = []
    for one in contents:
        found.append((one, registry.recognise(one)))
        one.forget_head()
    return found


def read_descriptions(contents: Sequence[Contents], described: Sequence[Contents]) -> Recognised:
    """Read the metadata and sheets among `contents`, and pass on what they say. Returns the data files."""
    turns: dict[int, Recognised] = defaultdict(list)
    for one, format in recognised(contents):
        turns[format.turn if format else 2].append((one, format))
    for turn in (0, 1):
        for one, format in turns[turn]:
            registry.read(one, format)
        pass_on_references([one for one, _ in turns[turn]], described)
    pass_on_hints(described)
    return turns[2]


def read_data(files: Recognised, progress: Progress) -> None:
    for done, _ in enumerate(ordered_map(lambda pair: registry.read(*pair), files), 1):
        progress("reading", done / len(files))


def read_in_turn(contents: list[Contents], progress: Progress) -> None:
    read_data(read_descriptions(contents, contents), progress)


@contextmanager
def read_files(
    files: Sequence[InputFile],
    options: ReadOptions,
    scratch: Path | None = None,
    progress: Progress = no_progress,
    known_panels: Panels | None = None,
    read: Callable[[list[Contents], Progress], None] = read_in_turn,
) -> Iterator[Intake]:
    """Read every file to its end, whatever is wrong with the others. Check `problems` before use."""
    with closing(Spool(scratch)) as spool:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            unpacker, recent = Unpacker(Path(folder)), RecentAxes()
            contents = [
                Contents(file, options, packaged_genes(), spool, recent) for file in unpacker.unpacked(files)
            ]
            read(contents, progress)
            intake = Intake(contents, options, unpacker, known_panels or packaged_panels())
        yield intake
