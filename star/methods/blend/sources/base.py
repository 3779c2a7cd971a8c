"""What every source of evidence is, and what the sources share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from star.batch import Batch
from star.folksonomy.counts import Facet, Folksonomy, Lists
from star.folksonomy.text import TITLE
from star.folksonomy.votes import Tally, Votes
from star.knowledge import Knowledge
from star.posts import Suggestion
from star_indexes.ragged import Bools, Floats, Ints, best, find, highest, pair, places, significant, sums

Features = dict[str, Floats | Ints | Bools]
"""Numbers that are never negative, with zero for no evidence. None names a tag or a user."""

WEAKEST_PROPOSAL = 0.01
_FALLBACK_TAGS = 30
HOUR, DAY = 3600, 86_400
_FIELD_WEIGHTS = np.array([3, 1, 1, 1.5])
_MOST_TERMS = 48
_RESOURCE_POSTS = 150


@dataclass(frozen=True)
class Terms:
    """Each query's weightiest terms among those that a scope holds, weightiest first. Weights sum to one."""

    owners: Ints
    terms: Ints
    weights: Floats
    in_title: Bools
    frequencies: Ints
    known_share: Floats  # of each query's weight


@dataclass(frozen=True)
class Side:
    """A batch, as seen from each user's own posts or from the community's."""

    knowledge: Knowledge
    batch: Batch
    own: bool

    @property
    def counts(self) -> Folksonomy:
        return self.knowledge.counts

    @property
    def name(self) -> str:
        return "own" if self.own else "community"

    @property
    def scopes(self) -> Ints:
        return self.batch.scopes if self.own else self.batch.community

    def count(self, facet: Facet, queries: Ints, values: Ints) -> Ints:
        return self.counts.count(facet, self.scopes[queries], values, self.batch.before_of(queries))

    def posts(self, facet: Facet, queries: Ints, values: Ints, limit: int | Ints) -> Lists:
        return self.counts.posts(facet, self.scopes[queries], values, self.batch.before_of(queries), limit)

    def gaps(self, queries: Ints, positions: Ints) -> Floats:
        """Seconds between each query and a post, whichever came first. Infinite if either is undated."""
        return np.abs(self._times[queries] - self.counts.time.values[positions])

    @cached_property
    def _times(self) -> Floats:
        """A query without a time is not taken for part of the newest post's sitting."""
        times = self.batch.times + DAY * np.array([query.time is None for query in self.batch.queries])
        return np.where(np.isinf(times), np.inf, times)

    @cached_property
    def resource(self) -> "Ballots":
        """The newest posts on each query's resource that its user may see."""
        return Ballots(self.counts, self.batch.newest_on_resource(_RESOURCE_POSTS))

    @cached_property
    def sizes(self) -> Ints:
        """How many posts each query can see."""
        return self.count(Facet.ALL, np.arange(len(self.batch)), np.zeros(len(self.batch), np.int64))

    @cached_property
    def terms(self) -> Terms:
        texts = self.batch.texts
        words = np.flatnonzero(texts.terms != texts.STOP)
        shift = texts.terms.min(initial=0)
        bag = Tally(texts.owners[words], texts.terms[words] - shift)
        owners, terms = bag.owners, bag.tags + shift
        frequencies = self.count(Facet.TERM, owners, terms)
        weights = np.log1p(bag.sum(_FIELD_WEIGHTS[texts.fields[words]]))
        weights *= np.log((self.sizes[owners] + 1) / (frequencies + 0.5))
        known = np.flatnonzero(frequencies)
        earliness = bag.max(len(texts.words) - words)
        kept = known[best(owners[known], significant(weights[known]), _MOST_TERMS, -earliness[known])]
        totals = sums(owners[kept], weights[kept], len(self.batch))
        return Terms(
            owners[kept],
            terms[kept],
            weights[kept] / totals[owners[kept]],
            bag.max(texts.fields[words] == TITLE)[kept] > 0,
            frequencies[kept],
            totals / sums(owners, weights, len(self.batch)).clip(1e-9),
        )


