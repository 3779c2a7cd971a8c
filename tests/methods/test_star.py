from math import log

import pytest

from star import InputError, Post


@pytest.fixture
def newspapers(collection):
    collection.add(
        [
            Post(user="me", resource="1", title="sport paper", tags=["sport", "newspaper"], private=True),
            Post(user="x", resource="2", title="sport paper", tags=["newspaper", "online"]),
            Post(user="y", resource="2", title="sport paper", tags=["newspaper"]),
            Post(user="x", resource="3", title="sport club", tags=["football"]),
            Post(user="x", resource="4", title="bread", text="rye loaf", tags=["baking"]),
        ]
    )
    return collection


def scores(collection, method, user="me", **query):
    return {s.tag: s.score for s in collection.suggest(user=user, method=method, **query or {"title": "sport paper"})}


# Both social hits are equally long, so their similarities stand as their sums of idf do.
SPORT, PAPER = log(1 + 1.5 / 2.5), log(1 + 2.5 / 1.5)
NEAR = (SPORT + PAPER) / (2 * SPORT + PAPER)
SOCIAL = {"newspaper": NEAR, "online": NEAR / 2, "football": 1 - NEAR}


def test_hand_worked_merge(newspapers):
    merged = {tag: 0.3 * score for tag, score in SOCIAL.items()}
    merged |= {"newspaper": merged["newspaper"] + 0.7, "sport": 0.7}
    assert scores(newspapers, "star:gamma=0") == pytest.approx(merged, abs=1e-4)
    assert list(scores(newspapers, "star")) == ["newspaper", "sport"]


def test_an_index_that_answers_alone_has_all_the_weight(newspapers):
    assert scores(newspapers, "star:alpha=1") == pytest.approx(SOCIAL, abs=1e-4)
    assert scores(newspapers, "star", user="newcomer") == pytest.approx(SOCIAL, abs=1e-4)
    assert scores(newspapers, "star:alpha=0") == {"newspaper": 1, "sport": 1}


def test_beta_neighbours_and_the_tag_limit(newspapers):
    for method in ("star:alpha=1,beta=0.5", "star:alpha=1,neighbours=1"):
        assert scores(newspapers, method) == {"newspaper": 1, "online": 0.5}
    assert list(scores(newspapers, "star:gamma=0,max_tags=3")) == ["newspaper", "sport", "online"]


def test_query_fields(newspapers):
    assert scores(newspapers, "star", title="unheard", text="rye loaf") == {}
    assert scores(newspapers, "star:fields=title+text", title="unheard", text="rye loaf") == {"baking": 1}
    assert scores(newspapers, "star", url="https://example.org/rye-bread", fetch="never") == {"baking": 1}


def test_explanations_name_the_neighbours(newspapers):
    first = newspapers.suggest(user="me", title="sport paper", method="star", explain=True)[0]
    assert [(n.index, n.resource) for n in first.neighbours] == [("personal", "1"), ("social", "2")]
    assert first.reasons == ["you gave it to 1 similar page", "people gave it to 1 similar page"]


@pytest.mark.parametrize(
    ("method", "title", "cause"),
    [
        ("star", "the", "no words"),
        ("star", "unheard", "shares a word"),
        ("star:beta=0.9", "sport news", "beta = 0.9"),
        ("star:alpha=1,gamma=0.9", "sport", "gamma = 0.9"),
    ],
)
def test_an_empty_answer_says_why(newspapers, method, title, cause):
    answer = newspapers.suggest(user="me", title=title, method=method)
    assert answer == []
    assert cause in answer.notes[0]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("stra", "choose one of .*star"),
        ("star:alpha=2", "alpha must be a number from 0 to 1"),
        ("star:alpha=nan", "alpha must be"),
        ("star:neighbours=2.5", "neighbours must be a whole number"),
        ("star:fields=body", "title, text, authors, url"),
        ("star:alhpa=1", "it has alpha, beta"),
        ("star:alpha", "name=value"),
    ],
)
def test_bad_parameters_are_named_with_what_is_valid(collection, spec, message):
    with pytest.raises(InputError, match=message):
        collection.method(spec)


def test_saved_parameters_are_the_defaults(collection):
    collection.save_method(collection.method("star", alpha=0.5, gamma=0.1))
    method = collection.method("star:gamma=0.3")
    assert (method.alpha, method.gamma, method.neighbours) == (0.5, 0.3, 10)
