"""Read any supported file, folder or archive as a stream of records."""

import re
from collections.abc import Iterator
from pathlib import Path

from star.errors import InputError
from star.formats.files import File
from star.formats.opening import Source, opened
from star.formats.records import Entry, Problem, ReadOptions, Record
from star.formats.registry import FORMATS, Format

__all__ = ["FORMATS", "choose", "read"]

_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a\ue000-\uf8ff]")  # the last range is binary read as UTF-16


def read(path: Path, options: ReadOptions = ReadOptions()) -> Iterator[Record]:  # noqa: B008
    """An Entry for each good record and a Problem for each bad one, in file order. `-` is standard input.

    A broken container raises InputError, possibly after some records: the caller must then undo them.
    """
    if options.format is not None and options.format not in FORMATS:
        raise InputError(f"unknown format {options.format!r}; use one of {', '.join(FORMATS)}")
    with opened(Path(path)) as source:
        file, format_ = choose(source, options.format)
        file.progress = options.progress
        usable = False
        first: Problem | None = None
        for record in format_.read(file, options):
            if type(record) is Entry:
                usable = True
            elif first is None and isinstance(record, Problem):
                first = record
            yield record
        if not usable:
            cause = f"; the first problem is at {first.place}: {first.reason}" if first else " in it"
            raise InputError(f"{source.label}: no usable record{cause}")


def choose(source: Source, name: str | None = None) -> tuple[File, Format]:
    """The file to read and its format, which is the named one if a name is given."""
    formats = [FORMATS[name]] if name else list(FORMATS.values())
    if len(source.files) != 1:
        return _choose_member(source, formats)
    file = source.files[0]
    if fault := _fault(file.head):
        raise InputError(f"{file.label}: {fault}")
    if format_ := formats[0] if name else _recognise(file, formats):
        return file, format_
    for format_ in formats:
        if file.is_named(*format_.others):
            raise InputError(
                f"{file.label}: one table of a data set; name the folder that also holds '{format_.main[0]}'"
            )
    if file.head.lstrip().startswith(("[", "{")):
        raise InputError(f"{file.label}: JSON in an unknown layout; write one post a line (JSON Lines)")
    raise InputError(f"{file.label}: format not recognised; --format takes {', '.join(FORMATS)}")


def _recognise(file: File, formats: list[Format]) -> Format | None:
    head = file.head
    return None if _fault(head) else next((format_ for format_ in formats if format_.recognises(head)), None)


def _fault(head: str) -> str:
    if not head.strip():
        return "the file is empty"
    if len(_BINARY.findall(head)) > 2 + len(head) // 50:
        return "this is a binary file, not posts; export them as text"
    return ""


def _choose_member(source: Source, formats: list[Format]) -> tuple[File, Format]:
    """A data set's main table, else the one file of a known format."""
    mains = [(file, f) for f in formats for name in f.main for file in source.files if file.is_named(name)]
    by_folder: dict[tuple[str, Format], File] = {}
    for file, format_ in mains:
        if _recognise(file, [format_]):
            by_folder.setdefault((file.label.removesuffix(file.name), format_), file)
    singles = [format_ for format_ in formats if not format_.main]
    found = [(file, format_) for (_, format_), file in by_folder.items()]
    found = found or [(file, f) for file in source.files if (f := _recognise(file, singles))]
    if len(found) == 1:
        return found[0]
    if found:
        names = ", ".join(file.label.removeprefix(source.label + "/") for file, _ in found[:5])
        raise InputError(f"{source.label}: holds {len(found)} files of posts ({names}); name one of them")
    for format_ in formats:
        if any(file.is_named(*format_.others) for file in source.files):
            for main in mains:
                if main[1] is format_:
                    return main  # its reader says best what is wrong with it
            raise InputError(f"{source.label}: the table '{format_.main[0]}' is missing")
    raise InputError(f"{source.label}: holds no file in a known format ({', '.join(FORMATS)})")
