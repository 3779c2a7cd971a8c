"""The tags that went with each of the query's words."""

import numpy as np

from star.folksonomy.counts import Facet
from star.folksonomy.votes import Tally
from star.methods.blend.sources.base import Ballots, Candidates, Features, Side, Source
from star.posts import Suggestion

_POSTS_PER_QUERY, _FEWEST_PER_TERM, _MOST_PER_TERM = 1000, 20, 150


class Words(Source):
    def __init__(self, side: Side) -> None:
        self._side, terms = side, side.terms
        limits = (_POSTS_PER_QUERY // np.bincount(terms.owners)[terms.owners].clip(1)).clip(
            _FEWEST_PER_TERM, _MOST_PER_TERM
        )
        self._by_term = Ballots(side.counts, side.posts(Facet.TERM, terms.owners, terms.terms, limits))
        self._rates = self._by_term.count() / (self._by_term.lengths[self._by_term.owners] + 2)
        self._weights = terms.weights[self._by_term.owners]
        self._tally = Tally(terms.owners[self._by_term.owners], self._by_term.tags)
        self._mean, self._best = self._tally.sum(self._rates * self._weights), self._tally.max(self._rates)
        self.proposals = self._tally.votes(self._mean + 0.3 * self._best)

    def describe(self, candidates: Candidates) -> Features:
        tally, rates, terms, by_term = self._tally, self._rates, self._side.terms, self._by_term
        in_title = rates * terms.in_title[by_term.owners]
        uses = by_term.count()
        features: Features = {
            "mean": self._mean,
            "best": self._best,
            "squares": tally.sum(rates * rates * self._weights),
            "any": tally.sum(-np.log1p(-rates)),
            "repeated": tally.sum(rates * self._weights * (uses - 1) / (uses + 1)),
            "title mean": tally.sum(in_title * self._weights),
            "title best": tally.max(in_title),
            "terms": tally.sum(self._weights),
            "overlap": tally.sum(rates * (terms.weights * np.sqrt(terms.frequencies))[by_term.owners]),
        }
        return candidates.pick(tally, features)

    def context(self) -> Features:
        terms = self._side.terms
        return {"terms": np.bincount(terms.owners, minlength=len(self._side.batch)), "known": terms.known_share}

    def explain(self, query: int, tag: int, suggestion: Suggestion) -> None:
        terms, texts, by_term = self._side.terms, self._side.batch.texts, self._by_term
        groups = np.flatnonzero((by_term.tags == tag) & (terms.owners[by_term.owners] == query))
        term = by_term.owners[groups[self._rates[groups].argmax()]]
        word = texts.words[((texts.owners == query) & (texts.terms == terms.terms[term])).argmax()]
        who = "you" if self._side.own else "people"
        suggestion.reasons.append(f'{who} gave it to {by_term.uses(term, tag)} pages with the word "{word}"')
