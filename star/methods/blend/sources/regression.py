"""What a linear model of the text, user and host says of each candidate. It proposes none."""

import numpy as np

from star.folksonomy.counts import COMMUNITY
from star.knowledge import Knowledge
from star.methods.blend.classifier import Clues, Learner, chances
from star.methods.blend.sources.base import Candidates, Features, Source
from star.methods.blend.sources.side import Side
from star.urls import host_of
from star_indexes.arrays import Arrays
from star_indexes.ragged import highest, lookup


def classifier_of(knowledge: Knowledge, before: int | None = None) -> Arrays:
    """The snapshot's, or for training one that has seen only the posts below a position."""
    if before is None:
        return knowledge.snapshot_arrays("classifier", lambda: Learner(knowledge.counts).model())
    learners: list[Learner] = knowledge.cached("learner", list)
    if not learners or learners[0].reach > before:
        learners[:] = [Learner(knowledge.counts)]
    return learners[0].model(before)


class Regression(Source):
    def __init__(self, own: Side) -> None:
        self._own = own

    def describe(self, candidates: Candidates) -> Features:
        batch = self._own.batch
        model = classifier_of(self._own.knowledge, None if batch.before is None else int(batch.before.min()))
        new_host = (batch.hosts < 0) & np.array([bool(host_of(query.url)) for query in batch.described])
        clues = Clues.of(batch.texts.select(), batch.users, batch.hosts - new_host)  # having no host is a clue too
        table = chances(model, clues, len(batch))
        by_tag = model["tags"].argsort()
        columns = lookup(model["tags"][by_tag], by_tag, candidates.tags, -1)
        allowed = (batch.scopes == model["scope"]) | (model["scope"] == COMMUNITY)
        known = np.flatnonzero((columns >= 0) & allowed[candidates.owners])
        values = np.zeros(len(columns))
        values[known] = table[candidates.owners[known], columns[known]]
        top = highest(candidates.owners, values, len(batch)).clip(1e-6)
        return {"odds": values / (1.001 - values), "relative": values / top[candidates.owners]}
