"""How many tags to give.

F1 is the harmonic mean of mean precision P and mean recall R. Near its peak, a post's best contribution
to it is the highest expected `precision + balance · recall`, where the balance is (P / R)².
"""

import numpy as np

from star_indexes.ragged import Floats, Ints

MAX_TAGS = 5


def _expected(chances: Floats, recalls: Floats) -> tuple[Floats, Floats]:
    return chances.cumsum(axis=1) / np.arange(1, chances.shape[1] + 1), recalls.cumsum(axis=1)


def best_lengths(chances: Floats, recalls: Floats, balance: float) -> Ints:
    """Each row has a query's tags, best first: their chances, and the share of its true tags expected of each."""
    precision, recall = _expected(chances, recalls)
    # Of lists that are as good, the longest.
    lengths: Ints = chances.shape[1] - (precision + balance * recall).round(6)[:, ::-1].argmax(axis=1)
    return lengths


def best_balance(chances: Floats, recalls: Floats) -> float:
    """The balance at which the expected F1 of all these queries peaks."""
    precision, recall = _expected(chances, recalls)

    def f1(balance: float) -> float:
        cells = np.arange(len(chances)), best_lengths(chances, recalls, balance) - 1
        p, r = precision[cells].mean(), recall[cells].mean()
        return float(2 * p * r / (p + r + 1e-12))

    return max(np.geomspace(0.5, 8, 25).tolist(), key=f1)
