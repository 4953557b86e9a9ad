"""Settling a matrix's kind and unit, holding its values to them, and converting them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from primarysite.formats.contents import Contents, NotReadError
from primarysite.formats.feature_names import GENES, TRANSCRIPTS
from primarysite.measurements import Kind
from primarysite.units import ABUNDANCES, EXPRESSION, UNITS, Unit, unit_in_file_name, unit_named

Values = NDArray[np.floating]

_RANGES = {
    "beta": (0, 1, "is not a beta value. If these are M-values, pass --unit m_value"),
    "m_value": (-60, 60, "is not an M-value"),
    "gistic": (-2, 2, "is not a GISTIC call, which is -2, -1, 0, 1 or 2"),
    "absolute": (0, 10_000, "is not a number of copies"),
    "copy_change": (-2, 10_000, "is not a change in copies"),
    "log2_ratio": (-100, 100, "is not a log2 ratio"),
}
_LARGEST = float(np.finfo(np.float32).max)
_LARGEST_LOG = 40
# Linear expression of this many features always has one above this value; its log2 never has.
_MANY_FEATURES, _LOG_LIKE = 200, 25
_ROUNDING = 1e-3
# The PanCancer Atlas's batch correction left about one value in 200 below zero.
_BATCH_CORRECTED = ("rsem", "normalized")
_MOST_NEGATIVE = 0.1


@dataclass(frozen=True)
class Scale:
    kind: Kind
    unit: Unit

    @property
    def is_converted(self) -> bool:
        return self.unit.log_offset is not None or self.unit.name == "m_value"

    def faults(self, values: Values, span: tuple[float, float]) -> tuple[NDArray[np.bool_] | None, str]:
        """Where values cannot be in this unit, and why."""
        low, high, fault = self._range()
        must_be_whole = self.unit.name == "gistic" or self.kind == Kind.SBS96
        smallest, largest = span
        if smallest >= low and largest <= high and not must_be_whole:
            return None, fault
        wrong = (values < low) | (values > high)
        if must_be_whole:  # cBioPortal allows -1.5.
            wrong |= (np.floor(values) < values) & (values != -1.5)
        return wrong, fault

    def _range(self) -> tuple[float, float, str]:
        may_be_negative = self.unit.name in _BATCH_CORRECTED
        if (offset := self.unit.log_offset) is not None:
            low = math.log2(offset) - _ROUNDING if offset and not may_be_negative else -_LARGEST_LOG
            return low, _LARGEST_LOG, f"cannot be {self.unit}"
        if self.kind == Kind.SBS96:
            return 0, _LARGEST, "is not a count of mutations"
        if self.unit.name in ABUNDANCES and not may_be_negative:
            return (
                0,
                _LARGEST,
                f"cannot be in {self.unit}. For logarithms or z-scores, pass their --unit",
            )
        return _RANGES.get(self.unit.name, (-_LARGEST, _LARGEST, "is not a finite number"))

    def stored(self, values: Values) -> NDArray[np.float32]:
        if self.unit.name == "m_value":
            values = 1 / (1 + np.exp2(-values))
        elif offset := self.unit.log_offset:
            # Xena's -9.9658 is log2(0 + 0.001), rounded.
            above = values - math.log2(offset)
            values = np.where((above > -_ROUNDING) & (above < 5e-5), 0, np.exp2(values) - offset)
        elif offset is not None:
            values = np.exp2(values)
        return values.astype(np.float32, copy=False)

    def doubt(
        self, smallest: float, largest: float, features: int, is_whole: bool, negative: float
    ) -> str | None:
        """Why the values as a whole look like another unit's, though each could be in this one."""
        name, is_many = self.unit.name, features >= _MANY_FEATURES
        if name in _BATCH_CORRECTED and negative > _MOST_NEGATIVE:
            return f"has {negative:.0%} of its values below 0. For logarithms or z-scores, pass their --unit"
        if name == "m_value" and smallest >= 0 and largest <= 1 and features > 20:
            return "has only values from 0 to 1, as betas do. If they are, pass --unit beta"
        if name in ABUNDANCES and self.kind in EXPRESSION and self.unit.log_offset is None:
            if 0 < largest < _LOG_LIKE and (is_many or (name == "counts" and not is_whole)):
                return (
                    f"has no value above {largest:.3g}, too low for {name}. For logarithms, "
                    f"pass such as --unit 'log2({name}+1)'"
                )
        elif name in ("zscore", "log2_ratio", "copy_change") and is_many and (smallest >= 0 and largest > 0):
            return f"has no value below 0, so these are not in {name}. Pass the right --unit"
        elif name in ("zscore", "log2_ratio") and is_many and is_whole and largest > smallest:
            return f"has only whole numbers, so these are not in {name}. Pass the right --unit"
        return None


