"""The embeddings of a collection's posts and tags, in the order that the counts number them."""

from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from star.folksonomy.counts import Folksonomy
from star.knowledge import Knowledge
from star.semantic.cache import Cache, digest, post_text, tag_text
from star_indexes.arrays import Arrays, load_arrays, save_arrays
from star_indexes.ragged import Floats, Ints

_FILE = "vectors.arrays"
_STEP = 10_000


class Rows:
    """A snapshot's vectors, and those that came later."""

    def __init__(self, stored: Floats) -> None:
        self._stored, self._later = stored, stored[:0]

    def __len__(self) -> int:
        return len(self._stored) + len(self._later)

    def extend(self, vectors: Floats) -> None:
        self._later = np.concatenate([self._later, vectors])

    def cosines(self, queries: Floats, rows: Ints | None = None) -> Floats:
        """Of each query with every row, or with the given ones, which are sorted."""
        parts = [self._stored, self._later]
        if rows is not None:
            split = rows.searchsorted(len(self._stored))
            parts = [self._stored[rows[:split]], self._later[rows[split:] - len(self._stored)]]
        return np.concatenate([queries @ part.T for part in parts], axis=1)


class Space:
    def __init__(self, knowledge: Knowledge, model: str) -> None:
        assert knowledge.snapshot is not None
        self.cache = Cache(knowledge.shelf.folder, model)
        kind = f"snapshot-vectors-{digest(model).hex()}"
        folder = knowledge.shelf.find(kind, knowledge.snapshot) or knowledge.publish(
            kind, knowledge.snapshot, lambda draft: self._build(knowledge, draft)
        )
        stored = load_arrays(folder / _FILE)
        self.posts, self.tags = Rows(stored["posts"]), Rows(stored["tags"])

    def _build(self, knowledge: Knowledge, folder: Path) -> None:
        knowledge.announce("embedding")
        counts = knowledge.counts
        tags = counts.post_tags.values
        known = int(tags.values[: tags.offsets[counts.snapshot_size]].max(initial=-1)) + 1
        save_arrays(folder / _FILE, self._embedded(knowledge, range(counts.snapshot_size), range(known)).items())

    def _embedded(self, knowledge: Knowledge, positions: range, tags: range) -> Arrays:
        width = self.cache.vectors([""], keep=True).shape[1]
        posts, names = (np.zeros((len(rows), width), np.float32) for rows in (positions, tags))
        for start in range(0, len(positions), _STEP):
            # A post without text, or one that has just been removed, stays a row of zeros.
            found = knowledge.evidence(list(positions[start : start + _STEP]))
            if texts := {position: text for position, post in found.items() if (text := post_text(post))}:
                posts[np.array(list(texts)) - positions.start] = self.cache.vectors(list(texts.values()), keep=True)
        used = np.unique(knowledge.counts.post_tags.values.gather(np.flatnonzero(knowledge.counts.live.values))[0])
        if len(used := used[(used >= tags.start) & (used < tags.stop)]):
            texts_of_tags = [tag_text(knowledge.counts.tags[tag]) for tag in used.tolist()]
            names[used - tags.start] = self.cache.vectors(texts_of_tags, keep=True)
        return {"posts": posts, "tags": names}

    def catch_up(self, knowledge: Knowledge) -> None:
        positions, tags = (
            range(len(self.posts), len(knowledge.counts)),
            range(len(self.tags), len(knowledge.counts.tags)),
        )
        if positions:
            added = self._embedded(knowledge, positions, tags)
            self.posts.extend(added["posts"])
            self.tags.extend(added["tags"])


_SPACES: WeakKeyDictionary[Folksonomy, dict[str, Space]] = WeakKeyDictionary()


def space_of(knowledge: Knowledge, model: str) -> Space:
    """With every post that the counts hold. It lasts as long as their snapshot is open."""
    spaces = _SPACES.setdefault(knowledge.counts, {})
    if model not in spaces:
        spaces[model] = Space(knowledge, model)
    spaces[model].catch_up(knowledge)
    return spaces[model]
