"""Options and steps that several commands share."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from primarysite.cli import output, results
from primarysite.errors import PrimarysiteError
from primarysite.formats import typed_options
from primarysite.formats.options import ReadOptions
from primarysite.measurements import Kind, Progress

if TYPE_CHECKING:
    from sqlalchemy import Connection, Engine

    from primarysite.jobs.submit import Client

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, folders or archives.")]
Wait = Annotated[bool, typer.Option("--wait/--no-wait", help="Wait for the job to end.")]
KindOption = Annotated[
    Kind | None, typer.Option(case_sensitive=False, help="The kind, where a file does not say.")
]
Build = Annotated[str | None, typer.Option(help="hg19 or hg38, where a file does not say.")]
Unit = Annotated[str | None, typer.Option(help="The unit of a matrix, where it does not say.")]
Panel = Annotated[
    str | None, typer.Option(help="A panel's name, gene list or BED file, where no sheet says.")
]
Sex = Annotated[str | None, typer.Option(help="female or male, where no sheet says.")]
OneSample = Annotated[str | None, typer.Option(metavar="ID", help="All the files are of this one tumour.")]
Types = Annotated[list[str] | None, typer.Option(metavar="T,...", help="The only types that are possible.")]
Weights = Annotated[
    list[str] | None, typer.Option("--prior", metavar="T=WEIGHT,...", help="Multiply a type's probability.")
]

Printer = Callable[[dict[str, Any]], None]

_HINT_AFTER_SECONDS = 15


def read_options(
    kind: Kind | None,
    build: str | None,
    unit: str | None,
    panel: str | None,
    sex: str | None,
    sample: str | None,
) -> ReadOptions:
    return typed_options.read_options(
        kind, build, unit, panel, sex, sample, lambda read: results.reading(read, output.note)
    )


def client() -> "Client":
    from primarysite.jobs.submit import Client
    from primarysite.settings import load_settings

    return Client(load_settings())


def engine() -> "Engine":
    from primarysite.settings import load_settings
    from primarysite.store.database import engine_for

    return engine_for(load_settings().database())


def database() -> AbstractContextManager["Connection"]:
    from primarysite.store.database import transaction

    return transaction(engine())


def wake_workers() -> None:
    """After a commit that made jobs."""
    from primarysite.jobs import queue
    from primarysite.settings import load_settings

    queue.wake(load_settings())


def listing(name: str, limit: int | None = None, **filters: Any) -> list[dict[str, Any]]:
    """With a limit, the newest rows."""
    from primarysite.store import listings

    with database() as connection:
        rows = listings.page(connection, getattr(listings, name), filters, limit, None, bool(limit)).items
    return rows[::-1] if limit else rows


def listing_of(name: str, **owner: str) -> list[dict[str, Any]]:
    """Of a dataset or a model, which must exist."""
    from primarysite.store import names
    from primarysite.store.tables.data import Dataset
    from primarysite.store.tables.models import Model

    with database() as connection:
        for column, own in owner.items():
            names.id_of(connection, {"dataset": Dataset, "model": Model}[column], own)
    return listing(name, None, **owner)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    last_busy = time.monotonic()
    hinted = False

    def hint(stage: str, fraction: float) -> None:
        nonlocal hinted, last_busy
        if not stage.startswith("waiting"):
            last_busy = time.monotonic()
        elif not hinted and time.monotonic() - last_busy > _HINT_AFTER_SECONDS:
            hinted = True
            output.note("The job is waiting for a worker. `primarysite status` shows whether one is running.")

    if not sys.stderr.isatty():
        yield hint
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=1)

        def update(stage: str, fraction: float) -> None:
            hint(stage, fraction)
            bar.update(task, description=stage, completed=min(fraction, 0.999))

        yield update


def finished(job_id: int, as_json: bool) -> dict[str, Any]:
    """The result of a job, once it has succeeded."""
    from primarysite.jobs.waiting import outcome

    try:
        with progress_bar() as progress:
            result = outcome(engine(), job_id, progress)
    except KeyboardInterrupt:
        output.note(f"The job goes on. `primarysite job cancel {job_id}` stops it.")
        raise
    if result["state"] == "succeeded":
        return result
    if as_json:
        output.print_json(result)
    raise (output.AlreadyShownError if as_json else PrimarysiteError)(result["error"])


def follow(job_id: int, wait: bool, as_json: bool, for_people: Printer) -> None:
    if wait:
        output.show(finished(job_id, as_json), as_json, for_people)
    else:
        queued = f"Queued job {job_id}. `primarysite job show {job_id}` says how it is going."
        output.tell({"job_id": job_id, "state": "queued"}, as_json, queued)


def start(job_id: int, wait: bool, as_json: bool, for_people: Printer) -> None:
    """Likewise, for a job that the command has stored itself."""
    wake_workers()
    follow(job_id, wait, as_json, for_people)
