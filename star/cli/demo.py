"""`star demo`."""

from pathlib import Path

import click

from star.cli.common import collection_option
from star.cli.suggest import print_answer

SAMPLE = Path(__file__).parents[1] / "demo.jsonl"
_QUESTIONS = (
    ("developer", "A fast full-text search engine in Python"),
    ("researcher", "A fast full-text search engine in Python"),
    ("cook", "Wholemeal sourdough bread"),
)


@click.command()
@collection_option
def demo(folder: Path) -> None:
    """Suggest tags from a small bundled sample, offline. Your collection is not touched."""
    import tempfile

    from star.collection import Collection
    from star.formats.reading import read
    from star.formats.records import Entry

    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        Collection(scratch) as collection,
    ):
        changes = collection.merge(record.post for record in read(SAMPLE) if isinstance(record, Entry))
        click.echo(f"Indexed {changes.added} sample bookmarks (made up, with model-labelled tags).")
        for user, title in _QUESTIONS:
            click.echo(f'\n$ star suggest --user {user} --title "{title}" --limit 3 --explain')
            print_answer(collection.suggest(user=user, title=title, limit=3, explain=True), neighbours=0)
    click.echo(f"\nEach user gets tags in their own words. `star index FILE` puts your own posts in {folder}.")
