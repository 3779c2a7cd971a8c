"""The formats that can be read. A reader's module is imported only when a file needs it."""

import importlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from star.formats.files import File
from star.formats.records import ReadOptions, Record


class Format(NamedTuple):
    """`module` has `read(file, options)`; `signature` is a pattern found in the first text of its files.

    A data set of several tables gives patterns for their names: `main` is the one that `read` is handed.
    """

    module: str
    signature: str
    main: str = ""
    others: str = ""

    def recognises(self, head: str) -> bool:
        return bool(re.search(self.signature, head, re.MULTILINE | re.IGNORECASE))

    def read(self, file: File, options: ReadOptions) -> Iterator[Record]:
        module = importlib.import_module(f"star.formats.{self.module}")
        records: Iterator[Record] = module.read(file, options)
        return records


# The first signature that fits wins, so the more particular come first.
FORMATS = {
    # A line that opens an object, unless the file opens as markup, BibTeX or one JSON document.
    "jsonl": Format("jsonl", r'\A(?!\s*(?:[<@%]|\[\s*\{|[\[{] *$))(?s:.*?)^[ \t]*\{[ \t]*["}]'),
    "bibsonomy": Format(
        "bibsonomy", r"^[^\t\n]+\t[^\t\n]*\t\d+\t[12]\t[^\t\n]*(?:\t[^\t\n]*)?$", "tas", "bookmark|bibtex"
    ),
}