def extremes(values: Values) -> tuple[float, float]:
    """Ignoring NaN; (inf, -inf) if there is nothing else."""
    return (
        float(np.fmin.reduce(values, axis=None, initial=np.inf)),
        float(np.fmax.reduce(values, axis=None, initial=-np.inf)),
    )


def scale_of(contents: Contents, family: str | None, kind: Kind | None, unit: str | None) -> Scale:
    """From what the format states (`kind`, `unit`), else the metadata, the options or the file's name."""
    file, options = contents.file, contents.options
    stated = unit_named(unit or contents.hint.unit or "")
    asked, named = unit_named(options.unit or ""), unit_in_file_name(file.plain_name)
    kind = _kind(contents, family, kind or contents.hint.kind, stated or asked or named)
    fitting = [own for own in (stated, asked, named) if own and own.name in UNITS[kind]]
    if asked and asked not in fitting and file.is_named and not stated:
        raise file.error(
            f"holds {kind}, which cannot be in {asked}. Its units are: {', '.join(UNITS[kind])}."
        )
    if stated and asked in fitting and asked != stated and file.is_named:
        raise file.error(f"says that its values are in {stated}, but --unit says {asked}.")
    if kind in (Kind.METHYLATION, Kind.SBS96):
        fitting.append(Unit(UNITS[kind][0]))  # Each value is held to it.
    if not fitting:
        raise file.error(
            f"does not say its unit. Pass --unit with one of {', '.join(UNITS[kind])}"
            + (", or such as 'log2(tpm+1)'" if kind in EXPRESSION else "")
            + ("; for copy number, gistic or absolute." if kind == Kind.MRNA else ".")
        )
    return Scale(kind, fitting[0])


def _kind(contents: Contents, family: str | None, stated: Kind | None, unit: Unit | None) -> Kind:
    file, asked = contents.file, contents.options.kind
    if family not in (GENES, TRANSCRIPTS, None):
        if asked and asked != family and file.is_named:
            raise file.error(f"has the features of {family}, but --kind says {asked}.")
        return Kind(family)
    kind = stated or (asked if asked in UNITS else None)
    if kind is None and unit:
        kinds = [
            own for own in (Kind.MRNA, Kind.GENE_COPY_NUMBER, Kind.METHYLATION) if unit.name in UNITS[own]
        ]
        if len(kinds) > 1 and not file.says("cna|cnv|cn|copy|gistic|mrna|rna|expression"):
            raise file.error(f"is in {unit}, which may be expression or copy number. Pass --kind.")
        kind = kinds[-1] if file.says("cna|cnv|cn|copy|gistic") else kinds[0]
    if family == GENES and (
        kind == Kind.METHYLATION or (kind is None and file.says("methylation|hm27|hm450"))
    ):
        raise NotReadError("it has methylation by gene, and we store it by probe")
    if kind is None and family is None:
        raise NotReadError("its rows are neither genes, probes, miRNAs nor mutation types")
    return kind or (Kind.GENE_COPY_NUMBER if file.says("cna|cnv") else Kind.MRNA)
