import re
import runpy
from dataclasses import replace
from pathlib import Path

import pytest

from star import InputError
from star.evaluation import Lab, Split, by_date, evaluate, folds, tune
from star.methods.registry import METHOD_NAMES


class Last:
    """Repeats the last post that it learnt, and never forgets."""

    def __init__(self):
        self.seen = []

    def fit(self, posts):
        self.seen += posts

    def add(self, post):
        self.seen.append(post)

    def suggest(self, query):
        assert not query.chosen and not hasattr(query, "tags")
        assert not any((p.user, p.key) == (query.user, query.key) for p in self.seen)
        return self.seen[-1].tags


def answers(run):
    return [[(s.tag, s.score) for s in case.answer] for case in run.cases]


def retagged(posts):
    return [replace(post, tags=["planted"]) for post in posts]


def test_frozen_answers_do_not_depend_on_the_test_posts_tags(posts):
    with Lab(by_date(posts)) as real, Lab(by_date(posts[:48] + retagged(posts[48:]))) as changed:
        for method in (*METHOD_NAMES, Last):
            before, after = (lab.run(method, curves=True) for lab in (real, changed))
            assert any(answers(before)), method
            assert answers(before) == answers(after), method
            assert [case.ranked for case in before.cases] == [case.ranked for case in after.cases]
            assert after.f1() == 0


def test_replay_answers_as_a_collection_of_exactly_the_earlier_posts(posts):
    with Lab(Split(posts[:20], posts[20:26])) as lab:
        frozen = lab.run("star")
        replayed = lab.run("star", replay=True)
        assert answers(lab.run("star")) == answers(frozen) != answers(replayed)
    for n in (22, 25):
        with Lab(Split(posts[:n], [posts[n]])) as lab:
            assert lab.run("star").cases[0].answer.tags == replayed.cases[n - 20].answer.tags


def test_groups_follow_a_replay(make_post):
    train = [make_post("a", "1", "x")]
    test = [make_post("b", "2", "y"), make_post("b", "1", "y"), make_post("a", "2", "z", kind="publication")]
    with Lab(Split(train, test)) as lab:
        frozen, replayed = lab.run(Last), lab.run(Last, replay=True)
    assert [(c.known_user, c.known_resource) for c in frozen.cases] == [(0, 0), (0, 1), (1, 0)]
    assert {name: (group["posts"], group["f1"]) for name, group in replayed.breakdown().items()} == {
        "known user": (2, 0.5),
        "new user": (1, 0),
        "known resource": (2, 0.5),
        "new resource": (1, 0),
        "bookmark": (2, 0.5),
        "publication": (1, 0),
    }
    assert replayed.scores()["mean_user_f1"] == 0.25


@pytest.mark.parametrize("replay", [False, True])
def test_a_private_post_helps_only_its_owner(make_post, replay):
    train = [make_post("a", "1", "secret", title="hidden diary", private=True), make_post("b", "0", "x")]
    test = [make_post("a", "2", "secret", title="hidden diary", private=True)]
    test.append(make_post("b", "1", "secret", title="hidden diary"))
    owner, other = evaluate(Split(train, test), ["star"], replay=replay).runs[0].cases
    assert (owner.answer.tags, other.answer.tags, other.known_resource) == (["secret"], [], False)


def test_curves_leave_the_methods_own_answers_alone(posts):
    method = "star:gamma=0,max_tags=2"
    with Lab(by_date(posts)) as lab:
        plain, curved, six = lab.run(method), lab.run(method, curves=True), lab.run(method, limit=6)
    assert answers(plain) == answers(curved)
    assert plain.scores(6)["length"] == 2 < six.scores(6)["length"]
    assert curved.curve()[5] == {"k": 6} | six.judgements.means(6)


def test_an_instance_starts_afresh_in_each_fold(posts):
    mine = Last()
    (run,) = evaluate(folds(posts, 3), [mine]).runs
    assert [case.fold for case in run.cases] == [1] * 20 + [2] * 20 + [3] * 20
    assert mine.seen == []


def test_a_faulty_class_is_named(posts):
    class Frozen(Last):
        add = None

        def suggest(self, query):
            return "one tag"

    class Needy(Last):
        def __init__(self, size):
            super().__init__()
            self.size = size

        def suggest(self, query):
            return [("maps", self.size)]

    with Lab(by_date(posts)) as lab:
        with pytest.raises(InputError, match=r"Frozen needs a method add\(post\)"):
            lab.run(Frozen, replay=True)
        with pytest.raises(InputError, match=r"Frozen\.suggest must return a list"):
            lab.run(Frozen)
        with pytest.raises(InputError, match=r"cannot make Needy\(\): .*'size'"):
            lab.run(Needy)
        with pytest.raises(InputError, match="finite scores, not nan for 'maps'"):
            lab.run(Needy(float("nan")))


def test_the_report_page_shows_names_as_text_and_nothing_of_the_posts(posts):
    mine = Last()
    mine.name = "_<script>$x^$"
    report = evaluate(by_date(posts), [mine, mine], curves=True)
    page = report.as_html()
    assert "_&lt;script&gt;$x^$ (2)" in page and "<script" not in page
    assert f"{report.runs[0].f1():.4f}" in page and "cooking" not in page
    assert re.findall(r'(?:src|href)="([^,"]*)', page) == ["data:image/svg+xml;base64"]


def test_tuning_finds_the_best_of_a_grid(posts):
    split, grid = by_date(posts, 0.3), {"alpha": [0, 1], "max_tags": [1, 3]}
    with Lab(split) as lab:
        scores = [lab.run(f"star:alpha={a},max_tags={n}").f1() for a in (0, 1) for n in (1, 3)]
    tuning = tune(split, "star:alpha=1,max_tags=1", grid)
    assert tuning.trials[tuning.best] == max(scores) > tuning.trials[tuning.start]


def test_a_large_grid_is_climbed_until_no_single_change_helps(posts):
    grid = {"max_tags": [1, 2, 3, 4], "alpha": [0, 0.3, 0.7, 1], "gamma": [0, 0.2, 0.4, 0.6]}
    tuning = tune(by_date(posts, 0.3), "star:max_tags=1", grid)
    assert len(tuning.trials) < 64
    for name, values in grid.items():
        for value in values:
            assert tuning.trials[replace(tuning.best, **{name: value})] <= tuning.trials[tuning.best]
    assert tuning.trials[tuning.best] > tuning.trials[tuning.start]


def test_the_examples_in_the_docs(posts, write, star, capsys):
    manual = (Path(__file__).parents[2] / "docs" / "evaluation.md").read_text(encoding="utf-8")
    sweep, own = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    write("posts.jsonl", posts)
    Path("sweep.py").write_text(sweep)
    runpy.run_path("sweep.py")
    assert capsys.readouterr().out.splitlines()[2].startswith("star:alpha=1.0 0.")
    Path("mine.py").write_text(own)
    runpy.run_path("mine.py", run_name="__main__")
    from_python = re.search(r"^Favourites +(0\.\d+ +){3}", capsys.readouterr().out, re.MULTILINE)[0]
    assert float(from_python.split()[3]) > 0.1
    assert from_python in star("evaluate posts.jsonl --replay --method mine.py:Favourites").stdout
