"""Who may use the platform, what they may see, and what they did."""

import re
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Annotated

import typer

from primarysite.cli import common, output
from primarysite.cli.output import AsJson
from primarysite.errors import NotFoundError

commands = typer.Typer()
tokens = typer.Typer(name="token", help="The API's bearer tokens.")
analysts = typer.Typer(name="analyst", help="Logins for psql, R or a BI tool.")
datasets = typer.Typer(name="dataset", help="Datasets, and who may see them.")
for group in (tokens, analysts, datasets):
    commands.add_typer(group, no_args_is_help=True)

Who = Annotated[
    str, typer.Argument(help="An analyst, a token, oidc:SUBJECT, or console for `sql` and `open`.")
]
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class Role(StrEnum):
    READ = "read"
    SUBMIT = "submit"
    ADMIN = "admin"


def _moment(text: str, option: str, direction: int) -> datetime:
    """A date, a time, or a span such as 90d from now."""
    try:
        if span := re.fullmatch(r"([0-9]+) *([smhdw])", text.strip().lower()):
            return datetime.now(UTC) + direction * timedelta(**{_UNITS[span[2]]: int(span[1])})
        return datetime.fromisoformat(text.strip()).astimezone(UTC)
    except (ValueError, OverflowError):
        raise typer.BadParameter(
            "Write a span, such as 12h or 90d, or a date as YYYY-MM-DD.", param_hint=option
        ) from None


@tokens.command()
def create(
    name: str,
    role: Annotated[
        Role, typer.Option(case_sensitive=False, help="submit can start jobs; admin can stop anyone's.")
    ] = Role.READ,
    expires: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Such as 90d, 12h or 2030-06-30.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a token and print it. It is stored hashed, and cannot be shown again."""
    from primarysite.store import tokens

    with common.database() as connection:
        expires_at = None if expires is None else _moment(expires, "--expires", 1)
        if expires_at and expires_at <= datetime.now(UTC):
            raise typer.BadParameter("That time has passed.", param_hint="--expires")
        token = tokens.create(connection, name, role.value, expires_at)
    result = {"name": name, "token": token, "role": role.value, "expires_at": expires_at}
    output.tell(result, as_json, token)


@tokens.command()
def revoke(name: str, as_json: AsJson = False) -> None:
    """End a token at once."""
    from primarysite.store import tokens

    with common.database() as connection:
        tokens.revoke(connection, name)
    output.tell({"name": name, "is_revoked": True}, as_json, f"Revoked {name}.")


@tokens.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List the tokens in force."""
    from primarysite.store import tokens

    with common.database() as connection:
        output.show_table(tokens.live(connection), as_json, ["name", "role", "created_at", "expires_at"])


@analysts.command()
def add(
    name: str,
    connections: Annotated[int, typer.Option(min=1, max=1000, help="How many may be open at once.")] = 5,
    timeout: Annotated[
        int, typer.Option(min=1, max=7 * 86400, metavar="SECONDS", help="The longest that a query may run.")
    ] = 600,
    as_json: AsJson = False,
) -> None:
    """Make a login that reads schema analytics, and print its URL. The password cannot be shown again."""
    from primarysite.store import analysts

    with common.database() as connection:
        login, url = analysts.add(connection, name, connections, timeout)
        if analysts.can_write(connection, login):
            output.note(
                "This server lets every login store large objects or tables. Have a superuser run what "
                "`primarysite analyst harden` prints."
            )
    result = {
        "name": name,
        "login": login,
        "url": url,
        "connections": connections,
        "timeout_seconds": timeout,
    }
    output.tell(result, as_json, url)


@analysts.command()
def remove(name: str, as_json: AsJson = False) -> None:
    """Remove a login and its grants, and end its sessions."""
    from primarysite.store import analysts

    with common.database() as connection:
        analysts.remove(connection, name)
    output.tell({"name": name, "is_removed": True}, as_json, f"Removed {name}.")


@analysts.command("list")
def list_analysts(as_json: AsJson = False) -> None:
    """List the analysts, with their limits."""
    from primarysite.store import analysts

    with common.database() as connection:
        output.show_table(
            analysts.listed(connection),
            as_json,
            ["name", "login", "connections", "timeout_seconds", "created_at"],
        )


@analysts.command()
def harden(as_json: AsJson = False) -> None:
    """Print the SQL with which a superuser of your own server keeps analysts from writing."""
    from primarysite.store import analysts

    with common.database() as connection:
        statements = analysts.hardening(analysts.owner(connection))
    output.tell(statements, as_json, ";\n".join(statements) + ";")


@datasets.command("list")
def list_datasets(as_json: AsJson = False) -> None:
    """List the datasets, and who has a grant for each."""
    from primarysite.store import grants

    with common.database() as connection:
        output.show_table(grants.datasets(connection), as_json, ["dataset", "is_restricted", "granted_to"])


@datasets.command()
def restrict(
    name: str,
    create: Annotated[bool, typer.Option("--create", help="Make it, empty, if there is none.")] = False,
    as_json: AsJson = False,
) -> None:
    """Hide a dataset from every analyst and token that has no grant for it."""
    from primarysite.store import grants, names
    from primarysite.store.tables.data import Dataset

    with common.database() as connection:
        try:
            grants.restrict(connection, (names.ensure if create else names.id_of)(connection, Dataset, name))
        except NotFoundError as error:  # Making it unasked would leave a misspelt one open.
            raise NotFoundError(f"{error} --create makes it, restricted from the start.") from None
    _show_dataset(name, as_json)


@datasets.command()
def unrestrict(name: str, as_json: AsJson = False) -> None:
    """Show a dataset to every analyst and token again."""
    from primarysite.store import grants

    with common.database() as connection:
        grants.unrestrict(connection, name)
    _show_dataset(name, as_json)


@datasets.command()
def grant(name: str, who: Who, as_json: AsJson = False) -> None:
    """Let someone see a restricted dataset."""
    from primarysite.store import grants

    with common.database() as connection:
        grants.grant(connection, name, who)
    _show_dataset(name, as_json)


@datasets.command("revoke")
def revoke_grant(name: str, who: Who, as_json: AsJson = False) -> None:
    """Take a grant back."""
    from primarysite.store import grants

    with common.database() as connection:
        grants.revoke(connection, name, who)
    _show_dataset(name, as_json)


def _show_dataset(name: str, as_json: bool) -> None:
    from primarysite.store import grants

    with common.database() as connection:
        (dataset,) = (own for own in grants.datasets(connection) if own["dataset"] == name)
    said = f"{name} is open to every analyst and token."
    if dataset["is_restricted"]:
        said = f"{name} is restricted. It is granted to {', '.join(dataset['granted_to']) or 'nobody'}."
    output.tell(dataset, as_json, said)


@commands.command()
def audit(
    actor: Annotated[str | None, typer.Option(help="An account, token:NAME or oidc:SUBJECT.")] = None,
    action: Annotated[
        str | None, typer.Option(help="Such as ingest, train, promote, grant, export or erase.")
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="WHEN", help="Such as 7d or 2030-06-30.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, max=2**31, help="Only the last so many.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show who did what, oldest first."""
    from primarysite.store import audit

    with common.database() as connection:
        entries = audit.entries(
            connection, actor, action, _moment(since, "--since", -1) if since else None, limit=limit
        )
    output.show_table(entries[::-1], as_json, ["created_at", "actor", "action", "subject", "details"])
