"""What the user says of the files, where the files do not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from primarysite.errors import PrimarysiteError
from primarysite.formats import sheet_values
from primarysite.genome.builds import build_named
from primarysite.measurements import USABLE_ID, Kind, is_usable_id
from primarysite.units import UNITS, unit_named
from primarysite.wording import quoted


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

    @classmethod
    def parse(
        cls,
        kind: Kind | None = None,
        build: str | None = None,
        unit: str | None = None,
        panel: str | None = None,
        sex: str | None = None,
        sample: str | None = None,
    ) -> Self:
        """From the options as typed."""
        if build is not None and not build_named(build):
            raise PrimarysiteError(f"--build {quoted(build)} is not hg19 or hg38.")
        if unit is not None and not unit_named(unit):
            known = ", ".join(dict.fromkeys(name for names in UNITS.values() for name in names))
            raise PrimarysiteError(f"--unit {quoted(unit)} is not one of {known}, or such as 'log2(tpm+1)'.")
        if sample is not None and not is_usable_id(sample):
            raise PrimarysiteError(f"--sample must be {USABLE_ID}.")
        try:
            known_sex = sex and sheet_values.parsed("sex", sex)
        except ValueError:
            raise PrimarysiteError(f"--sex {quoted(sex)} is not female or male.") from None
        return cls(kind, build and build_named(build), unit, panel, known_sex, sample and sample.strip())
