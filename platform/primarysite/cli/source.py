"""Sources and their syncs."""

import typer

commands = typer.Typer()
