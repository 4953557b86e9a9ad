"""Sources, from which a dataset's releases arrive by themselves."""

from pathlib import Path
from typing import Annotated, Any

import typer

from primarysite.cli import common, curate, follow, model, output, source_results
from primarysite.cli.data import Restricted
from primarysite.cli.output import AsJson
from primarysite.cli.source_options import given, with_settings
from primarysite.sources import TYPES
from primarysite.sources.presets import PRESETS

commands = typer.Typer()
app = typer.Typer(name="source", help="Where a dataset's releases come from, and when.")
commands.add_typer(app, no_args_is_help=True)
app.add_typer(curate.commands)
model.app.add_typer(follow.commands)

Name = Annotated[str, typer.Argument(help="The source, and the dataset that it feeds.")]
Schedule = Annotated[
    str | None,
    typer.Option("--schedule", "--cron", metavar="CRON", help="Or off. By default nightly; a folder hourly."),
]
Timezone = Annotated[str | None, typer.Option(metavar="ZONE", help="The schedule's; by default UTC.")]


@app.command()
@with_settings
def add(
    name: Name,
    type_name: Annotated[str | None, typer.Option("--type", metavar="|".join(TYPES))] = None,
    preset: Annotated[str | None, typer.Option(metavar="NAME", help=f"One of: {', '.join(PRESETS)}.")] = None,
    schedule: Schedule = None,
    timezone: Timezone = None,
    restricted: Restricted = False,
    take_over: Annotated[
        bool, typer.Option("--take-over", help="Feed a dataset that has data already.")
    ] = False,
    as_json: AsJson = False,
    **settings: Any,
) -> None:
    """Add a source. Nothing is fetched until its schedule or `source sync` says so."""
    from primarysite.jobs import manage_sources

    with common.database() as connection:
        manage_sources.add(connection, name, type_name, preset, given(settings), restricted, take_over)
        manage_sources.schedule(connection, name, schedule, timezone)
    if (path := settings["path"]) and not Path(path).expanduser().is_dir():
        output.note(f"Warning: {path} is no folder on this machine. The workers must see it.")
    show(name, as_json)


@app.command("set")
@with_settings
def change(
    name: Name, schedule: Schedule = None, timezone: Timezone = None, as_json: AsJson = False, **settings: Any
) -> None:
    """Change a source's settings or schedule. An empty value gives a setting its default."""
    from primarysite.jobs import manage_sources

    with common.database() as connection:
        manage_sources.change(connection, name, given(settings))
        if schedule is not None or timezone:
            manage_sources.schedule(connection, name, schedule, timezone)
    show(name, as_json)


@app.command()
def sync(
    name: Name,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be fetched, and how large it is.")
    ] = False,
    refetch: Annotated[
        bool, typer.Option("--refetch", help="Fetch and read everything, changed or not.")
    ] = False,
    wait: common.Wait = True,
    as_json: AsJson = False,
) -> None:
    """Fetch what changed, and publish it as the dataset's next release."""
    from primarysite.jobs.manage_sources import start_survey, start_sync

    with common.database() as connection:
        job_id = (
            start_survey(connection, name, "plan", refetch)
            if dry_run
            else start_sync(connection, name, refetch)
        )
    common.start(job_id, wait, as_json, source_results.plan if dry_run else source_results.sync)


@app.command()
def approve(name: Name, wait: common.Wait = True, as_json: AsJson = False) -> None:
    """Publish a sync that was held for removing much, if the source is still as it was then."""
    from primarysite.jobs.manage_sources import start_sync

    with common.database() as connection:
        job_id = start_sync(connection, name, approve=True)
    common.start(job_id, wait, as_json, source_results.sync)


@app.command()
def check(name: Name, as_json: AsJson = False) -> None:
    """Try the source's real endpoint, and name what differs from what we expect. Stores nothing."""
    from primarysite.jobs.manage_sources import start_survey

    with common.database() as connection:
        job_id = start_survey(connection, name, "check")
    common.wake_workers()
    result = common.finished(job_id, as_json)
    output.show(result, as_json, source_results.check)
    if result["differences"]:
        raise output.AlreadyShownError("\n".join(result["differences"]))


@app.command("list")
def list_sources(as_json: AsJson = False) -> None:
    """List sources, with their last and next sync."""
    rows = common.listing("SOURCES")
    output.show([{"name": row["source"], **row} for row in rows], as_json, source_results.sources)


@app.command()
def show(name: Name, as_json: AsJson = False) -> None:
    """Show a source's settings and state."""
    from primarysite.store import sources

    with common.database() as connection:
        sources.named(connection, name)
    output.show({"name": name, **common.listing("SOURCES", source=name)[0]}, as_json, source_results.source)


@app.command()
def remove(name: Name, as_json: AsJson = False) -> None:
    """Stop feeding a dataset. Its releases, rules and corrections stay."""
    from primarysite.jobs import manage_sources

    with common.database() as connection:
        manage_sources.remove(connection, name)
    output.tell(
        {"source": name, "is_removed": True}, as_json, f"Removed the source {name}. Its dataset stays."
    )
