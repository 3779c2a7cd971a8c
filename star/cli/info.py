"""`star info`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from star.cli.common import collection_option, open_collection, plain

_DUPLICATES_SHOWN = 10


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--all-duplicates", is_flag=True, help="List every group of likely duplicate tags.")
@collection_option
def info(as_json: bool, all_duplicates: bool, folder: Path) -> None:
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
        "top tags": _listed(overview.top_tags),
        "crawled": f"{overview.crawled:,} ({overview.failed_pages:,} failed)",
    }
    for name, value in lines.items():
        click.echo(f"{name:<12}{plain(value)}")
    if groups := overview.likely_duplicates:
        click.echo("\nLikely duplicate tags; merge them with `star retag OLD NEW`:")
        shown = groups if all_duplicates else groups[:_DUPLICATES_SHOWN]
        for group in shown:
            click.echo(f"  {plain(_listed(group))}")
        if len(groups) > len(shown):
            click.echo(f"  … and {len(groups) - len(shown):,} more (--all-duplicates)")


def _listed(tags: list[tuple[str, int]]) -> str:
    return ", ".join(f"{tag} ({count:,})" for tag, count in tags)
