"""Document frequencies and lengths by scope: of all that Lucene holds, and of what is still live."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from star_indexes.arrays import Arrays
from star_indexes.ragged import Ints, Ragged, lookup, pair


@dataclass(frozen=True)
class Documents:
    """Each has a position that names it, a scope that it is searched in, and at least one term number."""

    positions: Ints
    scopes: Ints
    terms: Ragged

    def tallies(self) -> Arrays:
        """Sorted keys and their totals. A key is a scope with a term, or with a mark for a sum over the scope."""
        owners, terms, _ = self.terms.bag()
        marks = np.ones(len(self.scopes), np.int64)
        keys = pair(
            np.concatenate([self.scopes[owners], self.scopes, self.scopes]),
            np.concatenate([terms, marks * _SIZE, marks * _LENGTH]),
        )
        distinct, slots = np.unique(keys, return_inverse=True)
        amounts = np.concatenate([np.ones(len(terms)), marks, self.terms.lengths])
        return {"keys": distinct, "totals": np.bincount(slots, amounts).astype(np.int64)}


_SIZE, _LENGTH = 2**31 - 1, 2**31 - 2


class Statistics:
    def __init__(self, stored: Arrays) -> None:
        self._keys, self._totals = stored["keys"], stored["totals"]
        self._added: Counter[int] = Counter()
        self._removed: Counter[int] = Counter()
        self.held_documents, self.held_length = len(stored["positions"]), int(stored["length"][0])

    def add(self, documents: Documents) -> None:
        _tally(self._added, documents)
        self.held_documents += len(documents.terms)
        self.held_length += len(documents.terms.values)

    def remove(self, documents: Documents) -> None:
        _tally(self._removed, documents)

    def frequencies(self, scopes: Ints, terms: Ints) -> tuple[Ints, Ints]:
        """How many held documents, and how many live ones, have each term."""
        keys = pair(scopes, terms)
        held = lookup(self._keys, self._totals, keys) + _counts(self._added, keys)
        return held, held - _counts(self._removed, keys)

    def sizes(self, scopes: Ints) -> Ints:
        return self.frequencies(scopes, np.full(len(scopes), _SIZE))[1]

    def lengths(self, scopes: Ints) -> Ints:
        return self.frequencies(scopes, np.full(len(scopes), _LENGTH))[1]


def _tally(counter: Counter[int], documents: Documents) -> None:
    tallies = documents.tallies()
    counter.update(dict(zip(tallies["keys"].tolist(), tallies["totals"].tolist(), strict=True)))


def _counts(counter: Counter[int], keys: Ints) -> Ints | int:
    return np.array([counter.get(key, 0) for key in keys.tolist()], np.int64) if counter else 0
