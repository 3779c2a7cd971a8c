"""How widely each candidate is used, and the tags to fall back on when nothing else is known."""

import numpy as np

from star.folksonomy.counts import Facet
from star.folksonomy.votes import Tally
from star.methods.blend.sources.base import Candidates, Features, Side, Source, always_proposed, tag_counts
from star.posts import Suggestion
from star_indexes.ragged import sums

_POSTS, _USES = 50, 6


class Popularity(Source):
    """It gives no dates and no size of the collection: the ranker would take those for a sign of who is asking."""

    def __init__(self, community: Side) -> None:
        self._side = community
        self._uses, self._lengths = tag_counts(
            community.counts, community.batch.posts(Facet.ALL, community.scopes, limit=_POSTS)
        )
        self.proposals = always_proposed(self._uses.scaled(1 / (self._lengths + 1)))

    def describe(self, candidates: Candidates) -> Features:
        side = self._side
        uses = side.posts(Facet.TAG, candidates.owners, candidates.tags, _USES)
        users = Tally(uses.owners, side.counts.user.values[uses.positions])
        return {
            "uses": uses.sizes,
            "share": uses.sizes / (side.sizes[candidates.owners] + 1),
            "users": np.bincount(users.owners, minlength=len(candidates.tags)),
        }

    def context(self) -> Features:
        batch = self._side.batch
        newest = batch.posts(Facet.ALL, self._side.scopes, limit=1)
        return {
            "silence": sums(
                newest.owners, np.log1p(batch.ages(newest.owners, newest.positions) / 3600) ** 2, len(batch)
            )
        }

    def explain(self, query: int, tag: int, suggestion: Suggestion) -> None:
        suggestion.reasons.append(
            f"on {self._uses.value(query, tag):.0f} of everyone's latest {self._lengths[query]} posts"
        )
