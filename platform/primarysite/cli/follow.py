"""Models that are retrained on each new snapshot, and what comes of their challengers."""

from typing import TYPE_CHECKING, Annotated

import typer

from primarysite.cli import common, output, source_results
from primarysite.cli.output import AsJson
from primarysite.errors import PrimarysiteError

if TYPE_CHECKING:
    from sqlalchemy import Connection

commands = typer.Typer()


@commands.command()
def follow(
    model: str,
    cohort: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default, the one it was trained on.")
    ] = None,
    approval: Annotated[
        bool, typer.Option("--approval", help="A better version waits for `model approve`.")
    ] = False,
    stop: Annotated[bool, typer.Option("--stop", help="Follow no longer.")] = False,
    as_json: AsJson = False,
) -> None:
    """Retrain a model after each release, and promote the new version if it is better."""
    from primarysite.store import audit, followers

    with common.database() as connection:
        if stop:
            followers.unfollow_model(connection, model)
        else:
            cohort = followers.follow_model(connection, model, cohort, approval)
            followers.start_snapshot(connection, cohort)
        result = {"model": model, "cohort": None if stop else cohort, "needs_approval": approval}
        audit.record(connection, "unfollow" if stop else "follow", model, result)
    common.wake_workers()
    said = f"{model} follows no cohort." if stop else f"{model} follows {cohort}, which follows its datasets."
    output.tell(result, as_json, said)


@commands.command()
def challenges(model: str, as_json: AsJson = False) -> None:
    """List a model's challengers, and show the last one's comparison and the calls that it changes."""
    found = common.listing_of("CHALLENGES", model=model)
    for last in found[-1:]:
        last["changed_calls"] = common.listing("CHALLENGE_CALLS", challenge_id=last["id"])
    output.show(found, as_json, source_results.challenges)


@commands.command()
def approve(model: str, as_json: AsJson = False) -> None:
    """Promote the challenger that is waiting."""
    from primarysite.store.challenges import decide

    with common.database() as connection:
        number = decide(connection, model, "promoted").challenger
        _promote(connection, model, number, "model_promoted")
    _show_serving(model, number, as_json)


@commands.command()
def reject(model: str, as_json: AsJson = False) -> None:
    """Turn down the challenger that is waiting."""
    from primarysite.store import audit, models
    from primarysite.store.challenges import decide

    with common.database() as connection:
        audit.record(connection, "reject", f"{model}@{decide(connection, model, 'rejected').challenger}")
        number = models.version_named(connection, model).number
    _show_serving(model, number, as_json)


@commands.command()
def rollback(model: str, as_json: AsJson = False) -> None:
    """Make the version that served before serve again."""
    from primarysite.store import names
    from primarysite.store.challenges import supersede, version_before
    from primarysite.store.tables.models import Model

    with common.database() as connection:
        model_id = names.id_of(connection, Model, model)
        names.lock(connection, Model, model_id)
        if (number := version_before(connection, model_id)) is None:
            raise PrimarysiteError(f"No version of {model} served before the one that serves now.")
        supersede(connection, model_id)
        _promote(connection, model, number, "model_rolled_back")
    _show_serving(model, number, as_json)


def _promote(connection: "Connection", model: str, number: int, event: str) -> None:
    from primarysite.store import events, followers, models

    version = models.version_named(connection, f"{model}@{number}")
    followers.promote(connection, version)
    events.add(connection, event, model, f"{model}@{number} serves.", models.datasets_of(connection, version))


def _show_serving(model: str, number: int, as_json: bool) -> None:
    common.wake_workers()
    result = {"model": model, "version": number, "is_promoted": True}
    output.tell(result, as_json, f"{model} means {model}@{number}.")
