"""The tags that go with the chosen tags, or with the strongest candidates."""

import numpy as np

from star.folksonomy.counts import Facet
from star.folksonomy.votes import Tally, Votes
from star.methods.blend.sources.ballots import Ballots
from star.methods.blend.sources.base import Candidates, Features, Source
from star.methods.blend.sources.side import Side
from star.posts import Suggestion
from star_indexes.ragged import sums

_POSTS = 40


class Companions(Source):
    def __init__(self, side: Side, seeds: Votes) -> None:
        self._side, self._seeds = side, seeds
        self._by_seed = by_seed = Ballots(side.counts, side.posts(Facet.TAG, seeds.owners, seeds.tags, _POSTS))
        self._rates = by_seed.rate() * (by_seed.tags != seeds.tags[by_seed.owners])
        self._weighted = self._rates * seeds.values[by_seed.owners]
        self._tally = Tally(seeds.owners[by_seed.owners], by_seed.tags)
        self.proposals = self._tally.votes(self._tally.sum(self._weighted))

    def describe(self, candidates: Candidates) -> Features:
        tally, by_seed = self._tally, self._by_seed
        features: Features = {
            "mean": self.proposals.values,
            "best": tally.max(self._rates),
            "recent": tally.sum(
                by_seed.share(0.7**by_seed.recency, 0.5) * (self._rates > 0) * self._seeds.values[by_seed.owners]
            ),
        }
        return candidates.pick(tally, features)

    def context(self) -> Features:
        seeds = self._seeds
        return {"known": sums(seeds.owners, seeds.values * np.log1p(self._by_seed.lengths), len(self._side.batch))}

    def explain(self, query: int, tag: int, suggestion: Suggestion) -> None:
        by_seed = self._by_seed
        groups = np.flatnonzero((by_seed.tags == tag) & (self._seeds.owners[by_seed.owners] == query))
        seed = self._side.counts.tags[self._seeds.tags[by_seed.owners[groups[self._weighted[groups].argmax()]]]]
        suggestion.reasons.append(f'{"you" if self._side.own else "people"} use it together with "{seed}"')
