"""`blend`: candidates from every source, ranked by a network that the collection fits on its own posts."""

from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from typing import ClassVar

import numpy as np

from star.batch import Batch
from star.folksonomy.counts import Facet
from star.folksonomy.phrases import fingerprints
from star.folksonomy.votes import Votes
from star.knowledge import Knowledge
from star.methods.base import Method, Scores
from star.methods.blend.cut import MAX_TAGS, best_lengths
from star.methods.blend.evidence import CANDIDATES, WEIGHTS, Evidence
from star.methods.blend.network import Network
from star.methods.parameters import number, several, text
from star.models import Model
from star.tags import tag_key, without_separators
from star_indexes.arrays import Arrays
from star_indexes.ragged import Floats, Ints, best, places, significant, sums

FEWEST_POSTS = 200
"""With fewer tagged posts there is too little to fit on, and the formula answers."""

_MOST_CANDIDATES = 1000


@dataclass(frozen=True, kw_only=True)
class Blend(Method):
    name: ClassVar[str] = "blend"

    max_tags: int = number(MAX_TAGS, 1, 20)
    without: str = several("none", ["none", *WEIGHTS])
    semantic: str = text()

    def _model(self, knowledge: Knowledge) -> Model:
        sources = blake2b(f"{self.without} {self.semantic}".encode(), digest_size=4).hexdigest()
        return Model(knowledge, f"blend-{sources}", partial(self._fit, knowledge), FEWEST_POSTS)

    def _fit(self, knowledge: Knowledge) -> Arrays:
        from star.methods.blend.training import fit

        return fit(knowledge, partial(self.evidence, knowledge))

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
        if self.semantic:
            from star.semantic.space import space_of

            space_of(knowledge, self.semantic)

    def score(self, knowledge: Knowledge, batch: Batch) -> Scores:
        weights = self._model(knowledge).current()
        count = min(max(2 * (batch.depth or CANDIDATES), CANDIDATES), _MOST_CANDIDATES)
        evidence = self.evidence(knowledge, batch, count)
        formula = evidence.formula
        if weights:
            chances, recalls = evidence.by_candidate(Network(weights).predict(evidence.table())).T
            balance = float(weights["balance"][0])
        else:
            chances, recalls, balance = _by_formula(formula)
        votes = formula.valued(significant(chances, 4).clip(max=0.9999))
        return Scores(
            _one_spelling_each(knowledge, batch, votes, evidence),
            partial(self._lengths, len(batch), formula.valued(recalls), balance),
            calibrated=bool(weights),
            new_words=evidence.new_words,
            explain=evidence.explain,
            why_empty=lambda _: "there is no tagged post to learn from, and no word to make a tag of",
        )

    def _lengths(self, size: int, recalls: Votes, balance: float, allowed: Votes) -> Ints:
        top = allowed.where(best(allowed.owners, allowed.values, self.max_tags))
        table = np.zeros((2, size, self.max_tags))
        table[:, top.owners, places(top.owners)] = top.values, recalls.at(top.owners, top.tags)
        return best_lengths(table[0], table[1], balance)


def _by_formula(formula: Votes) -> tuple[Floats, Floats, float]:
    """Rough chances, the recall that they imply, and a balance for the cut."""
    odds = formula.values.astype(np.float64) ** 1.5
    chances = odds / (1 + odds)
    return chances, chances / (1 + sums(formula.owners, chances)[formula.owners] - chances), 1.0


def _one_spelling_each(knowledge: Knowledge, batch: Batch, votes: Votes, evidence: Evidence) -> Votes:
    """Of web-design and webdesign, keep one: the user's own, else the likelier. Keep neither if one is chosen."""
    known = knowledge.counts.phrases.loose_fingerprint.values
    new, prints = votes.tags >= len(known), np.empty(len(votes.tags), np.int64)
    prints[new], prints[~new] = fingerprints(evidence.new_words)[votes.tags[new] - len(known)], known[votes.tags[~new]]
    chosen = fingerprints([without_separators(tag_key(tag)) for query in batch.queries for tag in query.chosen])
    own = knowledge.counts.count(Facet.TAG, batch.scopes[votes.owners], votes.tags) > 0
    # A query's number is mixed into the hashes, which then tell both apart.
    keys = np.concatenate([chosen * 8191 + batch.chosen.owners, prints * 8191 + votes.owners])
    order = np.concatenate([np.arange(len(chosen)), len(chosen) + np.argsort(-votes.values - own, kind="stable")])
    kept = order[np.unique(keys[order], return_index=True)[1]] - len(chosen)
    return votes.where(np.sort(kept[kept >= 0]))
