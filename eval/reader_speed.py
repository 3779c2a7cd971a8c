"""Each reader's CPU time and memory at 10,000 and 100,000 entries, beside the bare parser of its format.

    python -m eval.reader_speed [FORMAT]...

The entries are the `bookmarks` training posts, repeated under new addresses. Each run has a process of its own.
"""

import csv
import json
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace
from html.parser import HTMLParser
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

import orjson
import rispy
from bibtexparser.entrypoint import parse_string
from lxml import etree

from eval.sets import load, print_table
from star import Post
from star.exporting import export
from star.formats.reading import read
from star.formats.records import Entry

SIZES = (10_000, 100_000)
RUNS = 2


def pinboard(post: Post) -> dict[str, str]:
    date = post.time.strftime("%Y-%m-%dT%H:%M:%SZ") if post.time else ""
    return {
        "href": post.url,
        "description": post.title,
        "extended": post.text,
        "time": date,
        "tag": " ".join(post.tags),
    }


def as_xml(posts: list[Post]) -> str:
    elements = (" ".join(f"{name}={quoteattr(value)}" for name, value in pinboard(post).items()) for post in posts)
    return "<posts>\n" + "".join(f"<post {attributes}/>\n" for attributes in elements) + "</posts>"


def as_bibtex(posts: list[Post]) -> str:
    return "".join(
        f'@article{{k{n},\n  author = {{M{{\\"u}}ller, Ann and Lee, Bo}},\n  title = {{{p.title}}},\n  year = 2020,\n'
        f"  url = {{{p.url}}},\n  abstract = {{{p.text}}},\n  keywords = {{{', '.join(p.tags)}}}\n}}\n\n"
        for n, p in enumerate(posts)
    )


def as_ris(posts: list[Post]) -> str:
    return "".join(
        f"TY  - JOUR\nAU  - Müller, Ann\nAU  - Lee, Bo\nTI  - {p.title}\nPY  - 2020\nUR  - {p.url}\nAB  - {p.text}\n"
        + "".join(f"KW  - {tag}\n" for tag in p.tags)
        + "ER  - \n\n"
        for p in posts
    )


def exported(name: str) -> Callable[[list[Post]], str]:
    return lambda posts: b"".join(export(posts, name)).decode()


def bare_html(path: Path) -> Any:
    """Given the whole file, lxml stops at its depth limit, because the entries are never closed."""
    links = []

    class Parser(HTMLParser):
        def handle_starttag(self, tag: str, attrs: Any) -> None:
            if tag == "a":
                links.append(dict(attrs))

    Parser().feed(path.read_text("utf-8"))
    return links


def bare_csv(path: Path) -> Any:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


FORMATS: dict[str, tuple[Callable[[list[Post]], str], str, Callable[[Path], Any]]] = {
    "html": (exported("html"), "html.parser", bare_html),
    "csv": (exported("csv"), "csv.DictReader", bare_csv),
    "json": (lambda posts: json.dumps(list(map(pinboard, posts))), "json", lambda path: json.loads(path.read_bytes())),
    "xml": (as_xml, "lxml", lambda path: [dict(element.items()) for element in etree.parse(path).iter("post")]),
    "bibtex": (as_bibtex, "bibtexparser", lambda path: parse_string(path.read_text("utf-8")).entries),
    "ris": (as_ris, "rispy", lambda path: rispy.loads(path.read_text("utf-8"))),
    "jsonl": (exported("jsonl"), "orjson", lambda path: list(map(orjson.loads, path.read_bytes().splitlines()))),
}


def write(name: str, size: int, path: Path) -> None:
    def plain(text: str) -> str:
        return " ".join(text.translate(dict.fromkeys(map(ord, "{}\\@"))).split())

    posts = [
        replace(p, url=f"{plain(p.url)}/{n}", title=plain(p.title), text=plain(p.text), tags=list(map(plain, p.tags)))
        for n, p in enumerate(islice(cycle(load("bookmarks", "train")), size))
    ]
    path.write_text(FORMATS[name][0](posts), "utf-8", newline="")


def measure(name: str, size: int, path: Path, bare: bool) -> tuple[float, float]:
    """CPU seconds, and the growth of the peak memory in MB."""
    memory, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    count = len(FORMATS[name][2](path)) if bare else sum(isinstance(record, Entry) for record in read(path))
    if count != size:
        raise AssertionError(f"{name}: read {count} of {size}")
    return time.process_time() - start, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - memory) / 1024


def making_posts() -> float:
    """CPU seconds to make and check the posts alone, which every reader does and no bare parser."""
    fields = [asdict(post) for post in load("bookmarks", "train")]
    start = time.process_time()
    for values in islice(cycle(fields), SIZES[-1]):
        Post(**values)
    return time.process_time() - start


def rows(names: list[str]) -> Iterator[list[object]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        path = Path(folder, "posts")
        for name in names:
            ours = []
            for size in SIZES:
                pool.submit(write, name, size, path).result()
                ours.append(min(pool.submit(measure, name, size, path, False).result() for _ in range(RUNS)))
            bare, _ = min(pool.submit(measure, name, SIZES[-1], path, True).result() for _ in range(RUNS))
            seconds, memory = (" → ".join(f"{run[i]:.{2 - 2 * i}f}" for run in ours) for i in (0, 1))
            yield [name, seconds, memory, FORMATS[name][1], f"{bare:.2f}", f"{ours[-1][0] / bare:.1f}"]


if __name__ == "__main__":
    print_table(["Format", "Seconds", "MB", "Bare parser", "Its seconds", "Ratio"], rows(sys.argv[1:] or list(FORMATS)))
    print(f"Making {SIZES[-1]:,} posts from ready values: {making_posts():.2f} seconds")
