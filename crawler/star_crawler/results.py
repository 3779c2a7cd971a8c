"""What a fetch ends in: a page or an error."""

import re
from dataclasses import dataclass

TITLE_CHARS = 500
TEXT_CHARS = 2000

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")


@dataclass(frozen=True)
class Page:
    """What a page says about itself. `url` is the one asked for, wherever redirects led."""

    url: str
    title: str = ""
    description: str = ""
    keywords: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    doi: str = ""
    text: str = ""


class FetchError(Exception):
    """A failed fetch. `permanent` is false when the same request may work later."""

    def __init__(self, message: str, permanent: bool = True) -> None:
        super().__init__(one_line(message, 300))
        self.permanent = permanent


def one_line(text: str, limit: int) -> str:
    """A server's text made safe to store and print, cut between words where it has them."""
    line = " ".join(_UNPRINTABLE.sub(" ", " ".join(text.split(maxsplit=limit)[:limit])[: 2 * limit]).split())
    if len(line) <= limit:
        return line
    last_space = line.rfind(" ", limit // 2, limit + 1)
    return line[: last_space if last_space > 0 else limit]
