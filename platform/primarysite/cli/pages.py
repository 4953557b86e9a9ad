"""Opening the pages, reports and exports."""

from pathlib import Path
from typing import Annotated, Any

import typer

from primarysite.cli import common, output
from primarysite.cli.classify import where_reports_are
from primarysite.cli.output import AsJson
from primarysite.errors import PrimarysiteError

commands = typer.Typer()


@commands.command()
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    sample: Annotated[str | None, typer.Option(metavar="ID")] = None,
    dataset: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Or NAME@VERSION; by default all promoted versions.")
    ] = None,
    ids: Annotated[
        list[int] | None,
        typer.Option("--id", min=1, max=2**31 - 1, help="A prediction's id, also a superseded one's."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the reports of stored predictions, as HTML."""
    from primarysite.jobs import stored_reports

    if bool(ids) == bool(sample or dataset or model):
        raise PrimarysiteError("Choose the predictions: by --sample, --dataset and --model, or else by --id.")
    written = stored_reports.write(common.engine(), folder, ids or (), dataset, sample, model)
    output.tell(written, as_json, where_reports_are([own["report"] for own in written]))


@commands.command()
def export(
    cohort: Annotated[str, typer.Argument(help="NAME, or NAME@SNAPSHOT.")],
    path: Annotated[
        Path,
        typer.Argument(help="A .parquet, .h5ad, .maf or .seg file; or a folder, for every kind as Parquet."),
    ],
    kind: Annotated[
        str | None, typer.Option(help="Where the file could hold several of the cohort's.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite files.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a cohort's data as Parquet, AnnData, MAF or SEG."""
    from primarysite.jobs.export import export

    def for_people(result: dict[str, Any]) -> None:
        output.table(result["files"], ["file", "kind", "samples", "builds", "unit"])

    output.show(export(common.engine(), cohort, path, kind, force), as_json, for_people)


@commands.command("open")
def open_pages(
    browser: Annotated[bool, typer.Option(help="Open the link, besides printing it.")] = True,
    as_json: AsJson = False,
) -> None:
    """Open the pages in a browser, signed in."""
    import webbrowser

    from primarysite.local.status import status
    from primarysite.settings import load_settings
    from primarysite.store import tokens

    address = status(load_settings())["api_url"]
    if not address:
        raise PrimarysiteError("The pages are not being served. Run `primarysite up`.")
    with common.database() as connection:
        # After the #, the code reaches no log.
        url = f"{address}/sign-in#{tokens.create_link(connection)}"
    minutes = tokens.LINK_LASTS.seconds // 60
    output.tell({"url": url}, as_json, f"{url}\nThis link signs you in once, within {minutes} minutes.")
    if browser and not as_json:
        webbrowser.open(url)
