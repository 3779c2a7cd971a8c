"""The formats that can be read. A reader's module is imported only when a file needs it."""

import importlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from star.formats.files import File
from star.formats.records import ReadOptions, Record

HEADER_WITHIN_LINES = 50


class Format(NamedTuple):
    """`module` has `read(file, options)`; `signature` is a pattern found in the first text of its files.

    A data set of several tables gives shell patterns for their names. `read` is handed the first of
    `main` that is there; `others` betray a data set whose main table is missing.
    """

    module: str
    signature: str
    main: tuple[str, ...] = ()
    others: tuple[str, ...] = ()

    def recognises(self, head: str) -> bool:
        return bool(re.search(self.signature, head, re.MULTILINE | re.IGNORECASE))

    def read(self, file: File, options: ReadOptions) -> Iterator[Record]:
        module = importlib.import_module(f"star.formats.{self.module}")
        records: Iterator[Record] = module.read(file, options)
        return records


def _header(*columns: str) -> str:
    """The signature of an early line that names all these columns, in any order."""
    cells = (rf'(?=(?:.*[,;|\t])?[ "]*(?:{column})[ "]*(?:[,;|\t]|$))' for column in columns)
    return rf"\A(?:.*\n){{0,{HEADER_WITHIN_LINES - 1}}}?" + "".join(cells)


# The first signature that fits wins, so the more particular come first.
FORMATS = {
    # A line that opens an object, unless the file opens as markup, BibTeX or one JSON document.
    "jsonl": Format("jsonl", r'\A(?!\s*(?:[<@%]|\[\s*\{|[\[{] *$))(?s:.*?)^[ \t]*\{[ \t]*["}]'),
    "hetrec": Format(
        "hetrec",
        _header("user.?id", "(bookmark|artist|movie).?id", "tag.?id"),
        main=("user_tagged*-timestamps.dat", "user_tagged*.dat"),
        others=("bookmarks.dat", "artists.dat", "movie_tags.dat"),
    ),
    "movielens": Format(
        "movielens",
        _header("user.?id", "movie.?id", "tag") + r"|^\d+::\d+::(?![\d.]+::).+::\d+$",  # not a rating
        main=("tags.csv", "tags.dat"),
        others=("movies.csv", "movies.dat"),
    ),
    "bibsonomy": Format(
        "bibsonomy",
        r"^[^\t\n]+\t[^\t\n]*\t\d+\t[12]\t(?!\d{1,4}\t)[^\t\n]*(?:\t[^\t\n]*)?$",
        main=("tas",),
        others=("bookmark", "bibtex"),
    ),
    "citeulike": Format("citeulike", r"^\d+\|[^|\n]+\|\d{4}-\d\d-\d\d[^|\n]*\|"),
    "tagrec": Format("tagrec", r'^"[^"\n]+";"[^"\n]+";"-?\d*";"|^\w+;\w+;\d{9,13};'),
}
