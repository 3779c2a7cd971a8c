"""`star tag`."""

import click


@click.command()
def tag() -> None:
    """Tag the untagged entries of an export."""
    raise click.ClickException("not built yet")
