"""Erasing a patient who has withdrawn consent."""

from typing import Annotated, Any

import typer

from primarysite.cli import common, output
from primarysite.cli.output import AsJson
from primarysite.errors import PrimarysiteError
from primarysite.wording import count

_NOT_ERASED = "Nothing was erased. --yes erases without asking."


def erase(
    patient: Annotated[str, typer.Argument(help="A patient's id or key, or the id of one of their samples.")],
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose id it is, where several datasets use it.")
    ] = None,
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="The id means this patient in every dataset.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove a patient from every dataset, release, cohort and prediction, for good."""
    from primarysite.jobs.erase import erase
    from primarysite.settings import load_settings
    from primarysite.store import erasure

    with common.database() as connection:
        match = erasure.find(connection, patient, dataset, everywhere)
        found = erasure.described(connection, match)
    if as_json and not yes:
        output.print_json(found | {"is_erased": False, "error": _NOT_ERASED})
        raise output.AlreadyShownError(_NOT_ERASED)
    if not as_json:
        _print_match(found)
    if not yes and not _is_confirmed():
        raise PrimarysiteError(_NOT_ERASED)
    output.show(erase(load_settings(), match) | {"is_erased": True}, as_json, _print_outcome)


def _is_confirmed() -> bool:
    try:
        return typer.confirm("\nErase all of this? It cannot be undone")
    except typer.Abort:
        output.say()
        return False


def _print_match(found: dict[str, Any]) -> None:
    output.table(found["samples"], ["dataset", "patient_id", "sample_id"])
    output.say(f"\n{count(found['assays'], 'assay')} and {count(found['predictions'], 'prediction')}.")
    for key, title in (
        ("cohorts", "In the cohorts"),
        ("models", "Models that trained on them"),
        ("withdrawn", "Models that hold their values, and are withdrawn with them"),
    ):
        if found[key]:
            output.say(f"{title}: {', '.join(found[key])}.")


def _print_outcome(result: dict[str, Any]) -> None:
    output.say("\nErased. Later ingests, syncs and restores leave this patient out.")
    if result["cancelled_jobs"]:
        output.say(
            f"Cancelled jobs {output.cell(result['cancelled_jobs'])}, which read them. Submit them again."
        )
    if result["backups"]:
        output.say(f"These backups may still hold their data: {', '.join(result['backups'])}.")
    output.say(
        f"Keep {result['erasures']} with any backup that is stored elsewhere, for `restore --erasures`."
    )
