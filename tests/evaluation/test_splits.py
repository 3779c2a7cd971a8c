import random
from collections import Counter
from datetime import datetime

import pytest

from star.errors import InputError
from star.evaluation import splits
from star.evaluation.pcore import p_core


def names(posts):
    return [post.user + post.resource for post in posts]


def plain_core(rows, level, form):
    while True:
        users, resources = Counter(u for u, _, _ in rows), Counter(r for _, r, _ in rows)
        tags = Counter(t for _, _, own in rows for t in own)
        kept = [
            (u, r, common)
            for u, r, own in rows
            if (common := [t for t in own if tags[t] >= level])
            and min(users[u], resources[r]) >= level
            and (form == "tags" or common == own)
        ]
        if kept == rows:
            return rows
        rows = kept


def test_the_two_forms_of_core(make_post):
    posts = [make_post(u, r, "x") for u in "ab" for r in "12"]
    posts += [make_post("a", "3", "X rare"), make_post("b", "3", "x"), make_post("c", "1", "x")]
    usual = p_core(posts, 2)
    assert names(usual.posts) == ["a1", "a2", "b1", "b2", "a3", "b3"]
    assert (usual.posts[4].tags, posts[4].tags) == (["X"], ["X", "rare"])
    assert usual.describe() == (
        "the 2-core (dropping tags) removed 1 of 7 posts, 1 of 3 users, 0 of 3 resources, "
        "1 of 2 tags, 2 of 8 assignments"
    )
    assert names(p_core(posts, 2, "posts").posts) == ["a1", "a2", "b1", "b2"]
    assert p_core(posts, 9).posts == p_core([], 2).posts == []


@pytest.mark.parametrize("form", ["tags", "posts"])
def test_core_agrees_with_a_plain_loop(make_post, form):
    sizes = set()
    for seed in range(40):
        chance, level = random.Random(seed), 1 + seed % 4
        pairs = chance.sample([(u, r) for u in "abcdefghijkl" for r in "0123456789ABC"], 70)
        rows = [(u, r, [f"t{n}" for n in chance.sample(range(25), chance.randint(0, 3))]) for u, r in pairs]
        core = p_core([make_post(u, r, " ".join(tags)) for u, r, tags in rows], level, form)
        assert [(p.user, p.resource, p.tags) for p in core.posts] == plain_core(rows, level, form)
        sizes.add(core.after.posts)
    assert len(sizes) > 10


def test_by_date(make_post):
    posts = [make_post("a", r, "x", day) for r, day in zip("12345", (4, None, 2, 2, 1), strict=True)]
    posts.append(make_post("a", "backlog", "", 9))
    split = splits.by_date(posts, 0.4)
    assert (names(split.train), names(split.test)) == (["a2", "a5", "a3"], ["a4", "a1"])
    assert names(splits.by_date(posts, 1).test) == ["a1"]
    assert names(splits.by_date(posts, datetime(2020, 1, 3)).test) == ["a3", "a4", "a1"]


def test_by_user_leaves_everyone_a_training_post(make_post):
    posts = [make_post("a", str(day), "x", day) for day in range(4)]
    posts += [make_post("b", "0", "x", 0), make_post("b", "1", "x", 9), make_post("c", "0", "x", 9)]
    assert names(splits.by_user(posts, 1).test) == ["a3", "b1"]
    assert names(splits.by_user(posts, 0.5).test) == ["a2", "a3", "b1"]
    assert names(splits.by_user(posts, 9).train) == ["a0", "b0", "c0"]


def test_folds_test_every_post_once_and_share_out_each_user(posts):
    folds = splits.folds(posts, 4, seed=3)
    assert sorted(name for fold in folds for name in names(fold.test)) == sorted(names(posts))
    for fold in folds:
        assert (len(fold.train), len(fold.test), fold.repeated) == (45, 15, 0)
        for user, total in Counter(post.user for post in posts).items():
            assert abs(sum(post.user == user for post in fold.test) - total / 4) < 1
    assert folds == splits.folds(posts, 4, seed=3) != splits.folds(posts, 4, seed=4)


def test_challenge_tasks(make_post):
    core = [make_post(u, r, "x") for u, r in ("a1", "a2", "b1", "b2", "c3", "c2", "b3")]
    test = [make_post("a", "3", "X"), make_post("c", "1", "x rare"), make_post("d", "2", "x")]
    split = splits.Split([*core, make_post("d", "1", "rare")], [*test, make_post("a", "9", "x")])
    first, second = (splits.challenge_task(split, task) for task in (1, 2))
    assert (first.train, names(first.test)) == (split.train, ["c1", "d2", "a9"])
    assert (second.train, names(second.test)) == (core, ["a3"])


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        (lambda posts: splits.by_date(posts, 0.001), "no tagged test posts"),
        (lambda posts: splits.by_date(posts, 99), "no tagged training posts"),
        (lambda posts: splits.by_date(posts, 1.5), "share between 0 and 1 or a whole number"),
        (lambda posts: splits.by_user(posts, float("nan")), "not nan"),
        (lambda posts: splits.folds(posts, 1), "from 2 to"),
        (lambda posts: p_core(posts, 0), "1 or more"),
        (lambda posts: p_core(posts, 2, "users"), "tags or posts"),
    ],
)
def test_bad_splits_say_what_is_valid(posts, cut, message):
    with pytest.raises(InputError, match=message):
        cut(posts)
