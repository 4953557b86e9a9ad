"""Classifying files with a bundle. It needs no server."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from primarysite.cli import common, output, results
from primarysite.cli.output import AsJson
from primarysite.models.prior import parse_prior

_MOST_IN_DETAIL = 5


def classify(
    paths: common.Paths,
    model: Annotated[
        Path | None,
        typer.Option(metavar="BUNDLE", help="A file from `model export`; by default the starter model."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each tumour's report there, as HTML.")
    ] = None,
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
    from primarysite.models.bundle import Bundle, starter
    from primarysite.reports.files import classify_with_reports

    options = common.read_options(kind, build, unit, panel, sex, sample)
    files = files_under(paths)
    bundle = Bundle.read(model) if model else starter()
    with common.progress_bar() as progress:
        calls, read = classify_with_reports(
            bundle, files, options, parse_prior(types, weights), report, progress
        )
    results.reading(read, output.note)
    output.show(calls, as_json, _print_calls)


def _print_calls(calls: Sequence[Mapping[str, Any]]) -> None:
    is_detailed = len(calls) <= _MOST_IN_DETAIL
    rows = [
        {
            **call,
            "probability": call["probabilities"].get(call["cancer_type"]),
            "warnings": " ".join(call["warnings"]),
        }
        for call in calls
    ]
    columns = ["sample_id", "cancer_type", "probability", "status", "prediction_set"]
    output.table(rows, columns if is_detailed else [*columns, "warnings"])
    for call in calls if is_detailed else []:
        _print_detail(call)
    if reports := [call["report"] for call in calls if "report" in call]:
        output.say(f"\n{where_reports_are(reports)}")
    output.say("\nFor research; not a diagnosis.")


def where_reports_are(reports: Sequence[str]) -> str:
    return (
        f"Report: {reports[0]}"
        if len(reports) == 1
        else f"Reports: {Path(reports[0]).with_name('index.html')}"
    )


def _print_detail(call: Mapping[str, Any]) -> None:
    organ, votes = call["organ"], call["votes"].items()
    lines = {
        "Organ": organ and f"{organ['name']} {organ['probability']:.2f}",
        "For": "; ".join(own["finding"] for own in call["evidence"] if own["weight"] > 0),
        "Against": "; ".join(own["finding"] for own in call["evidence"] if own["weight"] < 0),
        "Alone": "; ".join(
            f"{kind}: {vote['cancer_type']} {vote['probability']:.2f}" for kind, vote in votes
        ),
        "Warning": " ".join(call["warnings"]),
    }
    if any(lines.values()):
        output.say(f"\n{call['sample_id']}")
        output.say("\n".join(f"  {title + ':':<9}{text}" for title, text in lines.items() if text))
