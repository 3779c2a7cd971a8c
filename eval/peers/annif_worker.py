"""Runs in Annif's own environment, so it imports nothing of STaR's.

    annif_worker.py train JOBS GROUP...
    annif_worker.py suggest JOBS BACKEND WARM_UP TEST

Working in one process spares Annif a start-up for each of its commands.
"""

import json
import multiprocessing
import os
import sys
import time
from collections import defaultdict
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

BATCH_SIZE = 32  # Annif's own
TAGS = 5

Batch = tuple[str, list[int], list[str]]

corpus, vocab = import_module("annif.corpus"), import_module("annif.vocab")
registry = import_module("annif.registry").AnnifRegistry(
    os.environ["ANNIF_PROJECTS"], os.environ["ANNIF_DATADIR"], False
)


def train(jobs: int, *groups: str) -> None:
    folder = Path(os.environ["ANNIF_PROJECTS"]).parent
    for group in groups:
        registry.get_vocab(group).load_vocabulary(vocab.VocabFileTSV(str(folder / f"{group}.vocab.tsv"), "en"))
        for backend in ("omikuji", "mllm"):
            project = registry.get_project(f"{group}-{backend}")
            project.train(corpus.DocumentFileTSV(str(folder / f"{group}.tsv"), project.subjects), jobs=jobs)


def _batches(file: str) -> list[Batch]:
    """The file lists each post's group and text. Posts are regrouped, so that batches are full."""
    posts, by_group = json.loads(Path(file).read_text()), defaultdict(list)
    for row, (group, _) in enumerate(posts):
        by_group[group].append(row)
    parts = ((g, rows[i : i + BATCH_SIZE]) for g, rows in by_group.items() for i in range(0, len(rows), BATCH_SIZE))
    return [(group, rows, [posts[row][1] for row in rows]) for group, rows in parts]


def _answer(backend: str, batch: Batch) -> tuple[Any, float]:
    started, (group, _, texts) = time.process_time(), batch
    # Alone, Omikuji need not rank the hundred tags that it gives an ensemble.
    parameters = {"omikuji": {"limit": TAGS}} if backend == "omikuji" else None
    found = registry.get_project(f"{group}-{backend}").suggest([corpus.Document(text) for text in texts], parameters)
    return found.filter(TAGS), time.process_time() - started


def suggest(jobs: int, backend: str, warm_up_file: str, test_file: str) -> None:
    answer, batches = partial(_answer, backend), _batches(test_file)
    for group in {group for group, _, _ in batches}:
        registry.get_project(f"{group}-{backend}").initialize()
    list(map(answer, _batches(warm_up_file)))
    with multiprocessing.get_context("fork").Pool(jobs) as pool:  # as `annif eval --jobs` does
        started = time.perf_counter()
        results = list(pool.imap(answer, batches) if jobs > 1 else map(answer, batches))
        wall = time.perf_counter() - started
        pool.close()
        pool.join()
    answers = {
        row: [(int(hit.subject_id), hit.score) for hit in hits]
        for (_, rows, _), (found, _) in zip(batches, results, strict=True)
        for row, hits in zip(rows, found, strict=True)
    }
    cpu = sum(seconds for _, seconds in results)
    print("\n", json.dumps({"wall": wall, "cpu": cpu, "answers": [answers[row] for row in sorted(answers)]}))


if __name__ == "__main__":
    (train if sys.argv[1] == "train" else suggest)(int(sys.argv[2]), *sys.argv[3:])
