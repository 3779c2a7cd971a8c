"""`star info`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from star.cli.common import collection_option, open_collection, plain


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@collection_option
def info(as_json: bool, folder: Path) -> None:
    """Show the collection at a glance."""
    with open_collection(folder) as collection:
        overview = collection.info()
    if as_json:
        click.echo(json.dumps({"folder": str(collection.folder)} | asdict(overview), ensure_ascii=False))
        return
    lines = {
        "collection": str(collection.folder),
        "posts": f"{overview.posts:,} ({overview.untagged:,} untagged, {overview.private:,} private)",
        "users": f"{overview.users:,}",
        "resources": f"{overview.resources:,}",
        "tags": f"{overview.tags:,}",
        "top tags": ", ".join(f"{tag} ({count:,})" for tag, count in overview.top_tags),
        "crawled": f"{overview.crawled:,} ({overview.failed_pages:,} failed)",
    }
    for name, value in lines.items():
        click.echo(f"{name:<12}{plain(value)}")
