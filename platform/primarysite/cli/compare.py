"""Comparing recipes, and a model's analyses."""

import typer

commands = typer.Typer()
