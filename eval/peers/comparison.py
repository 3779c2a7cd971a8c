"""One data set, given to both products in turn."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlencode

import numpy as np

from eval import batch_worker, measuring, server_load, sets
from eval.measuring import Cost, pinned
from eval.peers import serving
from eval.peers.annif import Annif, Scored, text_of
from star import Post
from star.evaluation.metrics import CUTOFF, judge
from star.methods.registry import DEFAULT_METHOD

FEW_USERS = 10
_WARM_UP_POSTS = 256
_FIRST_USE_POSTS = 500  # indexed untimed, so that STaR's modules are compiled as Annif's are
_ANNIF = {"ensemble": "Annif's ensemble", "omikuji": "Omikuji alone"}
_SIDES = ("STaR", "Annif", "Speed-up")


def _file(source: str, part: str) -> Path:
    folder = sets.FOLDER / source if source in sets.ALL_SETS else Path(source)
    for file in (folder / f"{part}.jsonl.gz", folder / f"{part}.jsonl"):
        if file.exists():
            return file
    raise SystemExit(f"{folder} has no {part}.jsonl or {part}.jsonl.gz")


class Comparison:
    def __init__(self, source: str, environment: Path, scratch: Path, cores: set[int], per_user: bool | None) -> None:
        self._train_file, self._scratch, self._cores = _file(source, "train"), scratch, cores
        train = sets.posts_in(self._train_file)
        self._test = [post for post in sets.posts_in(_file(source, "test")) if post.tags]
        askers = {post.user for post in self._test}
        self._warm_up = [post for post in train if post.user in askers][-_WARM_UP_POSTS:] or train[-_WARM_UP_POSTS:]
        per_user = len({post.user for post in train}) <= FEW_USERS if per_user is None else per_user
        self._annif = Annif(environment, scratch / "annif", train, askers, per_user=per_user)
        self._collection = scratch / "star"
        self._first_use = sets.save(train[:_FIRST_USE_POSTS], scratch / "first-use")
        print(f"## {source} on {len(cores)} core{'s' * (len(cores) > 1)}\n")
        print(f"{len(train):,} training and {len(self._test):,} test posts.", end=" ")
        print(f"Annif has {'projects for each user' if per_user else 'the same projects for all users'}.\n")

    def _star(self, *arguments: object) -> Cost:
        return measuring.run_star(*arguments, "--collection", self._collection)[0]

    def print_work(self, rounds: int) -> None:
        """Training is timed once. The rest are medians over fresh processes, with the products taking turns."""
        jobs = len(self._cores)
        files = sets.save(self._warm_up, self._scratch / "warm"), sets.save(self._test, self._scratch / "test")
        batches: dict[str, list[Cost]] = {name: [] for name in ("star", *_ANNIF)}
        scored, cold = {}, []
        measuring.run_star("index", self._first_use, "--collection", self._scratch / "first")
        with pinned(self._cores):
            training = self._star("index", self._train_file), self._annif.train(jobs)
            for round in range(rounds):
                cost, result = batch_worker.measure(self._collection, DEFAULT_METHOD, *files)
                batches["star"].append(cost)
                for backend in _ANNIF:
                    cost, scored[backend] = self._annif.batch(backend, jobs, self._warm_up, self._test)
                    batches[backend].append(cost)
                post = self._test[round * len(self._test) // rounds]
                cold.append((self._star("suggest", *sets.suggest_options(post)), self._annif.cold(post)))
        accuracy = [["STaR", *self._accuracy(result["answers"]), "its own"]]
        accuracy += [[_ANNIF[backend], *self._at_best_cut(answers)] for backend, answers in scored.items()]
        sets.print_table(["Product", "F1@5", "Precision", "Recall", "Cut-off"], accuracy)
        batch = {name: Cost.median(costs) for name, costs in batches.items()}
        sets.print_table(
            ["Work", *(f"{who} {what}" for what in ("wall", "CPU") for who in _SIDES), "STaR MB", "Annif MB"],
            [
                *(_row(f"batch, posts/s; {_ANNIF[b]}", batch["star"], batch[b], posts=len(self._test)) for b in _ANNIF),
                _row("index and fit, s", *training),
                _row("cold suggest, s", *map(Cost.median, zip(*cold, strict=True))),
            ],
        )

    def _accuracy(self, answers: Sequence[Sequence[str]]) -> list[float]:
        means = judge([post.tags for post in self._test], answers).means(CUTOFF)
        return [means["f1"], means["precision"], means["recall"]]

    def _at_best_cut(self, answers: Sequence[Scored]) -> list[object]:
        """The limit and threshold are picked on the test posts, which flatters Annif."""
        scores = [score for answer in answers for _, score in answer] or [0.0]
        thresholds = {0.0, *np.quantile(scores, np.linspace(0, 0.95, 39)).round(3).tolist()}
        best, limit, least = max(
            (self._accuracy([[tag for tag, s in answer[:limit] if s >= least] for answer in answers]), limit, least)
            for limit in range(1, CUTOFF + 1)
            for least in thresholds
        )
        return [*best, f"the best on the test posts: {limit} tags from {least}"]

    def print_serving(self, seconds: float) -> None:
        """The clients run on the cores that the servers do not have, if there are any."""
        ours = list(map(serving.star_request, self._test))
        theirs = list(map(self._annif_request, self._test))
        client_cores = os.sched_getaffinity(0) - self._cores or self._cores
        served = []
        servers = server_load.server(self._collection), self._annif.server(len(self._cores))
        for server, requests in zip(servers, (ours, theirs), strict=True):
            with pinned(self._cores), server as (process, port), pinned(client_cores):
                served.append(serving.measure(process.pid, port, requests, seconds))
        names = "requests/s", "requests per CPU second", "median ms", "p99 ms", "peak MB"
        sets.print_table(
            [f"Server, {serving.CLIENTS} clients", "STaR", "Annif's ensemble", "STaR ÷ Annif"],
            ([name, f"{a:.0f}", f"{b:.0f}", f"{a / b:.2f}"] for name, a, b in zip(names, *served, strict=True)),
        )

    def _annif_request(self, post: Post) -> bytes:
        path, form = f"/v1/projects/{self._annif.group_of(post)}-ensemble/suggest", {"text": text_of(post), "limit": 5}
        return serving.request(path, "application/x-www-form-urlencoded", urlencode(form).encode())


def _row(work: str, ours: Cost, theirs: Cost, *, posts: int = 0) -> list[str]:
    """Seconds, or posts a second if their number is given."""
    cells = [work]
    for a, b in ((ours.wall, theirs.wall), (ours.cpu, theirs.cpu)):
        cells += [f"{posts / s:.0f}" if posts else f"{s:.2f}" for s in (a, b)] + [f"{b / a:.2f}"]
    return [*cells, f"{ours.megabytes:.0f}", f"{theirs.megabytes:.0f}"]
