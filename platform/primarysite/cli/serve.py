"""The services, each as one foreground process."""

import typer

commands = typer.Typer()
