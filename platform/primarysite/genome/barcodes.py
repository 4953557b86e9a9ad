"""TCGA barcodes and GSM ids, which name the same sample in every dataset, and the choice of replicates."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_BARCODE = re.compile(
    r"(?P<patient>TCGA-[A-Z0-9]{2}-[A-Z0-9]{4})"
    r"(?:-(?P<code>\d\d)[A-Z]?(?:-\d\d(?P<analyte>[A-Z])?(?:-(?P<plate>[A-Z0-9]{4})(?:-\d\d)?)?)?)?"
)
_GSM = re.compile(r"GSM\d+")

SAMPLE_TYPES = {
    **dict.fromkeys(["01", "03", "05", "08", "09"], "primary"),
    **dict.fromkeys(["02", "04", "40"], "recurrent"),
    **dict.fromkeys(["06", "07"], "metastatic"),
    **{str(code): "normal" for code in range(10, 20)},
    "20": "control",
    "50": "cell line",
    **dict.fromkeys(["60", "61"], "xenograft"),
}
_RNA_PREFERENCE = {"H": 3, "R": 2, "T": 1}


class Barcode(NamedTuple):
    text: str
    patient: str
    code: str | None
    analyte: str | None
    plate: str | None

    @property
    def sample(self) -> str:
        return f"{self.patient}-{self.code}" if self.code else self.patient


def barcode(name: str) -> Barcode | None:
    """Also as R and spreadsheets rewrite it: with dots, underscores or spaces, or in lower case."""
    if name[:4].upper() != "TCGA":
        return None
    match = _BARCODE.fullmatch(re.sub("[._ ]", "-", name.upper()))
    return Barcode(match[0], **match.groupdict()) if match else None


def is_global(name: str) -> bool:
    return bool(barcode(name) or _GSM.fullmatch(name))


def sample_and_aliquot(name: str) -> tuple[str, str]:
    if parsed := barcode(name):
        return parsed.sample, parsed.text
    name = name.upper() if _GSM.fullmatch(name.upper()) else name
    return name, name


def chosen_replicate(aliquots: Iterable[str]) -> str:
    """The Broad Institute's rule.

    RNA: analyte H, then R, then T; then the later plate. DNA: native (D) over amplified (G, W, X),
    unless the amplified aliquot has a later plate. Remaining ties go to the greatest barcode.
    """
    parsed = {aliquot: barcode(aliquot) for aliquot in aliquots}
    analytes = {aliquot: code.analyte or "" if code else "" for aliquot, code in parsed.items()}
    plates = {aliquot: code.plate or "" if code else "" for aliquot, code in parsed.items()}
    if any(analyte in _RNA_PREFERENCE for analyte in analytes.values()):
        return max(parsed, key=lambda name: (_RNA_PREFERENCE.get(analytes[name], 0), plates[name], name))
    native = [name for name in parsed if analytes[name] == "D"]
    if not native:
        return max(parsed)
    last_native_plate = max(plates[name] for name in native)
    later = [name for name in parsed if plates[name] > last_native_plate]
    return max(later or native)
