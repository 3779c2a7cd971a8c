"""All that methods draw on: counts, indexes and models, derived from the store and caught up with it."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from star.errors import StoreError
from star.folksonomy.counts import Folksonomy
from star.neighbours import ResourceIndex
from star.snapshots import Shelf, is_whole
from star.store import reading
from star.store.database import Database, Stamp
from star_indexes import jvm
from star_indexes.arrays import load_arrays, save_arrays
from star_indexes.index import TextIndex

T = TypeVar("T")

MAX_CHANGES = 2000
"""Every process applies the changes since the snapshot as it starts, so past this many a new one is made."""

_COUNTS, _FILE = "snapshot-counts", "counts.arrays"


class Knowledge:
    """For one thread at a time. Call `catch_up` before each use."""

    counts: Folksonomy

    def __init__(self, database: Database, announce: Callable[[str], None]) -> None:
        self.database, self.announce = database, announce
        self.shelf = Shelf(database.path.parent / "derived")
        self.snapshot: Stamp | None = None
        self.stamp: Stamp | None = None
        self._shelved = frozenset[str]()
        self._indexes: dict[bool, ResourceIndex] = {}
        self._cache: dict[Hashable, Any] = {}

    def close(self) -> None:
        for index in self._indexes.values():
            index.close()
        self._indexes, self.snapshot, self.stamp = {}, None, None

    def catch_up(self, max_changes: int | None = None) -> None:
        """Reflect the store as it is now, through a new snapshot if more than `max_changes` follow the last."""
        unchanged = self.stamp == self.database.stamp() and self._shelved == self.shelf.contents()
        if not unchanged or (max_changes is not None and self.counts.changes > max_changes):
            with self._reading():
                self._catch_up(max_changes)

    @contextmanager
    def frozen(self) -> Iterator[Stamp]:
        """A snapshot with no later changes, and a view of the store that stays as the snapshot has it."""
        with self._reading():
            self._catch_up(0)
            assert self.stamp is not None
            yield self.stamp

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with self.database.transaction():
                yield
        except BaseException:
            self.close()  # the counts may be half changed
            raise

    def _catch_up(self, max_changes: int | None) -> None:
        now, self._shelved = self.database.stamp(), self.shelf.contents()
        newest = self.shelf.newest(_COUNTS, self.database)
        if max_changes is None and newest and not self._could_switch_to(newest):
            newest = self.snapshot
        limit = 10 * MAX_CHANGES if max_changes is None else max_changes
        if newest is None or reading.count_changed_since(self.database, newest.seq) > limit:
            self.publish(self.shelf.path(_COUNTS, now), self._write_counts)
            self.shelf.discard("snapshot-*", now, self.database)
            newest = now
        if newest != self.snapshot:
            self.close()
            try:
                self.counts = Folksonomy(load_arrays(self.shelf.path(_COUNTS, newest) / _FILE))
            except FileNotFoundError:  # another process has just made a newer one
                return self._catch_up(max_changes)
            self._indexes = {personal: ResourceIndex(self.counts, personal) for personal in (False, True)}
            self.snapshot = self.stamp = newest
        assert self.stamp is not None
        self.counts.remove(reading.removed_since(self.database, self.stamp.seq))
        self.counts.extend(reading.tagged_since(self.database, self.stamp.seq))
        self.stamp = now
        self._cache.clear()
        return None

    def _could_switch_to(self, snapshot: Stamp) -> bool:
        """Not while the process that made it is still building an index that is in use here."""
        return snapshot == self.snapshot or all(
            is_whole(self._index_folder(personal, snapshot))
            for personal, index in self._indexes.items()
            if index.is_open
        )

    def _index_folder(self, personal: bool, snapshot: Stamp) -> Path:
        return self.shelf.path(f"snapshot-{'personal' if personal else 'social'}-{jvm.jar().stem}", snapshot)

    def _write_counts(self, folder: Path) -> None:
        self.announce("counting")
        counts = Folksonomy({})
        counts.extend(reading.tagged_since(self.database, -1))
        save_arrays(folder / _FILE, counts.arrays())

    def publish(self, target: Path, build: Callable[[Path], None]) -> None:
        try:
            self.shelf.publish(target, build)
        except OSError as error:
            raise StoreError(
                f"cannot write to {self.shelf.folder}: {error}; the posts are safe, check permissions and free space"
            ) from error

    def ensure_index(self, *, personal: bool) -> Path:
        """The folder of the snapshot's social or personal index, built if need be."""
        assert self.snapshot is not None
        folder = self._index_folder(personal, self.snapshot)
        if not self._indexes[personal].is_open and not is_whole(folder):
            self.announce(f"building the {'personal' if personal else 'social'} index")
            self.publish(folder, self._indexes[personal].build)
        return folder

    def index(self, *, personal: bool) -> TextIndex:
        if not self._indexes[personal].is_open:
            self._indexes[personal].open(self.ensure_index(personal=personal))
        return self._indexes[personal].current()

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """A value computed from the counts, kept until they change."""
        if key not in self._cache:
            self._cache[key] = make()
        value: T = self._cache[key]
        return value

    def evidence(self, positions: list[int]) -> dict[int, reading.Evidence]:
        """The stored posts at these positions, but for any that another process has just removed."""
        ids = self.counts.id.values[np.array(positions, np.int64)].tolist()
        found = reading.evidence_by_id(self.database, ids)
        return {position: found[id] for position, id in zip(positions, ids, strict=True) if id in found}
