"""The classes that the JVM loads, archived once in the user's cache folder. That halves every later start."""

import atexit
import hashlib
import os
import subprocess
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

_LONGEST_WAIT_SECONDS = 60

steps: set[str] = set()
"""What this process has done. Only one that built and searched knows all the classes, and can spare the time."""


def options(java_home: Path, jar: Path) -> list[str]:
    """JVM options that use the archive or, if there is none yet, list the classes for it."""
    installation = [(str(path), path.stat().st_mtime_ns) for path in (jar, java_home / "lib" / "modules")]
    folder = user_cache_path("star", appauthor=False)
    archive = folder / f"classes-{hashlib.sha256(repr(installation).encode()).hexdigest()[:16]}.jsa"
    listing = archive.with_suffix(f".{os.getpid()}.list")
    try:
        if archive.exists():
            return [f"-XX:SharedArchiveFile={archive}", "-Xlog:disable"]  # a JVM that rejects it goes on without
        folder.mkdir(parents=True, exist_ok=True)
        listing.touch()
    except OSError:
        return []
    atexit.register(_save, java_home, jar, listing, archive)
    return [f"-XX:DumpLoadedClassList={listing}"]


def _save(java_home: Path, jar: Path, listing: Path, archive: Path) -> None:
    draft = listing.with_suffix(".draft")
    with suppress(OSError, subprocess.SubprocessError):
        if steps >= {"build", "search"} and not archive.exists():
            dump = ["-Xshare:dump", f"-XX:SharedClassListFile={listing}", f"-XX:SharedArchiveFile={draft}"]
            command = [str(java_home / "bin" / "java"), "-XX:+UseSerialGC", *dump, "-cp", str(jar)]
            subprocess.run(command, capture_output=True, check=True, timeout=_LONGEST_WAIT_SECONDS)
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            draft.replace(archive)
    for leftover in (listing, draft):
        with suppress(OSError):
            leftover.unlink()
