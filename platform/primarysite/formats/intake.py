"""A set of files, read and joined into samples and assays."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from primarysite.errors import InputError, InvalidInputError, PrimarysiteError
from primarysite.formats import registry, sheet, sheet_values
from primarysite.formats.contents import Contents, Part
from primarysite.formats.files import InputFile
from primarysite.formats.gather import gather_rows
from primarysite.formats.hints import pass_on_hints
from primarysite.formats.identity import assays_in
from primarysite.formats.options import ReadOptions
from primarysite.formats.spool import Spool
from primarysite.genome.barcodes import barcode, sample_and_aliquot
from primarysite.genome.facts import Stated
from primarysite.genome.genes import Genes, packaged_genes
from primarysite.measurements import Assay, Progress, no_progress
from primarysite.parallel import ordered_map
from primarysite.wording import count, some


class Intake:
    """A `Source` of the assays in a set of files."""

    def __init__(self, files: list[Contents], options: ReadOptions) -> None:
        self.files = files
        self._parts = _join_parts(files)
        self.assays = sorted(self._parts, key=lambda a: (a.kind, a.sample_id, a.aliquot, a.build or ""))
        self.samples, self.patients = _join_facts(files, self.assays, options)
        self._duplicates: dict[Assay, int] = {}

    def rows(self, assays: Sequence[Assay], columns: Sequence[str] | None = None) -> pa.Table:
        """In an order that does not depend on the files', and each row once."""
        table, duplicates = gather_rows(assays, [self._parts[assay] for assay in assays])
        self._duplicates |= duplicates
        return table.select(["assay", *columns]) if columns else table

    @property
    def problems(self) -> list[InputError]:
        return [
            p for contents in self.files for p in sorted(contents.problems, key=lambda p: p.line or 2**62)
        ]

    def require_valid(self) -> None:
        if self.problems:
            raise InvalidInputError(self.problems)
        if not (self.samples or self.patients):
            reasons = "".join(f"\n{name}: {reason}." for name, reason in list(self.not_read.items())[:20])
            raise PrimarysiteError(f"The input holds no samples that we can read.{reasons}")

    @property
    def not_read(self) -> dict[str, str]:
        return {contents.file.name: contents.not_read for contents in self.files if contents.not_read}

    @property
    def warnings(self) -> list[str]:
        """About the input as a whole. Duplicates are known once the rows have been gathered."""
        found = []
        if total := sum(self._duplicates.values()):
            samples = some(sorted({assay.sample_id for assay in self._duplicates}))
            found.append(f"Merged {count(total, 'row')} that repeated another, in {samples}.")
        return found + list(filter(None, [self.split_tumour_warning]))

    @property
    def split_tumour_warning(self) -> str | None:
        """No two ids have the same kind of data, as when each tool names the tumour its own way."""
        measured = {(assay.sample_id, assay.kind) for assay in self.assays}
        ids = sorted({sample_id for sample_id, _ in measured})
        if len(ids) < 2 or len(measured) > len({kind for _, kind in measured}):
            return None
        return (
            f"{some(ids)} have different kinds of data. If they are one tumour, join them with --sample ID."
        )

    def report(self) -> dict[str, Any]:
        """What was read, and all that was skipped, merged or not read."""
        read: dict[str, dict[str, int]] = {}
        for assay in self.assays:
            totals = read.setdefault(assay.kind, {"assays": 0, "values": 0})
            totals["assays"] += 1
            totals["values"] += assay.size
        return {
            "read": read,
            "files": sum(contents.not_read is None for contents in self.files),
            "notes": {contents.file.name: notes for contents in self.files if (notes := contents.notes)},
            "not_read": self.not_read,
            "warnings": self.warnings,
        }


@contextmanager
def read_files(
    files: Sequence[InputFile],
    options: ReadOptions,
    scratch: Path | None = None,
    progress: Progress = no_progress,
    genes: Genes | None = None,
) -> Iterator[Intake]:
    """Read every file to its end, whatever is wrong with the others. Check `problems` before use."""
    with closing(Spool(scratch)) as spool:
        contents = [Contents(file, options, genes or packaged_genes(), spool) for file in files]
        found = [(one, registry.recognise(one)) for one in contents]
        for one, format in found:
            if format and format.describes_others:
                registry.read(one, format)
        pass_on_hints(contents)
        data = [(one, format) for one, format in found if not (format and format.describes_others)]
        for done, _ in enumerate(ordered_map(lambda pair: registry.read(*pair), data), 1):
            progress("reading", done / len(data))
        yield Intake(contents, options)


def _join_parts(files: list[Contents]) -> dict[Assay, list[tuple[Contents, Part]]]:
    joined: dict[Assay, list[tuple[Contents, Part]]] = defaultdict(list)
    for contents in files:
        if contents.problems or contents.not_read or not (contents.parts or contents.assayed):
            continue
        try:
            for assay, part in assays_in(contents):
                joined[assay].append((contents, part))
        except InputError as error:
            contents.problems.append(error)
    return {
        replace(
            assay,
            size=sum(part.size for _, part in parts),
            source_file=some(dict.fromkeys(contents.file.name for contents, _ in parts)),
        ): parts
        for assay, parts in joined.items()
    }


def _join_facts(
    files: list[Contents], assays: list[Assay], options: ReadOptions
) -> tuple[dict[str, Stated], dict[str, Stated]]:
    samples: dict[str, Stated] = {assay.sample_id: {} for assay in assays}
    patients: dict[str, Stated] = {}
    only = sample_and_aliquot(options.sample)[0] if options.sample else None
    for contents in files:
        for name, stated in contents.samples.items():
            code = barcode(name)
            is_patient = code is not None and code.code is None and name not in samples
            if only in (None, name) or is_patient:
                _merge(contents, name, patients if is_patient else samples, stated)
        for name, stated in contents.patients.items():
            _merge(contents, name, patients, stated)
    if options.sex:
        for stated in samples.values():
            stated.setdefault("sex", sheet_values.sex(options.sex))
    return samples, patients


def _merge(contents: Contents, name: str, known: dict[str, Stated], stated: Stated) -> None:
    if fault := sheet.merge(name, known.setdefault(name, {}), stated):
        contents.problem(None, fault.replace(" before.", " in another file."))
