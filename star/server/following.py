"""A collection that keeps answering from the snapshot it has while another process builds the next."""

from pathlib import Path
from typing import Any

from star.collection import Collection
from star.knowledge import _COUNTS, MAX_CHANGES, Knowledge
from star.methods.base import Method
from star.posts import Query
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

    def _can_move_on(self) -> bool:
        newest = self.newest()
        if newest is None or newest == self.snapshot:
            return False
        return self._could_switch_to(newest) and not self._bulk_imports(newest.seq)

    def _bulk_imports(self, since: int) -> list[int]:
        if reading.count_changed_since(self.database, since) <= MAX_CHANGES:
            return []
        large = "SELECT seq FROM posts WHERE seq > ? AND tags != '[]' GROUP BY seq HAVING count(*) > ?"
        return [seq for (seq,) in self.database.rows(large, (since, MAX_CHANGES))]

    def _catch_up(self, max_changes: int | None) -> None:
        before, self._shelved = self._shelved, self.shelf.contents()
        is_lost = self.stamp is None or not self.database.has_been(self.stamp)
        if is_lost or (self._shelved != before and self._can_move_on()):
            self.close()
            self.awaits_import = False
            return super()._catch_up(max_changes)
        assert self.stamp is not None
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
        super().__init__(folder, fit_missing=False)
        self._spec = method
        self._knowledge = self._follower = _Follower(self._database)

    def method(self, spec: str | Method | None = None, /, **parameters: Any) -> Method:
        return super().method(spec or self._spec, **parameters)

    def stamp(self) -> Stamp:
        return self._database.stamp()

    def is_slow_to_open(self) -> bool:
        """Whether a snapshot or the ranker has to be made first."""
        newest = self._follower.newest()
        if reading.count_changed_since(self._database, newest.seq if newest else -1) > MAX_CHANGES:
            return True
        with self._current() as knowledge:
            return not self.method().is_ready(knowledge)

    def warm(self) -> None:
        """Open all that an answer needs: the snapshot, the JVM, indexes and models."""
        self.suggest(title="a first question", explain=True, fetch="never")

    def needs_refresh(self) -> bool:
        with self._lock:
            follower = self._follower
            return super().needs_refresh() or follower.awaits_import or follower.newest() != follower.snapshot

    def known_title(self, query: Query) -> str | None:
        """The title in the posts on a resource that the user may see; None if they do not describe it."""
        with self._lock:
            known = reading.known_text(self._database, query)
        return known.title if known and (known.title or known.text) else None
