"""Tags that differ from a strong candidate only in number or punctuation."""

from dataclasses import replace

import numpy as np

from star.folksonomy.counts import Facet
from star.folksonomy.votes import Tally, Votes
from star.methods.blend.sources.base import Candidates, Features, Source
from star.methods.blend.sources.side import Side
from star.posts import Suggestion
from star_indexes.ragged import Bools, Ints


class Variants(Source):
    def __init__(self, own: Side, strong: Votes) -> None:
        self._own = own
        community = replace(own, own=False)

        def is_seen(queries: Ints, tags: Ints) -> Bools:
            """A keyword has a tag's id if any post has that tag, even one that the user may not see."""
            return own.count(Facet.TAG, queries, tags) + community.count(Facet.TAG, queries, tags) > 0

        strong = strong.where(is_seen(strong.owners, strong.tags))
        tags, of = own.counts.phrases.variants(strong.tags)
        seen = is_seen(strong.owners[of], tags)
        tags, self._of = tags[seen], of[seen]
        self._tally = tally = Tally(strong.owners[self._of], tags)
        self._strong, self._support = strong, tally.max(strong.values[self._of])
        used = own.count(Facet.TAG, tally.owners, tally.tags) > 0
        self._rivals = tally.max(own.count(Facet.TAG, strong.owners, strong.tags)[self._of])
        self.proposals = tally.votes(self._support).where(used)

    def describe(self, candidates: Candidates) -> Features:
        return candidates.pick(self._tally, {"support": self._support, "rival's uses": self._rivals})

    def explain(self, query: int, tag: int, suggestion: Suggestion) -> None:
        tally = self._tally
        (group,) = np.flatnonzero((tally.owners == query) & (tally.tags == tag))
        others = self._strong.where(self._of[tally.groups == group])
        rival = min((-value, self._own.counts.tags[id]) for value, id in zip(others.values, others.tags, strict=True))
        suggestion.reasons.append(f'your form of "{rival[1]}"')
