"""Bootstrap intervals and a paired test, with the test post as the unit.

Posts with equal scores are interchangeable, so a resample draws a count for each distinct row of
scores. That is the same distribution as drawing posts, at a cost that stops growing with their number.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from star.evaluation.metrics import Floats, Judgements, f1

RESAMPLES = 2000
_BATCH = 200
_METRICS = ("precision", "recall", "map", "mrr", "ndcg")

Interval = tuple[float, float]


@dataclass(frozen=True)
class Difference:
    """One method's F1 minus another's on the same posts, its 95% interval and a two-sided p-value."""

    f1: float
    interval: Interval
    p: float


def intervals(judgements: Judgements, k: int, seed: int) -> dict[str, Interval]:
    """The 95% percentile bootstrap interval of F1, precision, recall, MAP, MRR and nDCG."""
    rows, counts = _distinct(_columns(judgements, k, _METRICS))
    means = _resampled_means(rows, counts, np.random.default_rng(seed))
    found = {name: _middle(column) for name, column in zip(_METRICS, means.T, strict=True)}
    return {"f1": _middle(f1(means[:, 0], means[:, 1]))} | found


def paired_test(ours: Judgements, theirs: Judgements, k: int, seed: int) -> Difference:
    """Fisher's randomisation test: how often does swapping answers post by post open so wide a gap?"""
    random = np.random.default_rng(seed)
    scores = np.hstack([_columns(side, k, ("precision", "recall")) for side in (ours, theirs)])
    rows, counts = _distinct(scores)
    means = scores.mean(axis=0)
    swaps = random.binomial(counts, 0.5, size=(RESAMPLES, len(counts)))
    chance = _gap(means + swaps @ (rows[:, [2, 3, 0, 1]] - rows) / len(scores))
    gap = float(_gap(means))
    as_wide = int((np.abs(chance) >= abs(gap) - 1e-12).sum())
    interval = _middle(_gap(_resampled_means(rows, counts, random)))
    return Difference(gap, interval, (as_wide + 1) / (RESAMPLES + 1))


def _columns(judgements: Judgements, k: int, names: tuple[str, ...]) -> Floats:
    scores = judgements.per_post(k)
    return np.column_stack([scores[name] for name in names])


def _distinct(scores: Floats) -> tuple[Floats, NDArray[np.intp]]:
    return np.unique(scores, axis=0, return_counts=True)


def _resampled_means(rows: Floats, counts: NDArray[np.intp], random: np.random.Generator) -> Floats:
    posts = counts.sum()
    draws = (random.multinomial(posts, counts / posts, size=_BATCH) for _ in range(RESAMPLES // _BATCH))
    return np.vstack([drawn @ rows / posts for drawn in draws])


def _gap(means: Floats) -> Floats:
    return f1(means[..., 0], means[..., 1]) - f1(means[..., 2], means[..., 3])


def _middle(values: Floats) -> Interval:
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)
