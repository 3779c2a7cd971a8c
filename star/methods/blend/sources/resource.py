"""The tags that the resource already has."""

import numpy as np

from star.folksonomy.counts import Facet
from star.methods.blend.sources.base import Candidates, Features, Source, some_of
from star.methods.blend.sources.side import Side, closeness
from star.posts import Suggestion
from star_indexes.ragged import sums


class ResourceTags(Source):
    def __init__(self, own: Side) -> None:
        self._own, self._ballots = own, own.resource
        self.proposals = self._ballots.votes(self._ballots.rate())
        self._familiar = own.count(Facet.TAG, self._ballots.owners, self._ballots.tags) > 0

    def describe(self, candidates: Candidates) -> Features:
        ballots, posts = self._ballots, len(self._ballots.lists.positions)
        rates, sizes = self.proposals.values, np.bincount(ballots.posts, minlength=posts)
        gaps = self._own.gaps(ballots.lists.owners, ballots.lists.positions)
        familiar = self._familiar  # a tagger is like the user as far as the user has used that tagger's words
        likeness = sums(ballots.posts, familiar[ballots.groups], posts) / (sizes + 1)
        features: Features = {
            "rate": rates,
            "count": ballots.count(),
            "among familiar": rates * familiar / sums(ballots.owners, rates * familiar)[ballots.owners].clip(1e-9),
            "like-minded share": ballots.share(likeness**2, 0.1),
            "nearest": ballots.max(closeness(gaps)[ballots.posts]),
            "first share": ballots.sum(np.diff(ballots.posts, prepend=-1) > 0) / ballots.lengths[ballots.owners],
        }
        return candidates.pick(ballots, features)

    def context(self) -> Features:
        ballots = self._ballots
        tags = sums(ballots.owners, self.proposals.values, len(ballots.lengths))
        familiar = sums(ballots.owners, self.proposals.values * self._familiar, len(tags))
        return {"posts": ballots.lists.sizes, "tags": tags, "familiar": familiar / tags.clip(1e-9)}

    def explain(self, query: int, tag: int, suggestion: Suggestion) -> None:
        suggestion.reasons.append(f"it is on {some_of(*self._ballots.uses(query, tag), 'earlier post')} of this page")
