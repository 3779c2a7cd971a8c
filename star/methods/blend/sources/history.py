"""The user's latest tags, how much and how lately they have used each candidate, and their habits."""

import numpy as np

from star.folksonomy.counts import Facet
from star.methods.blend.sources.ballots import Ballots
from star.methods.blend.sources.base import Candidates, Features, Source, always_proposed, some_of
from star.methods.blend.sources.side import DAY, HOUR, Side, closeness
from star.posts import Suggestion
from star_indexes.ragged import Floats, highest, pair, sums, unpair

_POSTS, _USES = 80, 6


class History(Source):
    def __init__(self, own: Side) -> None:
        self._own = own
        self._ballots = ballots = Ballots(own.counts, own.batch.posts(Facet.ALL, own.scopes, limit=_POSTS))
        self._gaps = own.gaps(ballots.lists.owners, ballots.lists.positions)
        self._last_few = 0.7**ballots.recency
        self._sitting = ballots.share(self._last_few / (1 + self._gaps / HOUR), 0.5)
        self._lately = ballots.share(1 / (3 + ballots.recency), 0.2)
        self.proposals = always_proposed(ballots.votes(self._lately + self._sitting))

    def describe(self, candidates: Candidates) -> Features:
        ballots, own, size = self._ballots, self._own, len(candidates.tags)
        recent = {
            "last": ballots.max((1 / (1 + ballots.recency))[ballots.posts]),
            "last few": ballots.share(self._last_few),
            "lately": self._lately,
            "rate": ballots.rate(),
            "sitting": self._sitting,
            "activation": ballots.share((self._gaps + 1) ** -0.5),
        }
        uses = own.posts(Facet.TAG, candidates.owners, candidates.tags, _USES)
        gaps = own.gaps(candidates.owners[uses.owners], uses.positions)
        return candidates.pick(ballots, recent) | {
            "uses": uses.sizes,
            "share": uses.sizes / (own.sizes[candidates.owners] + 1),
            "last use": highest(uses.owners, closeness(gaps), size),
            "pace": sums(uses.owners, (gaps + DAY) ** -0.5, size),
        }

    def context(self) -> Features:
        ballots, owners, size = self._ballots, self._ballots.lists.owners, len(self._own.batch)
        tags = sums(ballots.owners, ballots.count(), size)
        features: Features = {
            "posts": self._own.sizes,
            "last post": highest(owners, closeness(self._gaps), size),
            "variety": np.bincount(ballots.owners, minlength=size) / tags.clip(1),
        }
        habits = self._habits()
        for span, weights in (("now", self._last_few), ("lately", 0.97**ballots.recency)):
            total = sums(owners, weights, size).clip(1)
            features |= {f"{name} {span}": sums(owners, weights * v, size) / total for name, v in habits.items()}
        return features

    def _habits(self) -> dict[str, Floats]:
        """For each of the latest posts: how many tags it has, and the share of them that are of some kind."""
        ballots, positions = self._ballots, self._ballots.lists.positions
        sizes = sums(ballots.posts, np.ones(len(ballots.posts)), len(positions))
        rare = np.flatnonzero(ballots.count() == 1)
        once = np.zeros(len(ballots.tags), bool)
        once[rare] = self._own.count(Facet.TAG, ballots.owners[rare], ballots.tags[rare]) == 1
        given = np.sort(pair(ballots.groups, ballots.posts))
        kinds = {
            "from the text": sums(ballots.posts, self._own.counts.post_mentions.gather(positions)[0], len(sizes)),
            "used once": sums(ballots.posts, once[ballots.groups], len(sizes)),
            "repeated": sums(unpair(given[:-1])[1], np.diff(given) == 1, len(sizes)),
        }
        return {"tags": sizes, "brevity": 1 / sizes} | {name: count / sizes for name, count in kinds.items()}

    def explain(self, query: int, tag: int, suggestion: Suggestion) -> None:
        suggestion.reasons.append(f"you used it on {some_of(*self._ballots.uses(query, tag), 'recent post')}")
