"""Backup, restore and upgrade."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from primarysite.cli import common, output, results
from primarysite.cli.erase import erase
from primarysite.cli.output import AsJson
from primarysite.errors import PrimarysiteError
from primarysite.wording import count

commands = typer.Typer()
commands.command()(erase)


def _check_new(file: Path, hint: str, force: bool = False) -> None:
    if not file.parent.is_dir():
        raise typer.BadParameter(f"There is no folder {file.parent}.", param_hint=hint)
    if file.exists() and not file.is_file():
        raise typer.BadParameter(
            f"{file} is not a file. Name one, such as primarysite.backup.", param_hint=hint
        )
    if file.exists() and file.stat().st_size and not force:
        raise typer.BadParameter(f"{file} exists. Choose another name.", param_hint=hint)


@commands.command()
def backup(
    file: Annotated[
        Path | None, typer.Argument(help="With --schedule, a folder on the worker's host.")
    ] = None,
    schedule: Annotated[str | None, typer.Option(metavar="CRON", help="Such as '0 2 * * *', or off.")] = None,
    timezone: Annotated[str, typer.Option(help="Of the schedule.")] = "UTC",
    keep: Annotated[int, typer.Option(min=1, help="How many scheduled backups to keep.")] = 7,
    force: Annotated[bool, typer.Option("--force", help="Overwrite FILE.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write all that is stored to one file, while jobs go on."""
    from primarysite.store.backups import back_up

    if schedule is not None:
        _schedule(schedule, timezone, file, keep, as_json)
        return
    if file is None:
        raise typer.BadParameter("Name the file to write, or pass --schedule.", param_hint="FILE")
    _check_new(file, "FILE", force)
    with common.progress_bar() as progress:
        result = back_up(common.engine(), file, progress)
    said = f"Wrote {count(result['rows'], 'row')} to {file} ({result['bytes'] / 1e6:,.1f} MB)."
    output.tell(result, as_json, said)


def _schedule(cron: str, timezone: str, folder: Path | None, keep: int, as_json: bool) -> None:
    from primarysite.store import audit, schedules

    if folder and folder.is_file():
        raise typer.BadParameter(f"{folder} is a file, and a schedule needs a folder.", param_hint="FILE")
    parameters = {"folder": folder and str(folder.absolute()), "keep": keep}
    with common.database() as connection:
        if cron.strip().lower() == "off":
            schedules.remove(connection, "backup")
            next_at = None
        else:
            next_at = schedules.put(connection, "backup", cron, "backup", parameters, timezone=timezone)
        audit.record(connection, "schedule", "backup", {"cron": cron, **parameters})
    said = f"The next backup is at {output.cell(next_at)}." if next_at else "No backups are scheduled."
    output.tell({"next_at": next_at, **parameters}, as_json, said)


@commands.command()
def restore(
    file: Path,
    replace: Annotated[
        bool, typer.Option("--replace", help="Discard all that this installation holds.")
    ] = False,
    erasures: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="A list of erasures, or a later backup, whose patients to leave out."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Fill an empty installation from a backup of this or any earlier release."""
    from primarysite.jobs.erase import home_list
    from primarysite.local import stack
    from primarysite.settings import load_settings
    from primarysite.store.backup_file import opened, read_erasures
    from primarysite.store.rebuilding import check_may_clear
    from primarysite.store.restore import restore

    settings = load_settings()
    own = [path for path in [home_list(settings)] if path.exists()]
    digests = {digest for path in [*own, *(erasures or [])] for digest in read_erasures(path)}
    with opened(file):  # A refusal must not stop the services, and with them the running jobs.
        if _is_current():
            with common.database() as connection:
                check_may_clear(connection, replace)
    with stack.database_alone(settings), common.progress_bar() as progress:
        result = restore(common.engine(), file, replace, digests, progress)
    output.show(result, as_json, _print_restored)


def _is_current() -> bool:
    """Whether the database is running, with this release's schema."""
    try:
        with common.database():
            return True
    except PrimarysiteError:
        return False


def _print_restored(result: dict[str, Any]) -> None:
    output.say(f"Restored {count(result['rows'], 'row')}, as they were at {result['created_at']}.")
    results.erased(result)
    for name, login in result["new_logins"].items():
        output.say(f"The login of {name} is taken on this server. It is now {login}, with the same password.")
    output.say("`primarysite up` starts any service that is stopped.")


@commands.command()
def upgrade(
    file: Annotated[
        Path | None,
        typer.Option("--backup", metavar="FILE", help="By default, in PRIMARYSITE_BACKUP_FOLDER."),
    ] = None,
    no_backup: Annotated[bool, typer.Option("--no-backup", help="You have made one otherwise.")] = False,
    as_json: AsJson = False,
) -> None:
    """Back the database up, and migrate it to this release's schema."""
    from primarysite.local import stack
    from primarysite.settings import load_settings
    from primarysite.store.upgrade import upgrade

    if file:
        _check_new(file, "--backup")
    settings = load_settings()
    with (
        nullcontext() if _is_current() else stack.database_alone(settings),
        common.progress_bar() as progress,
    ):
        result = upgrade(settings, file, not no_backup, progress)
    output.show(result, as_json, _print_upgraded)


def _print_upgraded(result: dict[str, Any]) -> None:
    if result["backup"]:
        output.say(f"Backed up to {result['backup']}.")
    if result["from"] in (None, result["schema"]):
        output.say(f"The database has schema {result['schema']}, which is this release's.")
    else:
        output.say(f"Migrated from schema {result['from']} to {result['schema']}.")
