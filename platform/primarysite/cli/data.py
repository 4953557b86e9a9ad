"""Putting data in, and querying it."""

import re
from typing import Annotated

import typer

from primarysite.cli import common, output, results, source_results, source_steps
from primarysite.cli.output import AsJson
from primarysite.wording import some

releases = typer.Typer(name="release", help="A dataset's releases.")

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
    try:
        re.compile(patient_pattern or "")
    except re.error as error:
        raise typer.BadParameter(str(error), param_hint="--patient-pattern") from None
    jobs = common.client()
    job_id = jobs.ingest(
        paths, dataset, options, replace, namespace, patient_pattern, derive_genes, restricted
    )
    common.follow(jobs, job_id, wait, as_json, results.ingest)


def sql(query: Annotated[str, typer.Argument(help="On schema analytics.")], as_json: AsJson = False) -> None:
    """Run a query as an analyst, who can only read."""
    from primarysite.settings import load_settings
    from primarysite.store.console import query_rows
    from primarysite.store.database import engine_for

    output.stream(query_rows(engine_for(load_settings().database()), query), as_json)


@releases.command("list")
def list_releases(
    dataset: Annotated[str | None, typer.Option(metavar="NAME")] = None, as_json: AsJson = False
) -> None:
    """List releases, and what each changed."""
    columns = ["dataset", "release", "is_current", "created_at", "changes"]
    common.show_listing("RELEASES", {"dataset": dataset}, columns, as_json)


def _dataset_and_numbers(words: list[str] | None, dataset: str | None) -> tuple[str, list[int]]:
    """From `tcga 2 3`, `tcga@2 tcga@3` or `2 3 --dataset tcga`."""
    from primarysite.store.names import split_number

    named, numbers = {dataset} if dataset else set(), []
    for word in words or []:
        name, number = split_number(f"@{word}" if named and word.isdecimal() else word)
        named |= {name} if name else set()
        numbers += [] if number is None else [number]
    if len(named) != 1:
        raise typer.BadParameter("Name one dataset.", param_hint="DATASET")
    return named.pop(), numbers


@releases.command()
def diff(
    words: Annotated[list[str] | None, typer.Argument(metavar="DATASET [[FROM] TO]")] = None,
    dataset: Annotated[str | None, typer.Option(hidden=True)] = None,
    as_json: AsJson = False,
) -> None:
    """Show how a release, by default the current one, differs from another, by default the one before."""
    from primarysite.store import history

    name, numbers = _dataset_and_numbers(words, dataset)
    if len(numbers) > 2:
        raise typer.BadParameter("Give at most two releases.", param_hint="FROM TO")
    with common.database() as connection:
        result = history.between(connection, name, *[None, None, *numbers][-2:])
    output.show(result, as_json, source_results.difference)


@releases.command()
def revert(
    words: Annotated[list[str] | None, typer.Argument(metavar="DATASET")] = None,
    to: Annotated[
        int | None, typer.Option(metavar="N", help="By default, the release before the current one.")
    ] = None,
    dataset: Annotated[str | None, typer.Option(hidden=True)] = None,
    wait: common.Wait = True,
    as_json: AsJson = False,
) -> None:
    """Undo a bad ingest or sync: publish an earlier release again, as a new one."""
    from primarysite.jobs.manage_sources import start_revision
    from primarysite.store import audit, history

    name, numbers = _dataset_and_numbers(words, dataset)
    with common.database() as connection:
        current = history.numbers(connection, name, to, *numbers)[-1]
        # Naming the current release can only mean that it is the bad one.
        wanted = {number for number in [*numbers, to] if number not in (None, current)}
        if len(wanted) > 1 or to == current:
            raise typer.BadParameter("Name one earlier release to go back to.", param_hint="--to")
        target = wanted.pop() if wanted else history.before_current(connection, name)
        job_id, dataset_id = start_revision(connection, name, to=target)
        audit.record(connection, "revert", name, {"to": target}, [dataset_id])
    source_steps.job(job_id, wait, as_json, source_results.revision)


@releases.command()
def prune(
    dataset: str,
    keep: Annotated[int, typer.Option(metavar="N", min=1, help="The latest, whatever refers to them.")] = 3,
    yes: Annotated[
        bool, typer.Option("--yes", help="Remove them. Without it, they are only listed.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Remove old releases that no snapshot, model or prediction refers to."""
    from primarysite.store import audit, history, names
    from primarysite.store.tables.data import Dataset

    with common.database() as connection:
        numbers = (history.prune if yes else history.unreferenced)(connection, dataset, keep)
        if yes and numbers:
            audit.record(
                connection,
                "prune",
                dataset,
                {"releases": numbers},
                [names.id_of(connection, Dataset, dataset)],
            )
    said = f"{'Removed' if yes else '--yes would remove'} these releases of {dataset}: {some(numbers, 30)}."
    result = {"dataset": dataset, "releases": numbers, "is_pruned": yes}
    output.show(result, as_json, lambda _: output.say(said if numbers else "There is nothing to prune."))
