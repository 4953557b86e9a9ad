"""Opening the pages, reports and exports."""

import typer

commands = typer.Typer()
