"""`star related`."""

import json
from pathlib import Path

import click

from star.cli.common import collection_option, open_collection, warn
from star.cli.suggest import print_answer


@click.command()
@click.argument("tag")
@click.option("--user", help="Count this user's private posts too [default: the collection's sole user].")
@click.option("--limit", type=int, default=10, metavar="N", show_default=True, help="How many tags.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@collection_option
def related(tag: str, user: str | None, limit: int, as_json: bool, folder: Path) -> None:
    """List the tags that are used like TAG."""
    with open_collection(folder) as collection:
        answer = collection.related(tag, user=user, limit=limit)
    if not answer:
        warn(f"no other tag shares a resource with {tag!r}")
    if as_json:
        click.echo(json.dumps(answer.as_json(), ensure_ascii=False))
    else:
        print_answer(answer)
