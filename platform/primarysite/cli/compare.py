"""Comparing recipes, and a model's analyses and figures."""

from pathlib import Path
from typing import Annotated, Any

import typer

from primarysite.cli import common, model, output, results
from primarysite.cli.output import AsJson
from primarysite.errors import NotFoundError
from primarysite.models.trials import Lineup, Resampling, Search, assignments
from primarysite.wording import count, listed

commands = typer.Typer()
comparisons = typer.Typer(name="comparison", help="Stored comparisons.")
commands.add_typer(comparisons, no_args_is_help=True)


@commands.command()
def compare(
    entrants: Annotated[
        list[str],
        typer.Argument(
            metavar="RECIPE[:KEY=VALUE,...]...", help="A model's name stands for its recipe and settings."
        ),
    ],
    cohort: model.Cohort,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="For each recipe that has the setting."),
    ] = None,
    comparators: Annotated[
        bool, typer.Option("--comparators", help="Add each paper's other classifiers.")
    ] = False,
    inputs: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KIND,...",
            help="All that a recipe may read: kinds, and sex. By default the same for all.",
        ),
    ] = None,
    folds: Annotated[int | None, typer.Option(metavar="N", help="5 by default.")] = None,
    hold_out: model.HoldOut = None,
    repeats: model.Repeats = 1,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, metavar="N", help="Of the splits.")] = 0,
    tune: model.Tune = False,
    grid: model.Grid = None,
    wait: common.Wait = True,
    as_json: AsJson = False,
) -> None:
    """Score recipes on the same splits of patients and the same inputs, with paired tests."""
    lineup = Lineup(entrants, assignments(settings), Search.parse(grid, tune), comparators, inputs)
    job_id = common.client().compare(lineup, cohort, Resampling.parse(folds, repeats, hold_out), seed)
    common.follow(job_id, wait, as_json, results.compare)


@commands.command()
def analyse(
    name: Annotated[str, typer.Argument(metavar="MODEL", help="NAME, or NAME@VERSION.")],
    only: Annotated[list[str] | None, typer.Option(metavar="NAME,...", help="Such as enrichment.")] = None,
    wait: common.Wait = True,
    as_json: AsJson = False,
) -> None:
    """Run a model's slower analyses: its paper's own, a UMAP, and gene-set enrichment of its markers."""
    common.follow(common.client().analyse(name, listed(only)), wait, as_json, results.analyse)


@comparisons.command("list")
def list_comparisons(as_json: AsJson = False) -> None:
    """List comparisons."""
    columns = ["comparison", "cohort", "snapshot", "entrants", "inputs", "created_at"]
    output.show_table(common.listing("COMPARISONS"), as_json, columns)


@comparisons.command("show")
def show_comparison(number: int, as_json: AsJson = False) -> None:
    """Show a comparison's scores and tests."""
    from primarysite.store import evaluations

    with common.database() as connection:
        output.show(evaluations.comparison(connection, number), as_json, results.compare)


@model.app.command()
def analysis(
    name: Annotated[str, typer.Argument(metavar="MODEL", help="NAME, or NAME@VERSION.")],
    table: Annotated[str | None, typer.Argument(help="Such as markers. Without it, they are listed.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show one of a version's tables."""
    tables = _findings(name).analyses
    if table is None:
        rows = [
            {"analysis": title, "rows": len(own["rows"]), "columns": own["columns"]}
            for title, own in tables.items()
        ]
        columns = ["analysis", "rows", "columns"]
    elif table in tables:
        rows, columns = tables[table]["rows"], tables[table]["columns"]
    else:
        known = f"It has: {', '.join(tables)}. " if tables else ""
        raise NotFoundError(
            f"{name} has no analysis {table!r}. {known}`primarysite analyse {name}` adds the slower ones."
        )
    output.show(rows, as_json, lambda rows: output.table(map(_small_numbers_kept, rows), columns))


@model.app.command()
def figures(
    name: Annotated[str, typer.Argument(metavar="MODEL", help="NAME, or NAME@VERSION.")],
    folder: Path,
    as_png: Annotated[bool, typer.Option("--png", help="Instead of SVG.")] = False,
    as_json: AsJson = False,
) -> None:
    """Draw a version's confusion matrices, curves, markers and analyses, a file for each."""
    from primarysite.reports.model_figures import figures_of

    found = _findings(name)
    folder.mkdir(parents=True, exist_ok=True)
    kind, written = "png" if as_png else "svg", []
    for stem, figure in figures_of(found.scores, found.analyses).items():
        path = folder / f"{stem}.{kind}"
        path.write_bytes(figure.render(kind))
        written.append({"title": figure.title, "file": str(path)})
    output.tell(written, as_json, f"Wrote {count(len(written), 'figure')} to {folder}.")


def _findings(name: str) -> Any:
    from primarysite.store import evaluations, models

    with common.database() as connection:
        version = models.version_named(connection, name)
        return evaluations.findings(connection, version.name, version.number)


def _small_numbers_kept(row: dict[str, Any]) -> dict[str, Any]:
    return {
        key: f"{own:.1e}" if isinstance(own, float) and 0 < abs(own) < 1e-3 else own
        for key, own in row.items()
    }
