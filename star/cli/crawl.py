"""`star crawl`."""

from pathlib import Path

import click

from star.cli.common import collection_option, counted, open_collection, plain


@click.command()
@click.option("--user", help="Only this user's posts.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Stop after N pages.")
@click.option("--retry", is_flag=True, help="Also try the pages that failed for good, such as a 404.")
@click.option("--allow-private", is_flag=True, help="Also request addresses that are not public; implies --retry.")
@collection_option
def crawl(user: str | None, limit: int | None, retry: bool, allow_private: bool, folder: Path) -> None:
    """Fetch the pages of posts that lack text. Run it again to resume."""
    import sys

    from tqdm import tqdm

    fetched = failed = 0
    with open_collection(folder) as collection, tqdm(unit=" pages", disable=None, leave=False) as bar:
        for url, failure, bar.total in collection.crawl(
            user=user, retry=retry, allow_private=allow_private, limit=limit
        ):
            bar.update()
            fetched, failed = fetched + (failure is None), failed + (failure is not None)
            if failure:
                bar.write(plain(f"{url}: {failure}"), sys.stderr)
    click.echo(f"{counted(fetched, 'page')} fetched, {failed:,} failed")
