"""FolkRank and adapted PageRank (Hotho et al. 2006; Jäschke et al. 2007)."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from star.batch import Batch
from star.folksonomy.projections import Projections
from star.folksonomy.votes import Votes
from star.knowledge import Knowledge
from star.methods.audiences import Audience, audience_of, audiences
from star.methods.base import Method, Scores, because
from star.methods.parameters import number
from star_indexes.ragged import Floats, Ints

_QUERIES_PER_BLOCK = 32  # one pass over the graph serves them all, and their weights stay in cache
_TOLERANCE = 1e-5


def transitions(projections: Projections) -> sparse.csr_array:
    """The column-stochastic matrix of the graph whose nodes are the tags, users and resources, in that order."""
    ut, ur, rt = projections.user_tag, projections.user_resource, projections.resource_tag
    edges = sparse.block_array([[None, ut.T, rt.T], [ut, None, ur], [rt, ur.T, None]], format="csr")
    edges.data /= edges.sum(axis=0)[edges.indices]
    return edges


class _Graph:
    """w ← d·A·w + (1−d)·p, from w = p. That is linear in p, so the uniform preference is spread only once."""

    def __init__(self, projections: Projections, damping: float, iterations: int) -> None:
        self._tags, self._damping = len(projections.tags), damping
        self._users, self._resources = len(projections.users), len(projections.resources)
        # Step k changes w by at most 2·dᵏ.
        self._steps = min(iterations, math.ceil(math.log(_TOLERANCE / 2, damping)))
        self._step = (transitions(projections) * damping).astype(np.float32)
        self._last_step, self._by_column = self._step[: self._tags], self._step.tocsc()
        self._nodes = self._step.shape[0]
        self._uniform = self._spread(sparse.csc_array(np.full((self._nodes, 1), 1 / self._nodes, np.float32)))[0]

    def _spread(self, preferences: sparse.csc_array) -> Floats:
        """The tags' weights for each column of preferences: (1−d)·Σ (dA)ᵏp over k < K, plus (dA)ᴷp."""
        earlier = preferences[: self._tags].toarray(order="C")
        wave = (self._by_column @ preferences).toarray(order="C")
        for step in range(2, self._steps + 1):
            earlier += wave[: self._tags]
            wave = (self._last_step if step == self._steps else self._step) @ wave
        weights: Floats = np.ascontiguousarray(((1 - self._damping) * earlier + wave[: self._tags]).T)
        return weights

    def tag_weights(self, users: Ints, resources: Ints, differential: bool) -> Floats:
        """A row for each query. A query's user has preference 1 + |U|, its resource 1 + |R|, every other node 1."""
        nodes = np.stack([self._tags + users, self._tags + self._users + resources], axis=1)
        extra = np.stack([(users >= 0) * self._users, (resources >= 0) * self._resources], axis=1)
        extra = (extra / (self._nodes + extra.sum(axis=1, keepdims=True))).astype(np.float32)
        starts = np.arange(0, extra.size + 1, 2, dtype=np.int32)
        weights = self._spread(
            sparse.csc_array((extra.ravel(), nodes.ravel().astype(np.int32), starts), (self._nodes, len(users)))
        )
        share = extra.sum(axis=1, keepdims=True)
        # With neither known the difference is zero throughout, so the uniform weights stand.
        weights += (1 - share - (differential & (share > 0))) * self._uniform
        return weights


@dataclass(frozen=True, kw_only=True)
class AdaptedPageRank(Method):
    name: ClassVar[str] = "adapted-pagerank"
    grid: ClassVar[dict[str, tuple[Any, ...]]] = {"damping": (0.1, 0.3, 0.5, 0.7, 0.85)}
    differential: ClassVar[bool] = False

    damping: float = number(0.7, 0.01, 0.99)
    iterations: int = number(10, 1, 10_000)

    def prepare(self, knowledge: Knowledge) -> None:
        if len((public := audience_of(knowledge, None)).projections.tags):
            self._graph(public)

    def _graph(self, audience: Audience) -> _Graph:
        make = partial(_Graph, damping=self.damping, iterations=self.iterations)
        return audience.model(("graph", self.damping, self.iterations), make)

    def score(self, knowledge: Knowledge, batch: Batch) -> Scores:
        parts: list[Votes] = []
        with ThreadPoolExecutor(os.cpu_count()) as pool:  # sparse products run without the GIL
            for audience, queries in audiences(knowledge, batch):
                blocks = np.array_split(queries, math.ceil(len(queries) / _QUERIES_PER_BLOCK))
                parts += pool.map(partial(self._block, self._graph(audience), audience.projections, batch), blocks)
        reason = because(lambda _: "close to the user and the resource in the graph of who tagged what")
        return Scores(Votes.total(parts), explain=reason)

    def _block(self, graph: _Graph, projections: Projections, batch: Batch, queries: Ints) -> Votes:
        users = projections.users.numbers(batch.users[queries])
        resources = projections.resources.numbers(batch.resources[queries])
        weights = graph.tag_weights(users, resources, self.differential)
        rank = max(weights.shape[1] - (batch.depth or weights.shape[1]), 0)
        rows, tags = np.nonzero(weights >= np.partition(weights, rank, axis=1)[:, rank, None])
        return Votes(queries[rows], projections.tags.ids[tags], weights[rows, tags])


@dataclass(frozen=True, kw_only=True)
class FolkRank(AdaptedPageRank):
    """Adapted PageRank, less the weights that a uniform preference gives."""

    name: ClassVar[str] = "folkrank"
    differential: ClassVar[bool] = True
