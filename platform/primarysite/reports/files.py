"""Classifying files, with a report for each tumour."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from primarysite.formats.files import InputFile
from primarysite.formats.intake import Intake, read_files
from primarysite.formats.options import ReadOptions
from primarysite.measurements import Progress, no_progress
from primarysite.models.bundle import Bundle
from primarysite.models.classify import classify_files, classify_intake

if TYPE_CHECKING:
    from primarysite.reports.tumour import Case


def cases_of(
    bundle: Bundle, intake: Intake, prior: Mapping[str, float], progress: Progress = no_progress
) -> list["Case"]:
    # A call without a report needs no templates.
    from primarysite.reports.tumour import TRAINED_ON, Case, Model

    samples, calls = classify_intake(bundle, intake, prior, progress)
    model = Model.of(bundle)
    provenance = {TRAINED_ON: f"{sum(bundle.manifest.training_samples.values()):,} samples"}
    return [Case(sample, call, model, prior, provenance) for sample, call in zip(samples, calls, strict=True)]


def classify_with_reports(
    bundle: Bundle,
    files: Sequence[InputFile],
    options: ReadOptions,
    prior: Mapping[str, float],
    folder: Path | None,
    progress: Progress = no_progress,
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """As `classify_files`. Given a folder, each call also has the path of its `report`."""
    if folder is None:
        return classify_files(bundle, files, options, prior, progress)
    from primarysite.reports.tumour import write_reports

    with read_files(files, options, progress=progress) as intake:
        cases = cases_of(bundle, intake, prior, progress)
        paths = write_reports(folder, cases, intake)
    return [
        {**case.call, "report": str(path)} for case, path in zip(cases, paths, strict=True)
    ], intake.report()
