"""The JSON file that UCSC Xena serves beside each table."""

import json

from primarysite.formats.contents import Contents, Hint, NotReadError, Reference
from primarysite.measurements import Kind

_LARGEST = 2**20
_KEYS = {"type", "cohort", "dataSubType", "assembly", "unit"}


def recognise(contents: Contents) -> bool:
    return contents.file.suffix == ".json" and contents.file.path.stat().st_size < _LARGEST


def read(contents: Contents) -> None:
    content = "\n".join(text for _, text in contents.file.lines())
    try:
        # Other tools' logs lie beside their results, and need not be valid.
        fields = json.loads(content) if any(f'"{name}"' in content for name in _KEYS) else None
    except (json.JSONDecodeError, RecursionError) as error:
        raise contents.file.error("is not valid JSON.", getattr(error, "lineno", None)) from None
    if not isinstance(fields, dict) or _KEYS.isdisjoint(fields):
        raise NotReadError("it is JSON, but not Xena's")
    text = {name: value for name, value in fields.items() if isinstance(value, str)}
    hint = Hint(build=text.get("assembly"))
    if text.get("type") == "probeMap":
        hint.not_read = "it is Xena's map of features"
    elif text.get("type") == "genomicMatrix":
        subtype = text.get("dataSubType", "").lower()
        hint.unit, hint.platform = text.get("unit"), text.get("PLATFORM", text.get("platform"))
        if "copy number" in subtype:
            hint.kind = Kind.GENE_COPY_NUMBER
            hint.unit = (
                _copy_number_unit(f"{subtype} {hint.unit} {contents.file.plain_name}".lower()) or hint.unit
            )
        elif "expression" in subtype and "mirna" not in subtype:
            hint.kind = Kind.MRNA
    contents.references.append(Reference(contents.file.plain_name[: -len(".json")], hint, is_beside=True))


def _copy_number_unit(description: str) -> str | None:
    """Xena calls them all "copy number"."""
    words = {"thresholded": "gistic", "gistic": "copy_change", "ascat": "absolute", "absolute": "absolute"}
    return next((unit for word, unit in words.items() if word in description), None)
