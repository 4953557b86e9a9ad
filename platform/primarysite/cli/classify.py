"""Classifying files with a bundle. It needs no server."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from primarysite.cli import common, output, results
from primarysite.cli.output import AsJson
from primarysite.models.prior import parse_prior


def classify(
    paths: common.Paths,
    model: Annotated[Path, typer.Option(metavar="BUNDLE", help="A file from `model export`.")],
    kind: common.KindOption = None,
    build: common.Build = None,
    unit: common.Unit = None,
    panel: common.Panel = None,
    sex: common.Sex = None,
    sample: common.OneSample = None,
    types: common.Types = None,
    weights: common.Weights = None,
    as_json: AsJson = False,
) -> None:
    """Classify tumours from their files, with no server. Nothing is stored."""
    from primarysite.formats.paths import files_under
    from primarysite.models.bundle import Bundle
    from primarysite.models.classify import classify_files

    options = common.read_options(kind, build, unit, panel, sex, sample)
    files = files_under(paths)
    with common.progress_bar() as progress:
        calls, report = classify_files(
            Bundle.read(model), files, options, parse_prior(types, weights), progress
        )
    results.reading(report, output.note)
    output.show(calls, as_json, _print_calls)


def _print_calls(calls: Sequence[Mapping[str, Any]]) -> None:
    rows = [
        {
            **call,
            "probability": call["probabilities"].get(call["cancer_type"]),
            "warnings": " ".join(call["warnings"]),
        }
        for call in calls
    ]
    output.table(rows, ["sample_id", "cancer_type", "probability", "status", "prediction_set", "warnings"])
    output.say("\nFor research; not a diagnosis.")
