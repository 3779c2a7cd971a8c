"""What others made of the resources that the user has tagged: whom the user follows, and which resources are alike."""

import numpy as np

from star.folksonomy.counts import Facet
from star.folksonomy.votes import Tally
from star.methods.blend.sources.base import Ballots, Candidates, Features, Side, Source
from star.posts import Suggestion
from star_indexes.ragged import find, highest, pair, sums

_OWN_POSTS, _TAGGERS = 40, 12


class Peers(Source):
    def __init__(self, own: Side, community: Side) -> None:
        resource = own.resource
        counts, self._size, self._resource = own.counts, len(own.batch), resource
        wanted = np.where(resource.lengths > 0, own.scopes, -1)
        self._mine = mine = Ballots(counts, own.batch.posts(Facet.ALL, wanted, limit=_OWN_POSTS))
        queries, positions = mine.lists.owners, mine.lists.positions
        lists = community.posts(Facet.RESOURCE, queries, counts.resource.values[positions], _TAGGERS)
        others = np.flatnonzero(counts.user.values[lists.positions] != own.batch.users[queries[lists.owners]])
        theirs = Ballots(counts, type(lists)(lists.positions[others], lists.owners[others], lists.sizes))
        rates = theirs.rate()

        # Resources are alike as far as others tag them alike.
        here = resource.votes(resource.rate())
        products = sums(theirs.owners, rates * here.at(queries[theirs.owners], theirs.tags), len(queries))
        norms = sums(theirs.owners, rates**2, len(queries)) * sums(here.owners, here.values**2, self._size)[queries]
        self._alike = products / np.sqrt(norms + 0.01)

        # A tagger is followed as far as the user gave the same tags to the same resources.
        own_tags = np.sort(pair(mine.posts, mine.tags[mine.groups]))
        copied = find(own_tags, pair(theirs.owners, theirs.tags)) >= 0
        shared = sums(theirs.posts, copied[theirs.groups], len(others))
        own_sizes, sizes = (
            np.bincount(mine.posts, minlength=len(queries)),
            np.bincount(theirs.posts, minlength=len(others)),
        )
        overlap = shared / (sizes + own_sizes[theirs.lists.owners] - shared)
        taggers = Tally(queries[theirs.lists.owners], counts.user.values[theirs.lists.positions])
        followed = taggers.votes(taggers.sum(overlap**2) / (taggers.count() + 1) ** 0.5)
        self._followed = followed.at(resource.lists.owners, counts.user.values[resource.lists.positions])

        # How often the user took each tag when others had given it, and how often when none had.
        offered = Tally(queries[theirs.owners], theirs.tags)
        self._offered, self._offers = (
            offered,
            {
                "taken": offered.sum(copied) / (offered.count() + 1),
                "left": offered.sum(rates * ~copied),
            },
        )
        judged = sums(queries, theirs.lengths > 0, self._size)
        borrowed = sums(theirs.owners, copied, len(queries)) / own_sizes
        self._context: Features = {
            "shared resources": judged,
            "borrowed": sums(queries, borrowed, self._size) / (judged + 0.5),
            "conformity": sums(queries[theirs.owners], rates * copied, self._size)
            / (sums(queries[theirs.owners], rates**2, self._size) + 0.5),
            "copies": sums(queries, highest(theirs.lists.owners, overlap, len(queries)) ** 3, self._size)
            / (judged + 0.5),
            "most alike": highest(queries, self._alike, self._size),
            "most followed": highest(resource.lists.owners, self._followed, self._size),
        }
        self.proposals = mine.votes(mine.share(self._alike**3, 0.2))

    def describe(self, candidates: Candidates) -> Features:
        mine, resource = self._mine, self._resource
        alike = {
            "alike": self.proposals.values,
            "very alike": mine.share(self._alike**8, 1e-4),
            "most alike": mine.max(self._alike[mine.posts]),
        }
        followed = {
            "followed": resource.share(self._followed, 0.1),
            "most followed": resource.max(self._followed[resource.posts]),
        }
        return (
            candidates.pick(mine, alike)
            | candidates.pick(resource, followed)
            | candidates.pick(self._offered, self._offers)
        )

    def context(self) -> Features:
        return self._context

    def explain(self, query: int, tag: int, suggestion: Suggestion) -> None:
        suggestion.reasons.append("you gave it to resources that others tag like this one")
