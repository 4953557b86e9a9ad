"""The table of commands, and what becomes of their errors."""

import logging
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from primarysite.cli import (
    access,
    backup,
    classify,
    cohort,
    compare,
    data,
    demo,
    job,
    model,
    output,
    pages,
    reference,
    release,
    serve,
    services,
    source,
)
from primarysite.errors import PrimarysiteError

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

for command in (
    services.up,
    services.down,
    services.status,
    demo.demo,
    data.validate,
    data.ingest,
    model.featurize,
    model.train,
    model.evaluate,
    model.predict,
    classify.classify,
    data.sql,
):
    app.command()(command)
for group in (cohort.app, model.app, model.predictions, release.app, job.app, reference.app):
    app.add_typer(group, no_args_is_help=True)
for module in (compare, pages, source, access, backup, serve):
    app.add_typer(module.commands)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(version("primarysite"))
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Tell which cancer a tumour is from its molecular data. For research; not a diagnostic device."""


def main() -> None:
    logging.basicConfig(format="%(message)s")
    try:
        app(prog_name="primarysite")
    except (PrimarysiteError, OSError) as error:
        output.note(str(error))
        if "--json" in sys.argv and not isinstance(error, output.AlreadyShownError):
            output.print_json({"error": str(error)})
        sys.exit(1)
