"""Starting, stopping and checking the services."""

from typing import Any

from primarysite.cli import output
from primarysite.cli.output import AsJson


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
    output.show({"stopped": stopped}, as_json, lambda _: output.say(said))


def status(as_json: AsJson = False) -> None:
    """Show which services are running, and where."""
    from primarysite.local.status import status
    from primarysite.settings import load_settings

    output.show(status(load_settings()), as_json, _print_status)


def _print_status(status: dict[str, Any]) -> None:
    output.table(
        [{"service": name, **own} for name, own in status["services"].items()], ["service", "state", "pid"]
    )
    output.say(f"\nHome: {status['home']}")
    if status["api_url"]:
        output.say(f"API:  {status['api_url']}")
    if not status["is_up"]:
        output.say("`primarysite up` starts what is stopped.")
