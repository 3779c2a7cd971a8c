"""Each comparison method against values worked by hand, or a dense solve."""

from datetime import datetime, timedelta
from math import log, sqrt

import numpy as np
import pytest
from scipy.sparse import csr_array

from star import InputError, Post
from star.folksonomy.hebbian import hebbian_features

NOW = datetime(2020, 1, 1)
POSTS = [  # user, resource, tags, age in seconds
    ("a", "r1", "x y", 3),
    ("a", "r2", "x", 15),
    ("b", "r1", "x", 0),
    ("b", "r3", "x z", 0),
    ("c", "r3", "y w", 0),
    ("d", "r3", "z", 0),
]


@pytest.fixture
def ask(collection):
    collection.add(Post(user=u, resource=r, tags=t.split(), time=NOW - timedelta(seconds=s)) for u, r, t, s in POSTS)

    def scores(method, user="a", resource="r3", time=NOW):
        answer = collection.suggest(user=user, resource=resource, time=time, method=method, limit=10)
        return pytest.approx({s.tag: s.score for s in answer}, rel=1e-4, abs=2e-6)

    return scores


def test_popularity(ask):
    assert ask("popular") == {"x": 4 / 6, "y": 2 / 6, "z": 2 / 6, "w": 1 / 6}
    assert ask("popular-user") == {"x": 1, "y": 1 / 2}
    assert ask("popular-resource") == {"z": 2 / 3, "x": 1 / 3, "y": 1 / 3, "w": 1 / 3}


def test_bll(ask):
    # Ages of 3 and 15 seconds weigh 1/2 and 1/4.
    assert ask("bll") == {"x": 0.6, "y": 0.4}
    assert ask("bll-resource") == {"x": 0.3 + 0.1, "y": 0.2 + 0.1, "z": 0.2, "w": 0.1}
    assert ask("bll", time=datetime(2000, 1, 1)) == {"x": 2 / 3, "y": 1 / 3}


IDF2, IDF4 = log(2), log(4)


@pytest.mark.parametrize(
    ("parameters", "like_b", "like_c"),
    [  # by tags: a = 2x + y, b = 2x + z, c = y + w; by resources: a = 2r1 + r2, b = r1 + 2r3, c = 2r3
        ("model=ut", 4 / 5, 1 / sqrt(10)),
        ("weights=binary", 1 / 2, 1 / 2),
        ("weights=tfidf", 4 / 5, IDF2**2 / (sqrt(5) * IDF2 * sqrt(IDF2**2 + IDF4**2))),
        ("weights=binary,similarity=jaccard", 1 / 3, 1 / 3),
        ("model=ur", 2 / 5, 0),
        ("model=ur+t", 6 / 10, 1 / sqrt(60)),
        ("model=urt", 1 / 3, 0),
    ],
)
def test_knn_user_models(ask, parameters, like_b, like_c):
    expected = {"x": like_b / 2 + 0.05, "z": like_b / 2, "y": like_c / 2 + 0.05, "w": like_c / 2}
    assert ask(f"knn:k=2,{parameters}") == expected


def test_knn_takes_only_the_nearest(ask):
    assert ask("knn:k=1,boost=0") == {"x": 0.8, "z": 0.8}


@pytest.mark.parametrize("model", ["hebbian-ut", "hebbian-ur"])
def test_knn_on_hebbian_features_counts_a_user_as_their_own_nearest(ask, model):
    assert ask(f"knn:k=1,boost=0,model={model}", user="c") == {"y": 1, "w": 1}


def test_folkrank_against_a_dense_solve(ask):
    nodes = [*"abcd", "r1", "r2", "r3", *"wxyz"]
    edges = np.zeros((len(nodes), len(nodes)))
    for user, resource, tags, _ in POSTS:
        for tag in tags.split():
            for one, other in ((user, resource), (user, tag), (resource, tag)):
                edges[nodes.index(one), nodes.index(other)] += 1
    edges += edges.T
    step = 0.7 * edges / edges.sum(axis=0)

    def solved(**extra):
        p = np.array([1.0 + extra.get(node, 0) for node in nodes])
        return np.linalg.solve(np.eye(len(nodes)) - step, 0.3 * p / p.sum())[-4:]

    def named(weights):
        return dict(zip("wxyz", weights, strict=True))

    assert ask("adapted-pagerank:iterations=99") == named(solved(a=4, r3=3))
    assert ask("folkrank:iterations=99") == named(solved(a=4, r3=3) - solved())
    assert ask("folkrank:iterations=99", user="new") == named(solved(r3=3) - solved())

    w = p = np.array([1.0 + {"a": 4, "r3": 3}.get(node, 0) for node in nodes]) / 18
    for _ in range(10):
        w = step @ w + 0.3 * p
    assert ask("adapted-pagerank") == named(w[-4:])


def test_one_hebbian_step_by_hand():
    one = csr_array([[3.0]])
    a, b = (x.item() for x in hebbian_features(one, 1, epochs=0))
    error = 3 - a * b
    stepped = [x.item() for x in hebbian_features(one, 1, epochs=1, rate=0.5)]
    assert stepped == pytest.approx([a + 0.5 * error * b, b + 0.5 * error * a])


def test_hebbian_features_rebuild_a_low_rank_matrix_and_follow_their_seed():
    random = np.random.default_rng(0)
    matrix = random.uniform(0, 3, (40, 2)) @ random.uniform(0, 3, (2, 50))
    a, b = hebbian_features(csr_array(matrix), 4)
    assert np.abs(a @ b.T - matrix).mean() < 0.03 * matrix.mean()
    assert np.array_equal(a, hebbian_features(csr_array(matrix), 4)[0])
    assert not np.array_equal(a, hebbian_features(csr_array(matrix), 4, seed=1)[0])


def test_hebbian_features_stay_finite_when_learning_diverges():
    assert np.isfinite(hebbian_features(csr_array(np.full((30, 30), 1e6)), 2)[0]).all()


def test_related_tags_come_from_the_same_topic_and_not_from_private_posts(collection):
    random = np.random.default_rng(0)
    topics = [["jazz", "sax", "swing", "bebop"], ["metal", "doom", "thrash", "riff"]]
    posts = [Post(user="a", resource=f"r{n}", tags=random.choice(topics[n % 2], 3).tolist()) for n in range(300)]
    posts += [Post(user="a", resource="mixed", tags=["jazz", "metal", "doom"])]
    collection.add([*posts, Post(user="b", resource="r0", tags=["jazz", "secret"], private=True)], refresh=False)
    assert set(collection.related("Jazz", user="a", limit=3).tags) == {"sax", "swing", "bebop"}
    assert "secret" not in collection.related("jazz", user="a").tags
    assert "secret" in collection.related("jazz", user="b").tags
    assert {s.tag for s in collection.related("jazz", user="b") if not s.new} == {"secret"}
    assert not any(s.new for s in collection.related("jazz"))
    with pytest.raises(InputError, match="no post has the tag"):
        collection.related("secret", user="a")
