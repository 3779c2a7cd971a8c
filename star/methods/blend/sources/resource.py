"""The tags that the resource already has."""

import numpy as np

from star.folksonomy.counts import Facet
from star.methods.blend.sources.base import Candidates, Features, Side, Source, closeness
from star.posts import Suggestion
from star_indexes.ragged import sums


class ResourceTags(Source):
    def __init__(self, own: Side) -> None:
        self._own, self.ballots = own, own.resource
        self.proposals = self.ballots.votes(self.ballots.rate())

    def describe(self, candidates: Candidates) -> Features:
        ballots, posts = self.ballots, len(self.ballots.lists.positions)
        rates, sizes = self.proposals.values, np.bincount(ballots.posts, minlength=posts)
        gaps = self._own.gaps(ballots.lists.owners, ballots.lists.positions)
        # A tagger is like the user as far as the user has used that tagger's words.
        familiar = self._own.count(Facet.TAG, ballots.owners, ballots.tags) > 0
        likeness = sums(ballots.posts, familiar[ballots.groups], posts) / (sizes + 1)
        features: Features = {
            "rate": rates,
            "count": ballots.count(),
            "among familiar": rates * familiar / sums(ballots.owners, rates * familiar)[ballots.owners].clip(1e-9),
            "like-minded share": ballots.share(likeness**2, 0.1),
            "nearest": ballots.max(closeness(gaps)[ballots.posts]),
            "first share": ballots.sum(np.diff(ballots.posts, prepend=-1) > 0) / ballots.lengths[ballots.owners],
        }
        self._familiar = sums(ballots.owners, rates * familiar, len(ballots.lengths))
        return candidates.pick(ballots, features)

    def context(self) -> Features:
        ballots = self.ballots
        tags = sums(ballots.owners, self.proposals.values, len(ballots.lengths))
        return {"posts": ballots.lists.sizes, "tags": tags, "familiar": self._familiar / tags.clip(1e-9)}

    def explain(self, query: int, tag: int, suggestion: Suggestion) -> None:
        suggestion.reasons.append(f"{self.ballots.uses(query, tag)} people who saved this gave it")
