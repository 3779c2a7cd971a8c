"""The tags of other pages on the same site."""

from star.folksonomy.counts import Facet
from star.methods.blend.sources.ballots import Ballots
from star.methods.blend.sources.base import Candidates, Features, Source, some_of
from star.methods.blend.sources.side import Side
from star.posts import Suggestion

_POSTS = 60


class Host(Source):
    def __init__(self, side: Side) -> None:
        self._own = side.own
        self._ballots = Ballots(side.counts, side.batch.posts(Facet.HOST, side.scopes, side.batch.hosts, limit=_POSTS))
        self.proposals = self._ballots.votes(self._ballots.rate())

    def describe(self, candidates: Candidates) -> Features:
        ballots = self._ballots
        return candidates.pick(ballots, {"rate": self.proposals.values, "recent": ballots.share(0.6**ballots.recency)})

    def context(self) -> Features:
        return {"posts": self._ballots.lists.sizes, "agreement": self._ballots.peaks(self.proposals.values)}

    def explain(self, query: int, tag: int, suggestion: Suggestion) -> None:
        who = "you" if self._own else "people"
        suggestion.reasons.append(f"{who} gave it to {some_of(*self._ballots.uses(query, tag), 'page')} from this site")
