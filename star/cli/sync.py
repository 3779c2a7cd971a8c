"""`star sync`."""

import click


@click.command()
def sync() -> None:
    """Being built."""
