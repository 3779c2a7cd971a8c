"""Real Dask processes on loopback. The last tests end them, so the order matters."""

import json
import shutil
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from star import Collection, InputError, exporting
from star.cluster import ClusterError, client, worker
from star.evaluation import Lab, Split, evaluate, folds, tune

OWN_METHOD = """
from cluster_test_helper import favourites

class Mine:
    def fit(self, posts):
        self.tags = favourites(posts)

    def suggest(self, query):
        self.tags.append(self.tags.pop(0))  # each answer depends on those before it
        return self.tags[:3]
"""


def save(path, posts):
    path.write_bytes(b"".join(exporting.export(posts, "jsonl")))
    return path


def outcome(report):
    return list(report.per_post()), [(run.method, run.parameters, run.scores()) for run in report.runs]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory, posts):
    """Its ranker is older than its posts, so a worker that fitted its own would answer otherwise."""
    with Collection(tmp_path_factory.mktemp("fitted")) as collection:
        collection.add(posts[:200])
        collection.add(posts[200:230])
        collection.set_blocked("u1", ["maps"])
    return collection.folder


def test_batch_suggestions_are_identical_and_leave_nothing_behind(cluster, fitted, posts, star, tmp_path):
    shutil.copytree(fitted, tmp_path / "collection")
    batch = save(tmp_path / "batch.jsonl", posts[230:530])
    batch.write_text(f"{batch.read_text()}not a post\n")
    here = star("suggest", "--batch", batch).stdout
    assert star("suggest", "--batch", batch, "--scheduler", cluster.address).stdout == here
    assert here.count('"calibrated":true') == 300
    assert not any(map(cluster.stores, cluster.workers))


def test_a_backlog_is_tagged_identically(cluster, fitted, posts, star, tmp_path):
    shutil.copytree(fitted, tmp_path / "collection")
    backlog = save(tmp_path / "backlog.jsonl", [replace(post, tags=()) for post in posts[230:260]])
    star("tag", backlog, "-o", tmp_path / "here.jsonl")
    star("tag", backlog, "-o", tmp_path / "there.jsonl", "--scheduler", cluster.address)
    assert (tmp_path / "there.jsonl").read_text() == (tmp_path / "here.jsonl").read_text() != backlog.read_text()
    assert "no scheduler's address" in star("tag", backlog, "--scheduler", "", status=1).stderr


def test_evaluations_are_identical(cluster, fitted, posts):
    with Collection(fitted) as like:
        for splits, methods, how in [
            (Split(posts[:100], posts[100:400]), ["blend", "bll"], {"like": like}),
            (folds(posts[:60], 2), ["star", "popular"], {"curves": True, "limit": 3}),
        ]:
            there = evaluate(splits, methods, scheduler=cluster.address, **how)
            assert outcome(there) == outcome(evaluate(splits, methods, **how))
            assert all(run.f1() for run in there.runs)


def test_tuning_is_identical(cluster, posts, star, tmp_path):
    line = ["tune", save(tmp_path / "posts.jsonl", posts[:150]), "--grid", "alpha=0,0.5,1", "--method", "star"]
    assert star(*line, "--json", "--scheduler", cluster.address).stdout == star(*line, "--json").stdout
    with pytest.raises(ClusterError):
        tune(Split(posts[:9], posts[9:19]), "star", scheduler="")


def test_a_researchers_own_files_travel(cluster, posts, star, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_METHOD)
    (tmp_path / "cluster_test_helper.py").write_text(
        "def favourites(posts):\n    return sorted({tag for post in posts for tag in post.tags})"
    )
    line = [
        "evaluate",
        save(tmp_path / "posts.jsonl", posts),
        "--test-size",
        300,
        "--method",
        tmp_path / "mine.py:Mine",
    ]
    star(*line, "--per-post", tmp_path / "here")
    report = json.loads(star(*line, "--per-post", tmp_path / "there", "--json", "--scheduler", cluster.address).stdout)
    assert report and (tmp_path / "there").read_text() == (tmp_path / "here").read_text()


def test_failures_on_a_worker_are_named(cluster, posts, monkeypatch):
    class Faulty:
        def fit(self, posts): ...

        def suggest(self, query):
            return "maps"

    class Needy(Faulty):
        def fit(self, posts):
            import a_library_that_is_missing  # noqa: F401

    with Lab(Split(posts[:9], posts[9:19]), scheduler=cluster.address) as lab:
        with pytest.raises(InputError, match="must return a list"):
            lab.run(Faulty)
        with pytest.raises(ClusterError, match=r"a_library_that_is_missing.*every worker"):
            lab.run(Needy)
        monkeypatch.setattr(worker, "release", lambda: "0.0")
        with pytest.raises(ClusterError, match="install the same"):
            lab.run("popular")


def test_a_missing_extra_or_scheduler_is_one_line(star, posts, tmp_path, monkeypatch):
    def complaint(address):
        errors = star("evaluate", save(tmp_path / "posts.jsonl", posts[:20]), "--scheduler", address, status=1).stderr
        assert errors.count("\n") == 1
        return errors

    monkeypatch.setattr(client, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert f"cannot reach a Dask scheduler at {address}" in complaint(address)
        assert "unknown address scheme" in complaint(f"http://{address}")
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "the extra `cluster`" in complaint(address)


def test_a_worker_is_killed_midway(cluster, posts):
    splits, methods = folds(posts[:60], 3), ["star"]
    assert len(cluster.living()) == 2  # none has forked
    with ThreadPoolExecutor() as pool:
        there = pool.submit(evaluate, splits, methods, replay=True, scheduler=cluster.address)
        while not (busy := [process for process in cluster.workers if cluster.stores(process)]):
            assert not there.done()
            time.sleep(0.005)
        busy[0].kill()
        assert not there.done()
        assert outcome(evaluate(splits, methods, replay=True)) == outcome(there.result())
    assert len(cluster.living()) == 1


def test_losing_every_worker_or_the_scheduler_is_named(cluster, posts, monkeypatch):
    monkeypatch.setattr(client, "WORKER_SECONDS", 0)
    monkeypatch.setattr(client, "CONNECT_SECONDS", 3)
    with Lab(Split(posts[:9], posts[9:19]), scheduler=cluster.address) as lab:
        for process in cluster.living():
            process.kill()
        with pytest.raises(ClusterError, match="no workers"):
            lab.run("popular")
        cluster.client.close()
        cluster.scheduler.kill()
        cluster.scheduler.wait()
        with pytest.raises(ClusterError, match="lost the scheduler"):
            lab.run("popular")
