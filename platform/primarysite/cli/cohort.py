"""Cohorts."""

from typing import Annotated

import typer

from primarysite.cli import common, output, results
from primarysite.cli.output import AsJson

app = typer.Typer(name="cohort", help="Saved selections of samples, with frozen snapshots.")


@app.command()
def create(
    name: str,
    dataset: Annotated[
        list[str], typer.Option(metavar="D,...", help="Of a shared sample, the first's assays.")
    ],
    require: Annotated[
        list[str] | None, typer.Option(metavar="KIND,...", help="Kinds that each must have.")
    ] = None,
    types: Annotated[list[str] | None, typer.Option(metavar="T,...", help="Only these labels.")] = None,
    largest: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the N largest types.")] = None,
    min_per_type: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Leave out smaller types.")
    ] = None,
    sample_types: Annotated[list[str] | None, typer.Option(metavar="S,...", help="Such as primary.")] = None,
    normals: Annotated[bool, typer.Option("--normals", help="Add normal samples, labelled NORMAL.")] = False,
    label: Annotated[
        str, typer.Option(metavar="COLUMN", help="The sheet's column to learn.")
    ] = "cancer_type",
    redefine: Annotated[
        bool, typer.Option("--redefine", help="Change an existing cohort's selection.")
    ] = False,
    follow: Annotated[bool, typer.Option("--follow", help="Take a new snapshot after each release.")] = False,
    wait: common.Wait = True,
    as_json: AsJson = False,
) -> None:
    """Select labelled tumours and freeze them. Run it again after an ingest for a new snapshot."""
    from primarysite.jobs.selection import Selection

    selection = Selection.parse(dataset, require, types, sample_types, largest, min_per_type, normals, label)
    common.follow(common.client().cohort(name, selection, redefine, follow), wait, as_json, results.cohort)


@app.command("follow")
def follow_datasets(
    name: str,
    stop: Annotated[bool, typer.Option("--stop", help="Follow no longer.")] = False,
    as_json: AsJson = False,
) -> None:
    """Take a new snapshot now, and after each release of the cohort's datasets."""
    from primarysite.store import followers

    with common.database() as connection:
        (followers.unfollow_cohort if stop else followers.follow_cohort)(connection, name)
        if not stop:
            followers.start_snapshot(connection, name)
    common.wake_workers()
    said = f"{name} {'no longer ' if stop else ''}follows its datasets."
    output.tell({"cohort": name, "follows": not stop}, as_json, said)


@app.command("list")
def list_cohorts(as_json: AsJson = False) -> None:
    """List cohorts, each at its latest snapshot."""
    output.show_table(
        common.listing("COHORTS"), as_json, ["cohort", "snapshot", "samples", "types", "created_at"]
    )


@app.command()
def show(
    name: Annotated[str, typer.Argument(help="NAME, or NAME@SNAPSHOT.")], as_json: AsJson = False
) -> None:
    """Show a cohort by type, sample type, sex, kinds and dataset."""
    from primarysite.store.listings import composition

    with common.database() as connection:
        output.show(composition(connection, name), as_json, results.cohort)
