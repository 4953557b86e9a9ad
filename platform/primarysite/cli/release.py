"""A dataset's releases."""

from typing import Annotated

import typer

from primarysite.cli import common, output, source_results
from primarysite.cli.output import AsJson
from primarysite.wording import some

app = typer.Typer(name="release", help="A dataset's releases.")


@app.command("list")
def list_releases(
    dataset: Annotated[str | None, typer.Option(metavar="NAME")] = None, as_json: AsJson = False
) -> None:
    """List releases, and what each changed."""
    columns = ["dataset", "release", "is_current", "created_at", "changes"]
    output.show_table(common.listing("RELEASES", dataset=dataset), as_json, columns)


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


@app.command()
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


@app.command()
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
    common.start(job_id, wait, as_json, source_results.revision)


@app.command()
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
    output.tell(result, as_json, said if numbers else "There is nothing to prune.")
