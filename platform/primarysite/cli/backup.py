"""Backup, restore and upgrade."""

import typer

commands = typer.Typer()
