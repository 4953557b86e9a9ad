"""What a reader found in one file, before the files are joined."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from primarysite.errors import InputError
from primarysite.formats.axis import Axis, RecentAxes
from primarysite.formats.files import InputFile
from primarysite.formats.header import Head
from primarysite.formats.options import ReadOptions
from primarysite.formats.spool import MatrixSpool, RowSpool, Spool
from primarysite.genome.builds import build_named, build_word_in
from primarysite.genome.facts import Stated
from primarysite.genome.genes import Genes
from primarysite.measurements import Kind
from primarysite.wording import some

_LINES_SHOWN = 3
_MOST_PROBLEMS = 100


class NotReadError(Exception):
    """The file is sound, but holds nothing that we store."""


@dataclass
class Hint:
    """What other files say of a file."""

    kind: Kind | None = None
    build: str | None = None
    unit: str | None = None
    platform: str | None = None
    panel: str | None = None
    is_panel_matrix: bool = False
    not_read: str | None = None
    unless_unit_given: bool = False
    md5: str | None = None
    samples: list[str] = field(default_factory=list)
    """Whose file it is, whatever ids it carries."""
    is_one_aliquot: bool = False
    """Then other files of the same sample and kind are replicates, and not parts of one assay."""
    transcripts: dict[str, str] = field(default_factory=dict)
    """The gene of each transcript."""
    aliases: dict[str, str] = field(default_factory=dict)
    """The sample behind a column's title."""
    profiled: list[str] = field(default_factory=list)
    """Samples that were assayed, though the file may have no row for them."""
    facts: dict[str, str] = field(default_factory=dict)
    """Sheet cells for its sample, which count only if the file is there."""


@dataclass(frozen=True)
class Reference:
    """One file's statement about another."""

    file_name: str
    hint: Hint
    line: int | None = None
    is_beside: bool = False
    """Only a file in the same folder is meant."""
    must_exist: bool = False


@dataclass(frozen=True)
class Part:
    """One id's values in one file. An assay is made of one or more."""

    written_id: str | None
    kind: Kind
    size: int
    build: str | None = None
    unit: str | None = None
    platform: str | None = None
    number: int | None = None
    """Its place in the file's spool; None if it has no values."""
    axis: Axis | None = None


@dataclass
class Contents:
    file: InputFile
    options: ReadOptions
    genes: Genes
    spool: Spool
    recent_axes: RecentAxes
    hint: Hint = field(default_factory=Hint)
    format: str | None = None
    not_read: str | None = None
    near_miss: str | None = None
    """Why a format that it resembles does not fit, to be told if no other does."""
    assayed: Kind | None = None
    """Set by readers of calls and segments, whose files may have no rows."""
    parts: list[Part] = field(default_factory=list)
    samples: dict[str, Stated] = field(default_factory=dict)
    patients: dict[str, Stated] = field(default_factory=dict)
    references: list[Reference] = field(default_factory=list)
    study_wide: Hint | None = None
    """What it says of all the data files of its cBioPortal study."""
    input_wide: Hint | None = None
    panels: dict[str, frozenset[str]] = field(default_factory=dict)
    precedence: int = 0
    """Of a sample's betas in several files, a series matrix's come first and those from signals last."""
    made_up_ids: set[str] = field(default_factory=set)
    """Given in place of generic ones, such as TUMOR."""
    problems: list[InputError] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.rows = RowSpool(self.spool)
        self.matrix = MatrixSpool(self.spool)
        self.last_head_line: int | None = None
        self._tallies: Counter[str] = Counter()
        self._named: dict[str, list[Collection[str]]] = defaultdict(list)
        self._lock = threading.Lock()

    @cached_property
    def head(self) -> Head:
        return Head(self.file)

    def forget_head(self) -> None:
        """Between its uses: an input may have very many files."""
        head = vars(self).pop("head", None)
        self.last_head_line = head.lines[-1][0] if head and head.lines else None

    def problem(self, line: int | None, cause: str) -> None:
        if len(self.problems) <= _MOST_PROBLEMS:
            self.problems.append(self.file.error(cause, line))

    def reject(self, lines: Sequence[int] | NDArray[np.int64], cause: Callable[[int], str]) -> None:
        """Report the first few of the lines that share a fault."""
        for nth, line in enumerate(lines[:_LINES_SHOWN]):
            rest = len(lines) - _LINES_SHOWN if nth == _LINES_SHOWN - 1 else 0
            self.problem(int(line), cause(nth) + (f" ({rest:,} more like it.)" if rest else ""))

    def check_patience(self) -> None:
        if len(self.problems) > _MOST_PROBLEMS:
            raise self.file.error("has too many problems to read on.")

    def tally(self, what: str, number: int) -> None:
        if number:
            with self._lock:
                self._tallies[what] += number

    def name(self, what: str, names: Collection[str]) -> None:
        if names:
            with self._lock:
                self._named[what].append(names)

    @property
    def notes(self) -> list[str]:
        """All that was skipped, merged or not mapped."""
        tallies = [f"{what}: {number:,}." for what, number in sorted(self._tallies.items())]
        named = [
            f"{what}: {some(sorted(set().union(*names)))}." for what, names in sorted(self._named.items())
        ]
        return tallies + named

    def build(self, stated: str | None = None) -> str:
        """What the file or its metadata states, else the option, else a word in the file's name."""
        stated = stated or self.hint.build
        word = stated or self.options.build or build_word_in(self.file.plain_name)
        if word is None:
            raise self.file.error("does not say its genome build. Pass --build hg19 or --build hg38.")
        if (build := build_named(word)) is None:
            raise self.file.error(f"is on the build {word!r}. Lift it over to hg19 or hg38 first.")
        if self.options.build and build != self.options.build:
            raise self.file.error(f"says that it is {build}, but --build says {self.options.build}.")
        return build

    def add_spooled_rows(self, kind: Kind) -> None:
        self.assayed = kind
        for (written_id, build), (number, size) in sorted(self.rows.parts.items()):
            self.parts.append(Part(written_id or None, kind, size, build, number=number))
