"""Runs methods on a split, in a temporary collection that holds only the training posts."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from time import perf_counter
from typing import Self

from tqdm import tqdm

from star.answers import Wishes
from star.collection import Collection
from star.errors import InputError
from star.evaluation.custom import OwnMethod, Recommender
from star.evaluation.data import data_hash
from star.evaluation.metrics import CUTOFF, DEEPEST, check_cutoff
from star.evaluation.report import Report
from star.evaluation.runs import Case, Run, Seconds, pool
from star.evaluation.splits import Split
from star.methods.base import Method
from star.methods.registry import DEFAULT_METHOD, make_method
from star.posts import Answer, Post, Query
from star.urls import url_key

Candidate = str | Method | Recommender | type[Recommender]

_STEP = 1024


def resolve(method: str | Method, like: Collection | None = None) -> Method:
    """The method with `like`'s saved parameters, or else the built-in ones."""
    if isinstance(method, Method):
        return method
    return like.method(method) if like else make_method(method)


def spec_of(method: Method) -> str:
    """The text for `--method` that gives this method, naming what differs from the built-in parameters."""
    usual = type(method)().parameters()
    changed = ",".join(f"{name}={value}" for name, value in method.parameters().items() if value != usual[name])
    return f"{method.name}:{changed}" if changed else method.name


@contextmanager
def temporary_collection(posts: Iterable[Post]) -> Iterator[Collection]:
    """The posts, imported into a folder that only its owner can read and that is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="star-evaluation-") as folder, Collection(folder) as collection:
        collection.merge(posts, refresh=False)
        yield collection


class _BuiltIn:
    """One of the product's methods, behind the same three calls as a researcher's."""

    def __init__(self, collection: Collection, method: Method) -> None:
        self._collection, self._method = collection, method
        self.name, self.parameters = spec_of(method), method.parameters()

    def fit(self, _: Sequence[Post]) -> None:
        self._collection.prepare(self._method)

    def add(self, post: Post) -> None:
        self._collection.add([post], refresh=False)
        self._collection.prepare(self._method)

    def answer(self, queries: Iterable[Query], limit: int | None) -> Iterator[Answer]:
        return self._collection.suggest_many(queries, method=self._method, limit=limit)


class _Known:
    """The users and resources that have tags. A private post makes its resource known to its owner alone."""

    def __init__(self, posts: Iterable[Post] = ()) -> None:
        self._users: set[str] = set()
        self._resources: set[tuple[str | None, str]] = set()
        for post in posts:
            self.add(post)

    def add(self, post: Post) -> None:
        if post.tags:
            audience = post.user if post.private else None
            self._users.add(post.user)
            self._resources.add((audience, post.key))
            if post.resource and post.url:
                self._resources.add((audience, url_key(post.url)))

    def __call__(self, post: Post) -> tuple[bool, bool]:
        key = post.key
        return post.user in self._users, not self._resources.isdisjoint([(None, key), (post.user, key)])


class Lab:
    """One split, ready for any number of runs. Indexes and counts are built once and shared by frozen runs.

    `like` lends a collection's saved parameters and blocked tags; it is never changed.
    """

    def __init__(self, split: Split, *, like: Collection | None = None, progress: bool = False) -> None:
        self.split, self._like, self._progress = split, like, progress
        self._resources = ExitStack()
        self._frozen: Collection | None = None
        self._known = _Known(split.train)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._frozen = None
        self._resources.close()

    def run(
        self,
        method: Candidate = DEFAULT_METHOD,
        *,
        limit: int | None = None,
        replay: bool = False,
        curves: bool = False,
    ) -> Run:
        """Answer every test post, with as many tags as the method chooses unless there is a `limit`.

        With `replay`, each post is learnt once it is answered. With `curves`, it is also asked, off the
        clock, for its ten best tags.
        """
        Wishes(limit=limit)
        if not isinstance(method, str | Method):
            return self._run(OwnMethod(method, replay=replay), limit, replay, curves)
        resolved = resolve(method, self._like)
        if replay:
            with self._trained_collection() as collection:
                return self._run(_BuiltIn(collection, resolved), limit, replay, curves)
        self._frozen = self._frozen or self._resources.enter_context(self._trained_collection())
        return self._run(_BuiltIn(self._frozen, resolved), limit, replay, curves)

    @contextmanager
    def _trained_collection(self) -> Iterator[Collection]:
        with temporary_collection(self.split.train) as collection:
            for user in {post.user for post in self.split.test}:
                if self._like and (blocked := self._like.blocked(user)):
                    collection.set_blocked(user, blocked)
            yield collection

    def _run(self, method: _BuiltIn | OwnMethod, limit: int | None, replay: bool, curves: bool) -> Run:
        test, step = self.split.test, 1 if replay else _STEP
        known = _Known(self.split.train) if replay else self._known
        cases: list[Case] = []
        spent = dict.fromkeys(Seconds._fields, 0.0)

        @contextmanager
        def timed(activity: str) -> Iterator[None]:
            start = perf_counter()
            yield
            spent[activity] += perf_counter() - start

        hidden = None if self._progress else True  # None: shown on a terminal only
        with tqdm(desc=method.name, total=len(test), unit="post", leave=False, disable=hidden) as bar:
            with timed("fit"):
                method.fit(self.split.train)
            for start in range(0, len(test), step):
                posts = test[start : start + step]
                with timed("answer"):
                    answers = list(method.answer(map(Post.as_query, posts), limit))
                too_short = curves and (limit or 0) < DEEPEST
                longer = method.answer(map(Post.as_query, posts), DEEPEST) if too_short else answers
                for post, answer, ranked in zip(posts, answers, longer, strict=True):
                    cases.append(Case(post, answer, ranked.tags if curves else None, *known(post)))
                if replay and (post := posts[0]).user.strip() and post.key:
                    known.add(post)
                    with timed("update"):
                        method.add(post)
                bar.update(len(posts))
        return Run(method.name, method.parameters, cases, Seconds(**spent))


def evaluate(
    splits: Split | Sequence[Split],
    methods: Sequence[Candidate] = (DEFAULT_METHOD,),
    *,
    k: int = CUTOFF,
    limit: int | None = None,
    replay: bool = False,
    curves: bool = False,
    seed: int = 0,
    like: Collection | None = None,
    progress: bool = False,
) -> Report:
    """Run each method on a split, or on each of several folds. `seed` drives the intervals and tests."""
    splits = [splits] if isinstance(splits, Split) else splits
    if not splits or not isinstance(methods, list | tuple) or not methods:
        raise InputError("an evaluation needs a split and a list of at least one method")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")
    check_cutoff(k)
    resolved = [resolve(method, like) if isinstance(method, str) else method for method in methods]
    by_fold = []
    for split in splits:
        with Lab(split, like=like, progress=progress) as lab:
            by_fold.append([lab.run(method, limit=limit, replay=replay, curves=curves) for method in resolved])
    runs, uses = [], Counter[str]()
    for run in map(pool, zip(*by_fold, strict=True)):
        uses[run.method] += 1
        runs.append(run if uses[run.method] == 1 else replace(run, method=f"{run.method} ({uses[run.method]})"))
    return Report(runs=runs, splits=splits, data_hash=data_hash(splits), k=k, seed=seed, limit=limit, replay=replay)
