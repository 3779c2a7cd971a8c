"""The tags of the resources that BM25 finds."""

import numpy as np

from star.folksonomy.votes import Tally
from star.methods.blend.sources.base import DAY, Candidates, Features, Side, Source
from star.methods.similar import Similar
from star.posts import Suggestion
from star_indexes.ragged import Floats, Ragged, highest, places, sums
from star_indexes.scoring import Scoring

_NEIGHBOURS = 30
_QUERY_TERMS = 20


class SimilarResources(Source):
    def __init__(self, side: Side) -> None:
        terms, self._size = side.terms, len(side.batch)
        asked = np.flatnonzero(places(terms.owners) < _QUERY_TERMS)
        queries = Ragged.grouped(terms.terms[asked], terms.owners[asked], self._size)
        self._similar = Similar.search(side.knowledge, side.batch, side.own, queries, _NEIGHBOURS, Scoring())
        self._hits, self._occurrences = self._similar.hits, self._similar.occurrences
        self._tally = Tally(self._hits.queries[self._occurrences.owners], self._occurrences.tags)
        self._gaps = side.gaps(side.times[self._hits.queries], self._hits.positions)
        self._sharp = self._share(self._hits.similarities**2, 0.1)
        self.proposals = self._tally.votes(self._sharp)

    def _share(self, weights: Floats, doubt: float = 1e-30) -> Floats:
        totals = sums(self._hits.queries, weights, self._size) + doubt
        return self._tally.sum(self._occurrences.scaled(weights).values) / totals[self._tally.owners]

    def describe(self, candidates: Candidates) -> Features:
        similarities = self._hits.similarities
        features: Features = {
            "share": self._share(similarities),
            "sharp share": self._sharp,
            "sharpest share": self._share(similarities**6),
            "recent share": self._share(similarities**2 / (1 + self._gaps / DAY) ** 0.5),
            "closest": self._tally.max(self._occurrences.scaled(similarities).values),
            "first": self._tally.max(1 / (1 + places(self._hits.queries))[self._occurrences.owners]),
            "count": self._tally.count(),
        }
        return candidates.pick(self._tally, features)

    def context(self) -> Features:
        hits = self._hits
        return {
            "closest": highest(hits.queries, hits.similarities, self._size),
            "best score": highest(hits.queries, hits.scores, self._size),
            "total": self._similar.total,
            "tags": sums(hits.queries[self._occurrences.owners], self._occurrences.values, self._size)
            / np.bincount(hits.queries, minlength=self._size).clip(1),
        }

    def explain(self, query: int, tag: int, suggestion: Suggestion) -> None:
        self._similar.explain(query, tag, suggestion)
