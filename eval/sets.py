"""The benchmark sets, read from `STAR_BENCHMARK` or else from `shared/benchmark` beside the checkout."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from star import Collection, Post
from star.exporting import export
from star.formats.reading import read
from star.formats.records import Entry

FOLDER = Path(os.environ.get("STAR_BENCHMARK", Path(__file__).parents[2] / "shared" / "benchmark"))
TEXT_SETS = ("bookmarks", "bibsonomy-text", "lobsters")
ALL_SETS = ("bookmarks", "bibsonomy-text", "bibsonomy-core", "lobsters", "lastfm")


def path(name: str, part: str) -> Path:
    return FOLDER / name / f"{part}.jsonl.gz"


def load(name: str, part: str) -> list[Post]:
    return posts_in(path(name, part))


def posts_in(file: Path) -> list[Post]:
    return [record.post for record in read(file) if isinstance(record, Entry)]


def save(posts: Iterable[Post], file: Path) -> Path:
    with file.open("wb") as lines:
        lines.writelines(export(posts, "jsonl"))
    return file


def suggest_options(post: Post) -> list[str]:
    """What asks `star suggest` about the post without requesting its page."""
    given = [f"--{name}={value}" for name in ("user", "resource", "title", "text") if (value := getattr(post, name))]
    return [*given, "--no-fetch", *[post.url] * bool(post.url)]


@contextmanager
def collection_of(posts: Iterable[Post]) -> Iterator[Collection]:
    with tempfile.TemporaryDirectory() as folder, Collection(folder) as collection:
        collection.merge(posts, refresh=False)
        yield collection


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, a row at a time."""

    def line(cells: Sequence[object]) -> None:
        print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)

    line(header)
    line(["---"] * len(header))
    for row in rows:
        line(row)
    print()
