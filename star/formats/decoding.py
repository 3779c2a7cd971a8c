"""Bytes to text, as a stream."""

import codecs
import io
import json
from typing import IO


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


def as_text(stream: IO[bytes], start: bytes, newline: str | None = None) -> IO[str]:
    """Read UTF-8, UTF-16 or UTF-32, as the stream's first bytes say; stray bytes are Windows-1252.

    Nothing is guessed from a sample, so valid UTF-8 is never misread, even beside a damaged byte.
    """
    codecs.register_error("star.windows-1252", _as_windows_1252)
    return io.TextIOWrapper(stream, json.detect_encoding(start), "star.windows-1252", newline)
