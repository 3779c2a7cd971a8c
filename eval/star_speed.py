"""`star` beside the plain approach: Anserini's SimpleSearcher on a social index and a directory per user."""

import json
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from eval.sets import collection_of, load, print_table
from star import Post
from star.urls import readable
from star_indexes import jvm

ROUNDS = 5


class Plain:
    """STaR as a short Pyserini script would have it. Searchers stay open, and tags are held in Python."""

    def __init__(self, folder: Path, posts: Sequence[Post], users: set[str]) -> None:
        jvm.start()
        from pyserini.pyclass import autoclass

        self._indexer = autoclass("io.anserini.index.SimpleIndexer")
        self._searcher = autoclass("io.anserini.search.SimpleSearcher")
        by_resource, by_user = defaultdict(list), defaultdict(list)
        for post in posts:
            by_resource[post.key].append(post)
            if post.user in users:
                by_user[post.user].append([post])
        self._social = self._index(folder / "social", list(by_resource.values()))
        self._personal = {user: self._index(folder / f"{n}", own) for n, (user, own) in enumerate(by_user.items())}

    def _index(self, folder: Path, resources: list[list[Post]]) -> tuple[Any, list[dict[str, float]]]:
        indexer = self._indexer(str(folder))
        for number, (first, *_) in enumerate(resources):
            contents = f"{first.title} {first.text} {readable(first.url).replace('.', ' ')}"
            indexer.addRawDocument(json.dumps({"id": str(number), "contents": contents}))
        indexer.close()
        searcher = self._searcher(str(folder))
        searcher.set_bm25(2.0, 0.75)
        uses = (Counter(tag for post in posts for tag in post.tags) for posts in resources)
        return searcher, [{tag: n / len(p) for tag, n in used.items()} for used, p in zip(uses, resources, strict=True)]

    def suggest(self, post: Post) -> list[str]:
        scores: dict[str, float] = defaultdict(float)
        answered = 0.0
        for weight, index in ((0.3, self._social), (0.7, self._personal.get(post.user))):
            if index and (hits := [(int(hit.docid), hit.score) for hit in index[0].search(post.title, 10)]):
                answered += weight
                total = sum(score for _, score in hits)
                for number, score in hits:
                    for tag, share in index[1][number].items():
                        scores[tag] += weight * share * score / total
        return [tag for tag in sorted(scores, key=lambda t: -scores[t])[:4] if scores[tag] >= 0.2 * answered]


def rate(count: int, work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return count / (time.perf_counter() - start)


def main(name: str = "lobsters") -> None:
    train, test = load(name, "train"), load(name, "test")
    queries = [post.as_query() for post in test]
    with collection_of(train) as collection, tempfile.TemporaryDirectory() as folder:
        collection.prepare("star")
        plain = Plain(Path(folder), train, {post.user for post in test})
        rounds = [
            (
                rate(len(test), lambda: [plain.suggest(post) for post in test]),
                rate(len(test), lambda: list(collection.suggest_many(queries, method="star"))),
            )
            for _ in range(ROUNDS)
        ]
    theirs, ours = map(median, zip(*rounds, strict=True))
    print_table(
        ["set", "plain, posts/s", "star, posts/s", "ratio"], [[name, round(theirs), round(ours), ours / theirs]]
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
