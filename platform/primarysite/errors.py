"""Faults that the user can mend. Interfaces show their message, without a traceback."""

from collections.abc import Sequence


class PrimarysiteError(Exception):
    """Says where, what, and what to do."""


class NotFoundError(PrimarysiteError):
    """A name that refers to nothing."""


class InputError(PrimarysiteError):
    """One fault in one file."""

    def __init__(self, file: str, cause: str, line: int | None = None) -> None:
        super().__init__(f"{file}, line {line}: {cause}" if line else f"{file}: {cause}")
        self.file = file
        self.cause = cause
        self.line = line


class DamagedError(InputError):
    """The file did not arrive whole, so another copy may be sound."""


class InvalidInputError(PrimarysiteError):
    """Every fault found in a set of files."""

    MOST_SHOWN = 50

    def __init__(self, problems: Sequence[InputError]) -> None:
        lines = [str(problem) for problem in problems[: self.MOST_SHOWN]]
        if len(problems) > self.MOST_SHOWN:
            lines.append(f"And {len(problems) - self.MOST_SHOWN:,} more problems.")
        super().__init__("\n".join(lines))
        self.problems = list(problems)
