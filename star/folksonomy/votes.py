"""Weighted posts to weighted tags: the step that every method shares."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from star.folksonomy.counts import Folksonomy
from star_indexes.ragged import Bools, Floats, Ints, distinct, highest, lookup, pair, spans, sums


class Tally:
    """Groups ballots by owner and tag once, so that several values can be gathered for each group."""

    def __init__(self, owners: Ints, tags: Ints) -> None:
        bits = int(tags.max(initial=0)).bit_length()
        cells, self.groups = distinct(owners.astype(np.int64, copy=False) << bits | tags)
        self.owners, self.tags = cells >> bits, cells & (1 << bits) - 1

    def sum(self, values: Floats | Ints | Bools) -> Floats:
        return sums(self.groups, values, len(self.tags))

    def count(self) -> Ints:
        return np.bincount(self.groups)

    def max(self, values: Floats | Ints | Bools) -> Floats:
        return highest(self.groups, values, len(self.tags))

    def votes(self, values: Floats) -> "Votes":
        return Votes(self.owners, self.tags, values)


@dataclass(frozen=True)
class Votes:
    """A value for some tags of each owner (a query, say), sorted by owner and then by tag id."""

    owners: Ints
    tags: Ints
    values: Floats

    @classmethod
    def summed(cls, owners: Ints, tags: Ints, values: Floats) -> "Votes":
        """Add up the values that each owner gives each tag."""
        tally = Tally(owners, tags)
        return tally.votes(tally.sum(values))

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
        sizes = np.bincount(self.owners)
        counts = np.minimum(sizes, count if isinstance(count, int) else count[: len(sizes)])
        if (counts == sizes).all():
            return self
        # One plain sort of numbers that order as (owner, value) does. Values that differ very little may tie.
        bits = self.values.astype(np.float32).view(np.int32)
        keys = (self.owners.astype(np.int64) << 32) + np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)
        lowest = np.sort(keys)[(sizes.cumsum() - counts.clip(1)).clip(0)]
        return self.where(np.flatnonzero(keys >= lowest[self.owners]))

    def at(self, owners: Ints, tags: Ints) -> Floats:
        return lookup(pair(self.owners, self.tags), self.values, pair(owners, tags))

    def value(self, owner: int, tag: int) -> float:
        start, end = self.owners.searchsorted([owner, owner + 1])
        return float(self.values[start:end][self.tags[start:end] == tag].sum())
