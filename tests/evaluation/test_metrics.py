import math
import random

import ir_measures
import numpy as np
import pytest

from star.errors import InputError
from star.evaluation.metrics import judge, tag_coverage
from star.evaluation.uncertainty import intervals, paired_test


def random_lists(seed, posts):
    chance, tags = random.Random(seed), [f"t{n}" for n in range(16)]
    truths = [chance.sample(tags, chance.randint(1, 12)) for _ in range(posts)]
    return truths, [chance.sample(tags, chance.randint(0, 12)) for _ in range(posts)]


def test_hand_worked_case():
    truths = [["maps", "GIS"], ["c++"], ["a", "b", "c", "d"]]
    answers = [["atlas", "gis", "Maps"], [], ["a"]]
    means = judge(truths, answers).means(5)
    ndcg = (1 / math.log2(3) + 1 / 2) / (1 + 1 / math.log2(3)) + 1 / sum(1 / math.log2(r) for r in (2, 3, 4, 5))
    assert means == pytest.approx(
        {
            "precision": 5 / 9,
            "recall": 5 / 12,
            "f1": 10 / 21,
            "map": (7 / 12 + 1 / 4) / 3,
            "mrr": 1 / 2,
            "ndcg": ndcg / 3,
            "coverage": 2 / 3,
            "length": 4 / 3,
            "precision_over_k": 1 / 5,
            "mean_post_f1": (0.8 + 0.4) / 3,
        }
    )
    assert tag_coverage(truths, answers, 2) == 2 / 7


def test_a_repeated_tag_counts_once_and_punctuation_matters():
    means = judge([["c++", "x"]], [["c++", "C++", "c", "c#"]]).means(5)
    assert (means["precision"], means["recall"]) == (0.25, 0.5)


@pytest.mark.parametrize("k", range(1, 11))
def test_every_post_scores_as_in_ir_measures(k):
    truths, answers = random_lists(k, 60)
    ours = judge(truths, answers).per_post(k)
    relevant = {str(n): dict.fromkeys(truth, 1) for n, truth in enumerate(truths)}
    run = {str(n): {t: -float(r) for r, t in enumerate(a[:k])} for n, a in enumerate(answers) if a}
    names = {
        ir_measures.SetP: "precision",
        ir_measures.R @ k: "recall",
        ir_measures.AP @ k: "map",
        ir_measures.RR: "mrr",
        ir_measures.nDCG @ k: "ndcg",
        ir_measures.P @ k: "precision_over_k",
        ir_measures.SetF: "mean_post_f1",
    }
    theirs = list(ir_measures.iter_calc(list(names), relevant, run))
    assert len(theirs) == 60 * len(names)
    for found in theirs:
        assert ours[names[found.measure]][int(found.query_id)] == pytest.approx(found.value)


@pytest.mark.parametrize("k", [0, 11])
def test_cutoff_out_of_range(k):
    with pytest.raises(InputError, match="from 1 to 10"):
        judge([["a"]], [["a"]]).means(k)


def test_interval_agrees_with_resampling_posts_one_by_one():
    judgements = judge(*random_lists(0, 300))
    scores = judgements.per_post(5)
    drawn = np.random.default_rng(9).integers(300, size=(4000, 300))
    precision, recall = scores["precision"][drawn].mean(axis=1), scores["recall"][drawn].mean(axis=1)
    expected = np.percentile(2 * precision * recall / (precision + recall), [2.5, 97.5])
    found = intervals(judgements, 5, seed=0)
    assert found["f1"] == pytest.approx(expected, abs=0.004)
    assert found == intervals(judgements, 5, seed=0) != intervals(judgements, 5, seed=1)


def test_paired_test_agrees_with_the_exact_sign_test():
    truths = [["a"]] * 30
    ours = judge(truths, [["a"]] * 8 + [["x"]] * 2 + [["a"]] * 20)
    theirs = judge(truths, [["x"]] * 8 + [["a"]] * 2 + [["a"]] * 20)
    found = paired_test(ours, theirs, 5, seed=0)
    assert found.f1 == pytest.approx(0.2)
    assert found.p == pytest.approx(2 * (1 + 10 + 45) / 2**10, abs=0.02)
    assert found.interval[0] < 0.2 < found.interval[1]


def test_a_method_does_not_differ_from_itself():
    judgements = judge(*random_lists(0, 50))
    found = paired_test(judgements, judgements, 5, seed=0)
    assert (found.f1, found.p) == (0, 1)
    assert found.interval == pytest.approx((0, 0))
