"""Who may use the API."""

import typer

from primarysite.cli import common, output
from primarysite.cli.output import AsJson

commands = typer.Typer()
tokens = typer.Typer(name="token", help="The API's bearer tokens.")
commands.add_typer(tokens, no_args_is_help=True)


@tokens.command()
def create(name: str, as_json: AsJson = False) -> None:
    """Make a token and print it. It is stored hashed, and cannot be shown again."""
    from primarysite.store import tokens

    with common.database() as connection:
        token = tokens.create(connection, name)
    output.show({"name": name, "token": token}, as_json, lambda _: output.say(token))


@tokens.command()
def revoke(name: str, as_json: AsJson = False) -> None:
    """End a token at once."""
    from primarysite.store import tokens

    with common.database() as connection:
        tokens.revoke(connection, name)
    output.show({"name": name, "is_revoked": True}, as_json, lambda _: output.say(f"Revoked {name}."))


@tokens.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List the tokens in force."""
    from primarysite.store import tokens

    with common.database() as connection:
        output.show(tokens.live(connection), as_json, lambda rows: output.table(rows, ["name", "created_at"]))
