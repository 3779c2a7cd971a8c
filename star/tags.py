"""What makes two tags the same."""

import unicodedata
from collections.abc import Iterable


def tag_key(tag: str) -> str:
    """NFKC and case folding, no more: c, c++ and c# stay apart."""
    return tag.lower() if tag.isascii() else unicodedata.normalize("NFKC", tag).casefold()


def distinct_tags(tags: Iterable[str]) -> list[str]:
    """The tags in order, trimmed, without empty ones or later spellings of an earlier one."""
    first: dict[str, str] = {}
    for tag in map(str.strip, tags):
        if tag:
            first.setdefault(tag_key(tag), tag)
    return list(first.values())
