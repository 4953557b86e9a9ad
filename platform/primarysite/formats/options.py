"""What the user says of the files, where the files do not."""

from collections.abc import Sequence
from dataclasses import dataclass

from primarysite.measurements import Kind


@dataclass(frozen=True)
class ReadOptions:
    kind: Kind | None = None
    build: str | None = None
    unit: str | None = None
    panel: str | None = None
    sex: str | None = None
    sample: str | None = None
    panel_genes: Sequence[str] = ()
    """Where `panel` was given as a file."""
