"""One logistic regression for each common tag, learned from the posts in order of time.

Unlike counts, it finds out which of a post's words are behind a tag. It names tags and words, so it learns from
public posts only or, in one person's collection, answers only that person. It belongs to a snapshot.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from star.folksonomy.counts import COMMUNITY, Folksonomy, scope_of
from star_indexes.arrays import Arrays
from star_indexes.ragged import Floats, Ints, Ragged, distinct, find, pair, places

_MOST_POSTS, _MOST_TAGS, _MOST_CLUES = 150_000, 160, 100_000
_FIRST_TERMS, _PAIRED_TERMS = 100, 12
_POSTS_PER_STEP = 64
_TERM, _USER, _HOST = -1, -2, -3
_PAIR_WEIGHT, _USER_WEIGHT, _HOST_WEIGHT = 0.15, 0.25, 0.3
_LEARNING_RATE, _FIRST_SQUARE, _FIRST_BIAS = 1.8, 0.2, -4.5


@dataclass(frozen=True)
class Clues:
    """Some posts' terms, pairs of adjacent terms, user and host, as weighted keys that are sorted by post."""

    owners: Ints
    keys: Ints
    weights: Floats

    @classmethod
    def of(cls, terms: Ragged, users: Ints, hosts: Ints) -> "Clues":
        everyone, owners = np.arange(len(users)), terms.owners
        place = places(owners)
        first = np.flatnonzero(place < _FIRST_TERMS)
        first = first[np.unique(pair(owners[first], terms.values[first]), return_index=True)[1]]
        second = np.flatnonzero((place > 0) & (place <= _PAIRED_TERMS) & (np.roll(terms.values, 1) >= 0))
        kinds = (
            (owners[first], _TERM, terms.values[first], (np.bincount(owners[first])[owners[first]] + 2.0) ** -0.5),
            (owners[second], terms.values[second - 1], terms.values[second], _PAIR_WEIGHT),
            (everyone, _USER, users, _USER_WEIGHT),
            (everyone, _HOST, hosts, _HOST_WEIGHT),
        )
        owners, highs, lows, weights = map(np.concatenate, zip(*(np.broadcast_arrays(*k) for k in kinds), strict=True))
        order = owners.argsort(kind="stable")
        return cls(owners[order], pair(highs, lows)[order], weights[order])

    def steps(self, known: Ints, count: int) -> Iterator[tuple[Ints, Floats]]:
        """For each run of posts: the rows in `known` of their clues, and a matrix of posts by those clues."""
        rows = find(known, self.keys)
        kept = np.flatnonzero(rows >= 0)
        owners, rows, weights = self.owners[kept], rows[kept], self.weights[kept]
        for start in range(0, count, _POSTS_PER_STEP):
            run = slice(*owners.searchsorted([start, start + _POSTS_PER_STEP]))
            used, columns = distinct(rows[run])
            matrix = np.zeros((min(_POSTS_PER_STEP, count - start), len(used)), np.float32)
            matrix[owners[run] - start, columns] = weights[run]
            yield used, matrix


def _chances(matrix: Floats, weights: Floats, biases: Floats) -> Floats:
    return 1 / (1 + np.exp(-(matrix @ weights + biases).clip(-30, 30)))


def chances(model: Arrays, clues: Clues, count: int) -> Floats:
    """For each post, the chance of each of `model["tags"]`."""
    tags = len(model["tags"])
    steps = clues.steps(model["clues"], count)
    weights, biases = model["weights"][:, :tags], model["biases"][:tags]
    return np.concatenate([_chances(matrix, weights[rows].astype(np.float64), biases) for rows, matrix in steps])


class Learner:
    """By AdaGrad (Duchi, Hazan and Singer 2011), in one pass, which can pause to show what earlier posts taught."""

    def __init__(self, counts: Folksonomy) -> None:
        users = counts.user.values[: counts.snapshot_size]
        alone = len(users) > 0 and users.min() == users.max()
        self._scope = (
            scope_of(users[:1]) if alone and counts.private.values[: len(users)].any() else np.array([COMMUNITY])
        )
        self._positions = positions = np.flatnonzero(~counts.private.values[: len(users)] | alone)[-_MOST_POSTS:]
        clues = Clues.of(counts.post_terms.values.take(positions), users[positions], counts.host.values[positions])
        keys, first, uses = np.unique(clues.keys, return_index=True, return_counts=True)
        # A pair of terms, whose key is positive, must occur twice.
        commonest = np.lexsort((-first, -uses - 0.5 * (keys < 0)))[: min(_MOST_CLUES, ((uses > 1) | (keys < 0)).sum())]
        self._clues = np.sort(keys[commonest])
        self._steps = clues.steps(self._clues, len(positions))

        # A tag gets its regression once it has been used often enough, so later posts have no say in that.
        tags, posts = counts.post_tags.values.gather(positions)
        by_tag = tags.argsort(kind="stable")
        admitted = np.sort(by_tag[places(tags[by_tag]) == max(5, len(positions) // 2000)])[:_MOST_TAGS]
        self._tags, self._admissions = tags[admitted], posts[admitted]
        columns = np.full(len(counts.tags), -1)
        columns[self._tags] = np.arange(len(admitted))
        self._labels = Ragged.grouped(columns[tags][columns[tags] >= 0], posts[columns[tags] >= 0], len(positions))
        self._weights = np.zeros((len(self._clues), len(admitted)), np.float32)
        self._squares = np.full_like(self._weights, _FIRST_SQUARE)
        self._biases = np.full(len(admitted), _FIRST_BIAS, np.float32)
        self._learned = self.reach = 0

    def model(self, before: int | None = None) -> Arrays:
        """What the posts below a position, or all, have taught. It must not be below `reach`."""
        usable = len(self._positions) if before is None else self._positions.searchsorted(before)
        while self._learned < usable and (before is None or self._learned + _POSTS_PER_STEP <= usable):
            self._learn(*next(self._steps))
        tags = self._tags[: self._admissions.searchsorted(self._learned)]
        return {
            "scope": self._scope,
            "tags": tags,
            "clues": self._clues,
            "weights": self._weights,
            "biases": self._biases,
        }

    def _learn(self, rows: Ints, matrix: Floats) -> None:
        weights = self._weights[rows]
        errors = _chances(matrix, weights, self._biases)
        columns, posts = self._labels.gather(np.arange(self._learned, self._learned + len(matrix)))
        errors[posts, columns] -= 1
        gradients = matrix.T @ errors
        self._squares[rows] = squares = self._squares[rows] + gradients * gradients
        self._weights[rows] = weights - _LEARNING_RATE * gradients / np.sqrt(squares)
        self._learned += len(matrix)
        self._biases -= 0.4 * errors.sum(axis=0) / np.sqrt(self._learned, dtype=np.float32)
        self.reach = int(self._positions[self._learned - 1]) + 1