@dataclass(frozen=True)
class Candidates:
    """Tags, sorted by query and then id. Ids past the known tags are words that nobody has used as a tag."""

    owners: Ints
    tags: Ints

    @cached_property
    def _keys(self) -> Ints:
        return pair(self.owners, self.tags)

    def pick(self, tally: Tally, features: Mapping[str, Floats | Ints | Bools]) -> Features:
        """From values for each of a tally's groups to values for each candidate."""
        slots = find(pair(tally.owners, tally.tags), self._keys)
        found = np.flatnonzero(slots >= 0)
        slots, picked = slots[found], np.zeros((len(features), len(self.tags)), np.float32)
        for row, values in zip(picked, features.values(), strict=True):
            row[found] = values[slots]
        return dict(zip(features, picked, strict=True))


class Source:
    """Gathers its evidence for a batch when it is made."""

    proposals: Votes = Votes.total([])
    """Rough chances. Their weighted sum picks the candidates, and answers until there is a ranker."""

    new_words: Sequence[str] = ()
    """Proposed words that are nobody's tag. Their ids follow those of the known tags."""

    def describe(self, candidates: Candidates) -> Features:
        raise NotImplementedError

    def context(self) -> Features:
        """One value for each query."""
        return {}

    def explain(self, query: int, tag: int, suggestion: Suggestion) -> None:
        """Add the reason for a tag that this source proposed."""


def tag_counts(counts: Folksonomy, lists: Lists) -> tuple[Votes, Ints]:
    """How many posts of each list have each tag, and each list's length. Quicker than `Ballots`."""
    tags, posts = counts.post_tags.values.gather(lists.positions)
    bits = len(counts.tags).bit_length()
    cells = lists.owners << bits
    cells, uses = np.unique(
        (cells.astype(np.min_scalar_type(-1 - (len(lists.sizes) << bits))))[posts] | tags, return_counts=True
    )
    cells = cells.astype(np.int64)
    return Votes(cells >> bits, cells & (1 << bits) - 1, uses.astype(np.float64)), np.bincount(
        lists.owners, minlength=len(lists.sizes)
    )


class Ballots(Tally):
    """The tags of some lists of posts, grouped by list."""

    def __init__(self, counts: Folksonomy, lists: Lists) -> None:
        tags, self.posts = counts.post_tags.values.gather(lists.positions)
        super().__init__(lists.owners[self.posts], tags)
        self.lists = lists
        self.lengths = np.bincount(lists.owners, minlength=len(lists.sizes))

    @cached_property
    def recency(self) -> Ints:
        """Each post's place in its list, the newest first."""
        return places(self.lists.owners)

    def share(self, weights: Floats, doubt: float = 0) -> Floats:
        """The weighted share of a list's posts that have each tag. `doubt` is the weight of one more without it."""
        totals = sums(self.lists.owners, weights, len(self.lengths)) + doubt
        return self.sum(weights[self.posts]) / totals.clip(1e-30)[self.owners]

    def rate(self) -> Floats:
        return self.count() / (self.lengths[self.owners] + 1)

    def peaks(self, values: Floats) -> Floats:
        return highest(self.owners, values, len(self.lengths))

    def uses(self, owner: int, tag: int) -> tuple[int, int]:
        """How many of a list's posts have the tag, and how many it has in all."""
        return int(self.count()[(self.owners == owner) & (self.tags == tag)].sum()), int(self.lengths[owner])


def some_of(uses: int, total: int, noun: str) -> str:
    """Such as `3 of 5 pages`, `all 5 pages` or `the one page`."""
    if uses < total:
        return f"{uses} of {total} {noun}s"
    return f"the one {noun}" if total == 1 else f"{'both' if total == 2 else f'all {total}'} {noun}s"


def always_proposed(votes: Votes) -> Votes:
    """The best votes, raised above the weakest that count, so that a query with little evidence has candidates."""
    top = votes.top(_FALLBACK_TAGS)
    return top.valued(top.values + WEAKEST_PROPOSAL)


def closeness(seconds: Floats) -> Floats:
    """From 1e9 for the same moment down to 0 for an unknown one."""
    return 1e9 / (seconds + 1)
