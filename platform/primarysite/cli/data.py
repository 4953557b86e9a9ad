"""Putting data in, and querying it."""

from typing import Annotated

import typer

from primarysite.cli import common, output, results
from primarysite.cli.output import AsJson

Restricted = Annotated[
    bool, typer.Option("--restricted", help="Hide the dataset from all who have no grant.")
]


def validate(
    paths: common.Paths,
    kind: common.KindOption = None,
    build: common.Build = None,
    unit: common.Unit = None,
    panel: common.Panel = None,
    sex: common.Sex = None,
    sample: common.OneSample = None,
    as_json: AsJson = False,
) -> None:
    """Say what each file is, and list every problem. Needs no server."""
    from primarysite.formats.describe import describe
    from primarysite.formats.intake import read_files
    from primarysite.formats.paths import files_under

    options = common.read_options(kind, build, unit, panel, sex, sample)
    with (
        common.progress_bar() as progress,
        read_files(files_under(paths), options, progress=progress) as intake,
    ):
        report = describe(intake)
    output.show(report, as_json, results.validation)
    if not report["is_valid"]:
        raise output.AlreadyShownError("\n".join(problem["message"] for problem in report["problems"]))


def ingest(
    paths: common.Paths,
    dataset: Annotated[str, typer.Option(metavar="NAME", help="Made if it is new.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Make the input the whole next release.")
    ] = False,
    kind: common.KindOption = None,
    build: common.Build = None,
    unit: common.Unit = None,
    panel: common.Panel = None,
    sex: common.Sex = None,
    sample: common.OneSample = None,
    namespace: Annotated[
        str | None, typer.Option(metavar="NAME", help="Datasets that share it share their patients' ids.")
    ] = None,
    patient_pattern: Annotated[
        str | None, typer.Option(metavar="REGEX", help="Finds a patient's id in a sample's, such as ^P-\\d+.")
    ] = None,
    derive_genes: Annotated[
        bool, typer.Option("--derive-gene-copy-number", help="From the segments of samples that have none.")
    ] = False,
    restricted: Restricted = False,
    wait: common.Wait = True,
    as_json: AsJson = False,
) -> None:
    """Add files to a dataset, as its next release."""
    options = common.read_options(kind, build, unit, panel, sex, sample)
    job_id = common.client().ingest(
        paths, dataset, options, replace, namespace, patient_pattern, derive_genes, restricted
    )
    common.follow(job_id, wait, as_json, results.ingest)


def sql(query: Annotated[str, typer.Argument(help="On schema analytics.")], as_json: AsJson = False) -> None:
    """Run a query as an analyst, who can only read."""
    from primarysite.store.console import query_rows

    output.stream(query_rows(common.engine(), query), as_json)
