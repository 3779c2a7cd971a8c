"""Folders of derived data. One appears whole or not at all, and is rebuilt if it is missing or damaged."""

import json
import os
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path

from star.store.database import Database, Stamp

CODE_VERSION = 2
"""Raised whenever the same posts would give other derived files."""

_SEAL = "seal.json"
_DRAFT = "draft-"


def _sizes(folder: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in folder.iterdir() if file.is_file() and file.name != _SEAL}


def is_whole(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / _SEAL).read_bytes()) == _sizes(folder))
    except (OSError, ValueError):
        return False


class Shelf:
    """The `derived` folder of a collection. Any process may build; none waits for another."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, kind: str, stamp: Stamp) -> Path:
        return self.folder / f"{kind}.v{CODE_VERSION}.{stamp.seq}.{stamp.token}"

    def contents(self) -> frozenset[str]:
        """The names of the finished folders."""
        try:
            return frozenset(name for name in os.listdir(self.folder) if not name.startswith(_DRAFT))  # noqa: PTH208
        except OSError:
            return frozenset()

    def newest(self, kind: str, database: Database) -> Stamp | None:
        """The latest state of this store that a whole folder of this kind reflects."""
        parts = (path.name.split(".")[-2:] for path in self.folder.glob(f"{kind}.v{CODE_VERSION}.*.*"))
        stamps = sorted((Stamp(int(seq), token) for seq, token in parts if seq.isdecimal()), reverse=True)
        return next((s for s in stamps if database.has_been(s) and is_whole(self.path(kind, s))), None)

    def publish(self, target: Path, build: Callable[[Path], None]) -> None:
        """Build in a draft folder and move it into place. If another process got there first, its folder stands."""
        from filelock import FileLock

        draft = self.folder / f"{_DRAFT}{secrets.token_hex(8)}"
        self.folder.mkdir(exist_ok=True)
        with FileLock(f"{draft}.lock"):
            try:
                draft.mkdir()
                build(draft)
                for file in draft.iterdir():
                    with file.open("rb+") as written:
                        os.fsync(written.fileno())
                (draft / _SEAL).write_text(json.dumps(_sizes(draft)))
                if not is_whole(target):
                    shutil.rmtree(target, ignore_errors=True)
                    draft.rename(target)
            except OSError:
                if not is_whole(target):
                    raise
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        Path(f"{draft}.lock").unlink(missing_ok=True)

    def discard(self, kinds: str, keep: Stamp | None, database: Database) -> None:
        """Delete the folders matching `kinds` that `keep` outdates (or all), and drafts of dead processes."""
        from filelock import FileLock, Timeout

        for path in self.folder.glob(f"{kinds}.v*.*.*"):
            version, seq, token = path.name.split(".")[-3:]
            current = keep and version == f"v{CODE_VERSION}" and seq.isdecimal() and int(seq) >= keep.seq
            if not (current and database.has_been(Stamp(int(seq), token))):
                shutil.rmtree(path, ignore_errors=True)
        for draft in self.folder.glob(f"{_DRAFT}*/"):
            try:
                with FileLock(f"{draft}.lock", timeout=0):
                    shutil.rmtree(draft, ignore_errors=True)
                Path(f"{draft}.lock").unlink(missing_ok=True)
            except Timeout:
                continue
