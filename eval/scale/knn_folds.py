"""KNN's ten folds on a synthetic folksonomy the size of Gemmell et al.'s Delicious core, a row for each fold."""

import resource
import time
from collections.abc import Iterator
from datetime import datetime

import click

from eval.scale import synthetic
from eval.scale.network import SHAPES
from eval.sets import print_table
from star import Post
from star.evaluation import Lab, folds
from star.evaluation.metrics import DEEPEST

FOLDS = 10


def _rows(posts: list[Post], count: int) -> Iterator[list[object]]:
    wall, cpu = time.perf_counter(), time.process_time()
    for number, split in enumerate(folds(posts, FOLDS)[:count], 1):
        with Lab(split) as lab:
            run = lab.run("knn", limit=DEEPEST)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
        spent = time.perf_counter() - wall, time.process_time() - cpu
        yield [number, len(split.test), run.f1(), *map(round, (run.posts_per_second, *spent, peak))]


@click.command(help=__doc__)
@click.option("--first", type=click.IntRange(1, FOLDS), default=FOLDS, help="Stop after this many folds.")
def main(first: int) -> None:
    lines = synthetic.generate(SHAPES["core"])
    posts = [Post(time=datetime.fromisoformat(line.pop("time")), **line) for line in lines]
    header = ["Fold", "Test posts", "F1@5", "Posts/s", "Seconds so far", "CPU seconds so far", "Peak MB"]
    print_table(header, _rows(posts, first))


if __name__ == "__main__":
    main()
