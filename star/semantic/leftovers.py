"""Clears away what a collection keeps for embedding models that it no longer uses."""

import shutil
from pathlib import Path

from star.semantic.cache import model_id


def discard_vectors(derived: Path, *, but_for: str) -> None:
    kept = model_id(but_for)
    for pattern in ("vectors-*", "snapshot-vectors-*"):
        for path in derived.glob(pattern):
            if kept in path.name:
                continue
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)


def discard_ranker(derived: Path, name: str) -> None:
    for path in derived.glob(f"model-{name}.v*"):
        shutil.rmtree(path, ignore_errors=True)
