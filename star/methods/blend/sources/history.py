"""The tags of the newest posts, and how much and how lately each candidate has been used."""

import numpy as np

from star.folksonomy.counts import Facet
from star.folksonomy.votes import Tally
from star.methods.blend.sources.base import DAY, HOUR, Ballots, Candidates, Features, Side, Source, closeness
from star.posts import Suggestion
from star_indexes.ragged import highest, sums

_POSTS = 100
_USES = 6


class History(Source):
    def __init__(self, side: Side) -> None:
        self._side = side
        self._ballots = ballots = Ballots(side.counts, side.batch.posts(Facet.ALL, side.scopes, limit=_POSTS))
        self._now = side.times.copy()
        if not side.own:  # how long ago the community last posted says nothing about a tag
            newest = ballots.recency == 0
            self._now[ballots.lists.owners[newest]] = side.counts.time.values[ballots.lists.positions[newest]]
        self._gaps = side.gaps(self._now[ballots.lists.owners], ballots.lists.positions)
        self._session = ballots.share(0.7**ballots.recency / (1 + self._gaps / HOUR), 0.5)
        self._lately = ballots.share(1 / (3 + ballots.recency), 0.2)
        self.proposals = ballots.votes(self._lately + self._session)

    def describe(self, candidates: Candidates) -> Features:
        ballots, side, size = self._ballots, self._side, len(candidates.tags)
        recent: Features = {
            "last": ballots.max((1 / (1 + ballots.recency))[ballots.posts]),
            "last few": ballots.share(0.7**ballots.recency),
            "lately": self._lately,
            "rate": ballots.rate(),
            "session": self._session,
            "activation": ballots.share((self._gaps + 1) ** -0.5),
        }
        uses = side.posts(Facet.TAG, candidates.owners, candidates.tags, _USES)
        gaps = side.gaps(self._now[candidates.owners[uses.owners]], uses.positions)
        features: Features = candidates.pick(ballots, recent) | {
            "uses": uses.sizes,
            "share": uses.sizes / (side.sizes[candidates.owners] + 1),
            "last use": highest(uses.owners, closeness(gaps), size),
            "pace": sums(uses.owners, (gaps + DAY) ** -0.5, size),
        }
        if not side.own:
            for name in ("last", "last few", "session", "activation"):
                del features[name]
            users = Tally(uses.owners, side.counts.user.values[uses.positions])
            features["users"] = np.bincount(users.owners, minlength=size)
        return features

    def context(self) -> Features:
        side, ballots, size = self._side, self._ballots, len(self._side.batch)
        lists = ballots.lists
        features: Features = {"posts": side.sizes, "last post": highest(lists.owners, closeness(self._gaps), size)}
        if side.own:
            sizes, uses = np.bincount(ballots.posts, minlength=len(lists.owners)), ballots.count()
            mentioned = side.counts.post_mentions.gather(lists.positions)[0]
            once = side.count(Facet.TAG, ballots.owners, ballots.tags)[ballots.groups] == 1
            # A tag that the post before had too: ballots of a group come in the order of their posts.
            order = ballots.groups.argsort(kind="stable")
            repeats = order[:-1][(np.diff(ballots.groups[order]) == 0) & (np.diff(ballots.posts[order]) == 1)]
            repeated = np.bincount(repeats, minlength=len(order))
            habits = {
                "tags": sizes,
                "brevity": 1 / sizes,
                "from the text": sums(ballots.posts, mentioned, len(sizes)) / sizes,
                "used once": sums(ballots.posts, once, len(sizes)) / sizes,
                "repeated": sums(ballots.posts, repeated, len(sizes)) / sizes,
            }
            for span, weights in (("now", 0.7**ballots.recency), ("lately", 0.97**ballots.recency)):
                total = sums(lists.owners, weights, size).clip(1)
                features |= {f"{n} {span}": sums(lists.owners, weights * v, size) / total for n, v in habits.items()}
            features["variety"] = np.bincount(ballots.owners, minlength=size) / sums(ballots.owners, uses, size).clip(1)
        return features

    def explain(self, query: int, tag: int, suggestion: Suggestion) -> None:
        whose = "your" if self._side.own else "everyone's"
        suggestion.reasons.append(f"on {self._ballots.uses(query, tag)} of {whose} latest posts")
