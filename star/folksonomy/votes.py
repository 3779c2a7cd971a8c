"""Weighted posts to weighted tags: the step that every method shares."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from star.folksonomy.counts import Folksonomy
from star_indexes.ragged import Bools, Floats, Ints, best, lookup, pair, spans

_DENSE_CELLS_PER_VOTE = 4


@dataclass(frozen=True)
class Votes:
    """A value for some tags of each owner (a query, say), sorted by owner and then by tag id."""

    owners: Ints
    tags: Ints
    values: Floats

    @classmethod
    def summed(cls, owners: Ints, tags: Ints, values: Floats) -> "Votes":
        """Add up the values that each owner gives each tag."""
        width = int(tags.max(initial=0)) + 1
        cells = owners * np.int64(width) + tags
        if cells.max(initial=0) < _DENSE_CELLS_PER_VOTE * len(cells):  # counting is quicker than sorting
            used = np.flatnonzero(np.bincount(cells))
            sums = np.bincount(cells, values)[used]
        else:
            used, slots = np.unique(cells, return_inverse=True)
            sums = np.bincount(slots, values)
        return cls(*np.divmod(used, width), sums.astype(np.float64))

    @classmethod
    def of_posts(cls, counts: Folksonomy, positions: Ints, owners: Ints, weights: Floats) -> "Votes":
        """Each post gives its weight to each of its tags."""
        tags, posts = counts.post_tags.values.gather(positions)
        return cls.summed(owners[posts], tags, weights[posts])

    @classmethod
    def total(cls, parts: Iterable["Votes"]) -> "Votes":
        none = np.zeros(0, np.int64)
        columns = zip((none, none, none), *((part.owners, part.tags, part.values) for part in parts), strict=True)
        return cls.summed(*map(np.concatenate, columns))

    def __add__(self, other: "Votes") -> "Votes":
        return Votes.total([self, other])

    def repeated(self, sources: Ints) -> "Votes":
        """Owner i gets the votes of owner `sources[i]`."""
        starts = self.owners.searchsorted(sources)
        indices, owners = spans(starts, self.owners.searchsorted(sources, "right") - starts)
        return Votes(owners, self.tags[indices], self.values[indices])

    def valued(self, values: Floats) -> "Votes":
        return Votes(self.owners, self.tags, values)

    def scaled(self, by_owner: Floats) -> "Votes":
        return self.valued(self.values * by_owner[self.owners])

    def shares(self) -> "Votes":
        """Each owner's values scaled to sum to one."""
        return self.valued(self.values / np.bincount(self.owners, self.values)[self.owners])

    def where(self, kept: Bools | Ints) -> "Votes":
        return Votes(self.owners[kept], self.tags[kept], self.values[kept])

    def top(self, count: int | Ints) -> "Votes":
        """Each owner's `count` highest values, and any that tie with the last of them."""
        order = best(self.owners, self.values, count)
        lowest = np.full(self.owners.max(initial=0) + 1, np.inf)
        lowest[self.owners[order]] = self.values[order]
        return self.where(self.values >= lowest[self.owners])

    def at(self, owners: Ints, tags: Ints) -> Floats:
        return lookup(pair(self.owners, self.tags), self.values, pair(owners, tags))

    def value(self, owner: int, tag: int) -> float:
        start, end = self.owners.searchsorted([owner, owner + 1])
        return float(self.values[start:end][self.tags[start:end] == tag].sum())
