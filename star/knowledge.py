"""All that methods draw on: counts, indexes and models, derived from the store and caught up with it."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from star.folksonomy.counts import Folksonomy
from star.neighbours import ResourceIndex
from star.seals import Watch, is_whole
from star.snapshots import Contents, Shelf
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
        self.refitting = False
        """Whether models are to be fitted again even if they are not due."""
        self._shelved: Contents | None = None
        self._indexes: dict[bool, ResourceIndex] = {}
        self._watches: dict[str, Watch] = {}
        self._cache: dict[Hashable, Any] = {}

    def close(self) -> None:
        """Let go of the snapshot. The next catch-up opens one again."""
        for index in self._indexes.values():
            index.close()
        self._indexes, self._watches, self.snapshot, self.stamp = {}, {}, None, None

    def catch_up(self, max_changes: int | None = None) -> None:
        """Reflect the store as it is now, through a new snapshot if more than `max_changes` follow the last."""
        if self.snapshot and not self._watches[_COUNTS].is_intact():
            self.close()
        unchanged = self.stamp == self.database.stamp() and self._shelved == self.shelf.contents()
        if not unchanged or (max_changes is not None and self.has_more_changes_than(max_changes)):
            with self._reading():
                self._catch_up(max_changes)

    def has_more_changes_than(self, limit: int) -> bool:
        """As a process would find them that starts now: a post that was replaced twice counts once."""
        assert self.snapshot is not None
        return self.counts.changes > limit and reading.count_changed_since(self.database, self.snapshot.seq) > limit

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
        if self.stamp and not self.database.has_been(self.stamp):  # a backup has taken the store's place
            self.close()
        if max_changes is None and newest and not self._could_switch_to(newest):
            newest = self.snapshot
        limit = 10 * MAX_CHANGES if max_changes is None else max_changes
        if newest is None or reading.count_changed_since(self.database, newest.seq) > limit:
            self.publish(_COUNTS, now, self._write_counts)
            self.shelf.discard("snapshot-*", now, self.database)
            newest = now
        if newest != self.snapshot and not self._open(newest):
            return self._catch_up(max_changes)
        assert self.stamp is not None
        self.counts.remove(reading.removed_since(self.database, self.stamp.seq))
        self.counts.extend(reading.tagged_since(self.database, self.stamp.seq))
        self.stamp = now
        self._cache.clear()
        return None

    def _open(self, snapshot: Stamp) -> bool:
        """False if another process has just put a newer one in its place."""
        self.close()
        if not (folder := self.shelf.find(_COUNTS, snapshot)):
            return False
        try:
            self._watches[_COUNTS] = Watch(folder)
            self.counts = Folksonomy(load_arrays(folder / _FILE))
        except FileNotFoundError:
            return False
        self._indexes = {personal: ResourceIndex(self.counts, personal) for personal in (False, True)}
        self.snapshot = self.stamp = snapshot
        return True

    def _could_switch_to(self, snapshot: Stamp) -> bool:
        """Not while the process that made it is still building an index that is in use here."""
        return snapshot == self.snapshot or all(
            self.shelf.find(_index_kind(personal), snapshot)
            for personal, index in self._indexes.items()
            if index.is_open
        )

    def _write_counts(self, folder: Path) -> None:
        self.announce("counting")
        counts = Folksonomy({})
        counts.extend(reading.tagged_since(self.database, -1))
        save_arrays(folder / _FILE, counts.arrays())

    def publish(self, kind: str, stamp: Stamp, build: Callable[[Path], None], *, replace: bool = False) -> Path:
        self._shelved = None
        return self.shelf.publish(kind, stamp, build, replace=replace)

    def ensure_index(self, *, personal: bool) -> Path:
        """The folder of the snapshot's social or personal index, built if need be."""
        assert self.snapshot is not None
        kind = _index_kind(personal)
        return self.shelf.find(kind, self.snapshot) or self.publish(
            kind, self.snapshot, partial(self._write_index, personal)
        )

    def _write_index(self, personal: bool, folder: Path) -> None:
        self.announce(f"building the {'personal' if personal else 'social'} index")
        with _java_failures_as_os_errors():
            self._indexes[personal].build(folder)

    def index(self, *, personal: bool) -> TextIndex:
        kind = _index_kind(personal)
        if kind in self._watches and not self._watches[kind].is_intact():
            self._indexes[personal].close()
            self._indexes[personal] = ResourceIndex(self.counts, personal)
        while not self._indexes[personal].is_open:
            folder = self.ensure_index(personal=personal)
            try:
                self._watches[kind] = Watch(folder)
                with _java_failures_as_os_errors():
                    self._indexes[personal].open(folder)
            except OSError:
                if is_whole(folder):  # else another process has just discarded it
                    raise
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


@cache
def _index_kind(personal: bool) -> str:
    return f"snapshot-{'personal' if personal else 'social'}-{jvm.jar().stem}"


@contextmanager
def _java_failures_as_os_errors() -> Iterator[None]:
    failure = jvm.start().JavaException
    try:
        yield
    except failure as error:
        first = error.__context__ if isinstance(error.__context__, failure) else error  # closing then fails as well
        raise OSError(first.innermessage) from error
