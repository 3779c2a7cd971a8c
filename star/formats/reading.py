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

_BINARY = re.compile(r"[\x00-\x08\x0e-\x1a]")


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
    if not source.lone:
        return _choose_member(source, formats)
    file = source.files[0]
    format_ = _recognise(file, formats)
    if format_ is None and (fault := _fault(file)):
        raise InputError(f"{file.label}: {fault}")
    if format_ := format_ or (formats[0] if name else None):
        return file, format_
    if any(format_.others and file.is_named(format_.others) for format_ in formats):
        raise InputError(f"{file.label}: this is one table of a data set; name the folder that holds it")
    raise InputError(f"{file.label}: format not recognised; --format takes {', '.join(FORMATS)}")


def _recognise(file: File, formats: list[Format]) -> Format | None:
    head = file.head
    return None if _fault(file) else next((format_ for format_ in formats if format_.recognises(head)), None)


def _fault(file: File) -> str:
    head = file.head
    if not head.strip():
        return "the file is empty"
    if len(_BINARY.findall(head)) > 2 + len(head) // 50:
        return "this is a binary file, not posts; export them as text"
    return ""


def _choose_member(source: Source, formats: list[Format]) -> tuple[File, Format]:
    """A data set's main table, else the one file of a known format."""
    data_sets = [format_ for format_ in formats if format_.main]
    mains = [(file, f) for file in source.files for f in data_sets if file.is_named(f.main)]
    found = [(file, format_) for file, format_ in mains if _recognise(file, [format_])]
    if not found:
        singles = [format_ for format_ in formats if not format_.main]
        found = [(file, f) for file in source.files if (f := _recognise(file, singles))]
    found = found or mains[:1]  # its reader says best what is wrong with it
    if len(found) == 1:
        return found[0]
    if found:
        names = ", ".join(file.label.removeprefix(source.label + "/") for file, _ in found[:5])
        raise InputError(f"{source.label}: holds {len(found)} files of posts ({names}); name one of them")
    for format_ in data_sets:
        if any(file.is_named(format_.others) for file in source.files):
            raise InputError(f"{source.label}: the table '{format_.main}' is missing")
    if len(source.files) == 1:
        return choose(source._replace(lone=True), formats[0].module if len(formats) == 1 else None)
    raise InputError(f"{source.label}: holds no file in a known format ({', '.join(FORMATS)})")
