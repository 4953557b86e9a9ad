"""What `validate` says of each file."""

from typing import Any

from primarysite.formats.contents import Contents
from primarysite.formats.intake import Intake
from primarysite.measurements import ROW_KINDS


def describe(intake: Intake) -> dict[str, Any]:
    intake.check_assays()
    problems = [{"file": fault.file, "line": fault.line, "message": str(fault)} for fault in intake.problems]
    if not (problems or intake.samples or intake.patients or any(own.panels for own in intake.files)):
        problems = [{"file": None, "line": None, "message": "The input holds no samples that we can read."}]
    return {
        "is_valid": not problems,
        "samples": len(intake.samples),
        "files": [_file(contents) for contents in intake.files if not contents.not_read],
        "problems": problems,
        **intake.report(),
    }


def _file(contents: Contents) -> dict[str, Any]:
    parts = contents.parts

    def distinct(name: str) -> str | None:
        return ", ".join(dict.fromkeys(filter(None, (getattr(part, name) for part in parts)))) or None

    is_matrix = any(part.kind not in ROW_KINDS for part in parts)
    return {
        "file": contents.file.name,
        "format": contents.format,
        "kind": distinct("kind") or contents.assayed,
        "samples": len({part.written_id for part in parts}) or len(contents.samples) or None,
        "features": sum({part.kind: part.size for part in parts}.values()) if is_matrix else None,
        "rows": sum(part.size for part in parts) if contents.assayed else None,
        "build": distinct("build"),
        "unit": distinct("unit"),
        "platform": distinct("platform"),
        "problems": len(contents.problems),
    }
