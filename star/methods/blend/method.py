"""`blend`: candidates from every source, ranked by a network that the collection fits on its own posts."""

from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from typing import ClassVar

import numpy as np

from star.batch import Batch
from star.folksonomy.counts import Facet
from star.folksonomy.votes import Votes
from star.knowledge import Knowledge
from star.methods.base import Method, Scores
from star.methods.blend.cut import MAX_TAGS, best_lengths
from star.methods.blend.evidence import CANDIDATES, WEIGHTS, Evidence
from star.methods.blend.network import Network
from star.methods.blend.reserve import LOWEST_CHANCE, reserve
from star.methods.blend.sources.classified import classifier_of
from star.methods.blend.spellings import one_spelling_each
from star.methods.parameters import number, several, text
from star.models import Model
from star.posts import Suggestion
from star_indexes.arrays import Arrays
from star_indexes.ragged import Floats, Ints, best, places, significant, sums

FEWEST_POSTS = 200
"""With fewer tagged posts there is too little to fit on, and the formula answers."""

_MOST_CANDIDATES, _CANDIDATES_FOR_OWN = 1000, 4 * CANDIDATES


@dataclass(frozen=True, kw_only=True)
class Blend(Method):
    name: ClassVar[str] = "blend"
    threaded: ClassVar[bool] = True

    max_tags: int = number(MAX_TAGS, 1, 20)
    without: str = several("none", ["none", *WEIGHTS])
    semantic: str = text()

    @property
    def ranker(self) -> str:
        """The name of the fitted model, which depends on the sources."""
        return f"blend-{blake2b(f'{self.without} {self.semantic}'.encode(), digest_size=4).hexdigest()}"

    def _model(self, knowledge: Knowledge) -> Model:
        return Model(knowledge, self.ranker, partial(self._fit, knowledge), FEWEST_POSTS)

    def _fit(self, knowledge: Knowledge) -> Arrays:
        from star.methods.blend.training import fit

        weights = fit(knowledge, partial(self.evidence, knowledge))
        self._prepare_classifier(knowledge)  # now, while the lessons have all but finished one
        return weights

    def _prepare_classifier(self, knowledge: Knowledge) -> None:
        if "classifier" not in self.without:
            classifier_of(knowledge)

    def evidence(self, knowledge: Knowledge, batch: Batch, count: int = CANDIDATES) -> Evidence:
        return Evidence(knowledge, batch, count, self.without.split("+"), self.semantic)

    def is_due(self, knowledge: Knowledge) -> bool:
        return self._model(knowledge).is_due()

    def is_ready(self, knowledge: Knowledge) -> bool:
        return not self._model(knowledge).is_missing()

    def prepare(self, knowledge: Knowledge) -> None:
        self._model(knowledge).refresh()
        for personal in (False, True):
            knowledge.ensure_index(personal=personal)
        self._prepare_classifier(knowledge)
        if self.semantic:
            from star.semantic.space import space_of

            space_of(knowledge, self.semantic)

    def score(self, knowledge: Knowledge, batch: Batch) -> Scores:
        weights = self._model(knowledge).current()
        count = min(max(2 * batch.depth, CANDIDATES), _MOST_CANDIDATES) if batch.depth else _CANDIDATES_FOR_OWN
        evidence = self.evidence(knowledge, batch, count)
        formula = evidence.formula
        if weights:
            chances, recalls = evidence.by_candidate(Network(weights).predict(evidence.table())).T
            balance = float(weights["balance"][0])
        else:
            chances, recalls, balance = _by_formula(formula)
        unrivalled = partial(
            one_spelling_each, knowledge.counts, batch, new_words=evidence.new_words, calibrated=bool(weights)
        )
        candidates = formula.valued(significant(chances, 4).clip(LOWEST_CHANCE, 0.9999))
        votes = unrivalled(candidates)
        spare = reserve(knowledge, batch, votes, _MOST_CANDIDATES)
        return Scores(
            unrivalled(votes + spare) if len(spare.tags) else votes,
            partial(self._lengths, len(batch), formula.valued(recalls), balance),
            calibrated=bool(weights),
            new_words=evidence.new_words,
            explain=partial(_explain, knowledge, batch, evidence),
            why_empty=lambda _: "there is no tagged post to learn from, and no word to make a tag of",
        )

    def _lengths(self, size: int, recalls: Votes, balance: float, allowed: Votes) -> Ints:
        top = allowed.where(best(allowed.owners, allowed.values, self.max_tags))
        table = np.zeros((2, size, self.max_tags))
        table[:, top.owners, places(top.owners)] = top.values, recalls.at(top.owners, top.tags)
        return best_lengths(table[0], table[1], balance)


def _explain(
    knowledge: Knowledge, batch: Batch, evidence: Evidence, query: int, tag: int, suggestion: Suggestion
) -> None:
    evidence.explain(query, tag, suggestion)
    if not suggestion.reasons:  # no source proposed it
        scopes = batch.community if suggestion.new else batch.scopes
        (uses,) = knowledge.counts.count(Facet.TAG, scopes[[query]], np.array([tag]))
        whose = "everyone's" if suggestion.new else "your"
        suggestion.reasons.append(f"on {uses:,} of {whose} posts")


def _by_formula(formula: Votes) -> tuple[Floats, Floats, float]:
    """Rough chances, the recall that they imply, and a balance for the cut."""
    odds = formula.values.astype(np.float64) ** 1.5
    chances = odds / (1 + odds)
    return chances, chances / (1 + sums(formula.owners, chances)[formula.owners] - chances), 1.0
