"""Starting, stopping and checking the services."""

from typing import Any

from primarysite.cli import common, output, source_results
from primarysite.cli.output import AsJson
from primarysite.errors import PrimarysiteError


def up(as_json: AsJson = False) -> None:
    """Start the services that are not running, and migrate the database."""
    from primarysite.local import stack
    from primarysite.settings import load_settings

    stack.up(load_settings())
    status(as_json)


def down(as_json: AsJson = False) -> None:
    """Stop the services. The data stays."""
    from primarysite.local import stack
    from primarysite.settings import load_settings

    stopped = stack.down(load_settings())
    said = f"Stopped {', '.join(stopped)}." if stopped else "Nothing was running."
    output.tell({"stopped": stopped}, as_json, said)


def status(as_json: AsJson = False) -> None:
    """Show which services are running, and warn of a filling disk or a stale backup."""
    from primarysite.jobs import health, presence
    from primarysite.local.status import status
    from primarysite.settings import load_settings
    from primarysite.store import events

    settings = load_settings()
    found: dict[str, Any] = status(settings) | {
        "workers": [],
        "warnings": list(health.disk_warnings(settings)),
    }
    if found["services"]["postgres"]["state"] in ("running", "external"):
        try:
            found["warnings"] += health.warnings(settings)
            alive = presence.alive(settings) or []
            found |= status(settings, {own["service"] for own in alive})
            found["workers"] = [own for own in alive if own["service"] == "worker"]
            with common.database() as connection:
                found |= events.summary(connection)
        except PrimarysiteError as error:
            found["warnings"].append(str(error))
    output.show(found, as_json, _print_status)


def _print_status(status: dict[str, Any]) -> None:
    output.table(
        [{"service": name, **own} for name, own in status["services"].items()], ["service", "state", "pid"]
    )
    output.say(f"\nHome: {status['home']}")
    if status["api_url"]:
        output.say(f"API:  {status['api_url']}")
    for worker in status["workers"] if status["services"]["postgres"]["pid"] is None else []:
        output.say(f"Worker on {worker['host']}: {', '.join(worker['queues'])}")
    if not status["is_up"]:
        output.say("`primarysite up` starts what is stopped.")
    source_results.status(status)
    for warning in status["warnings"]:
        output.say(f"Warning: {warning}")
