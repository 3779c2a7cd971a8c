"""A collection that keeps answering from the snapshot it has while another process builds the next."""

from pathlib import Path
from typing import Any

from star.collection import Collection
from star.knowledge import _COUNTS, MAX_CHANGES, Knowledge
from star.methods.base import Method
from star.posts import Query
from star.snapshots import is_whole
from star.store import reading
from star.store.database import Database, Stamp


class _Follower(Knowledge):
    """Builds nothing once it has a snapshot: it moves to a newer one when that one's indexes are there too.

    A bulk import would take seconds to apply, so it shows with its snapshot. Smaller changes show at once.
    """

    def __init__(self, database: Database) -> None:
        super().__init__(database, lambda _: None)
        self.awaits_import = False

    def newest(self) -> Stamp | None:
        return self.shelf.newest(_COUNTS, self.database)

    def _has_indexes(self, snapshot: Stamp) -> bool:
        held = (self.ensure_index(personal=personal) for personal, index in self._indexes.items() if index.is_open)
        return all(is_whole(self.shelf.path(folder.name.rsplit(".", 3)[0], snapshot)) for folder in held)

    def move_on(self) -> None:
        """Let go of the snapshot if a newer one is ready, so that the next catch-up opens that."""
        newest = self.newest()
        if newest and newest != self.snapshot and self._has_indexes(newest) and not self._bulk_imports(newest.seq):
            self.close()

    def _bulk_imports(self, since: int) -> list[int]:
        if reading.count_changed_since(self.database, since) <= MAX_CHANGES:
            return []
        large = "SELECT seq FROM posts WHERE seq > ? AND tags != '[]' GROUP BY seq HAVING count(*) > ?"
        return [seq for (seq,) in self.database.rows(large, (since, MAX_CHANGES))]

    def catch_up(self, max_changes: int | None = None) -> None:
        if self.awaits_import:
            self.move_on()
        super().catch_up(max_changes)

    def _catch_up(self, max_changes: int) -> None:
        if self.stamp and self._bulk_imports(self.stamp.seq):
            self.move_on()
        if self.stamp is None or not self.database.has_been(self.stamp):
            self.close()
            self.awaits_import = False
            return super()._catch_up(max_changes)
        since, bulk = self.stamp.seq, self._bulk_imports(self.stamp.seq)
        if bulk:
            self.awaits_import = True
            small = f"WHERE seq > ? AND seq NOT IN ({', '.join(map(str, bulk))})"
            removed = [id for (id,) in self.database.rows(f"SELECT id FROM removals {small}", [since])]
            added = [id for (id,) in self.database.rows(f"SELECT id FROM posts {small}", [since])]
            self.counts.remove(removed)
            self.counts.extend(post for post in reading.evidence_by_id(self.database, added).values() if post.tags)
        else:
            self.counts.remove(reading.removed_since(self.database, since))
            self.counts.extend(reading.tagged_since(self.database, since))
        self.stamp = self.database.stamp()
        self._cache.clear()
        return None


class ServedCollection(Collection):
    """Answers by one method, and leaves all slow work to other processes."""

    def __init__(self, folder: Path, method: str | None) -> None:
        super().__init__(folder)
        self._spec = method
        self._knowledge = self._follower = _Follower(self._database)

    def method(self, spec: str | Method | None = None, /, **parameters: Any) -> Method:
        return super().method(spec or self._spec, **parameters)

    def stamp(self) -> Stamp:
        return self._database.stamp()

    def is_slow_to_open(self) -> bool:
        newest = self._follower.newest()
        return reading.count_changed_since(self._database, newest.seq if newest else -1) > MAX_CHANGES

    def warm(self) -> None:
        """Open the newest snapshot that is ready, and all that an answer needs: the JVM, indexes and models."""
        with self._lock:
            self._follower.move_on()
            self.suggest(title="a first question", explain=True, fetch="never")

    def needs_refresh(self) -> bool:
        with self._lock:
            follower = self._follower
            if follower.newest() != follower.snapshot:
                self.warm()
            return super().needs_refresh() or follower.awaits_import or follower.newest() != follower.snapshot

    def known_title(self, query: Query) -> str | None:
        """The title in the posts on a resource that the user may see; None if they do not describe it."""
        with self._lock:
            known = reading.known_text(self._database, query)
        return known.title if known and (known.title or known.text) else None
