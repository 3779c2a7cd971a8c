"""Concurrent clients mix suggestions and saves while the server is killed halfway and started again.

    python -m eval.server_load [--set bookmarks] [--seconds 60] [--clients 16] [--saves 0.2]

It exits with status 1 if a request fails while the server is up, or if a confirmed save is missing afterwards.
"""

import asyncio
import itertools
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click
import numpy as np
import orjson

from eval import sets
from star import Collection, Post


@dataclass
class Outcome:
    """`cut_off` counts the requests that were under way at a kill. Their saves may be stored or not."""

    seconds: dict[str, list[float]] = field(default_factory=lambda: {"suggest": [], "save": []})
    saved: list[dict[str, Any]] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    cut_off: int = 0
    lost: int = 0
    peak_megabytes: float = 0


@contextmanager
def server(folder: Path) -> Iterator[tuple[subprocess.Popen[str], int]]:
    """A running `star serve` and its port."""
    command = [sys.executable, "-m", "star", "serve", "--port", "0", "--fetch", "never", "--collection", str(folder)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            line = process.stderr.readline()
            if not (port := re.search(r"http://127\.0\.0\.1:(\d+)", line)):
                raise RuntimeError(f"the server did not start: {line}")
            yield process, int(port[1])
        finally:
            process.kill()


def _peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status")
    return int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) * 1024 / 1e6 if status.exists() else float("nan")


def _requests(posts: Sequence[Post], saves: float) -> Iterator[tuple[str, dict[str, Any]]]:
    chance = random.Random(0)
    for number, post in enumerate(itertools.cycle(posts)):
        body: dict[str, Any] = {"user": post.user, "url": post.url, "title": post.title, "text": post.text}
        if chance.random() < saves:
            yield "save", body | {"resource": f"saved-{number}", "tags": post.tags, "private": False}
        else:
            yield "suggest", body


async def _client(
    port: int, requests: Iterator[tuple[str, dict[str, Any]]], killed: asyncio.Event, outcome: Outcome
) -> None:
    """Bare HTTP, to leave the processor to the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with closing(writer):
        while not killed.is_set():
            kind, body = next(requests)
            content, started = orjson.dumps(body), time.perf_counter()
            line = b"PUT /api/posts" if kind == "save" else b"POST /api/suggest"
            headers = b"Host: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: %d" % len(content)
            try:
                writer.write(b"%s HTTP/1.1\r\n%s\r\n\r\n%s" % (line, headers, content))
                head = await reader.readuntil(b"\r\n\r\n")
                reply = await reader.readexactly(int(re.findall(rb"(?i)content-length: (\d+)", head)[0]))
            except (OSError, EOFError) as error:
                if killed.is_set():
                    outcome.cut_off += 1
                else:
                    outcome.failures.append(repr(error))
                return
            outcome.seconds[kind].append(time.perf_counter() - started)
            if not head.startswith(b"HTTP/1.1 200"):
                outcome.failures.append(f"{head.splitlines()[0].decode()}: {reply.decode()}")
            elif kind == "save":
                outcome.saved.append(body)


def run(
    folder: Path, posts: Sequence[Post], *, seconds: float, clients: int = 16, saves: float = 0.2, kills: int = 2
) -> Outcome:
    """Servers in turn, each killed without warning after its share of the time."""
    outcome, requests = Outcome(), _requests(posts, saves)

    async def load(process: subprocess.Popen[str], port: int) -> None:
        killed = asyncio.Event()
        running = asyncio.gather(*(_client(port, requests, killed, outcome) for _ in range(clients)))
        await asyncio.sleep(seconds / kills)
        outcome.peak_megabytes = max(_peak_megabytes(process.pid), outcome.peak_megabytes)
        killed.set()
        process.kill()
        await running

    for _ in range(kills):
        with server(folder) as (process, port):
            asyncio.run(load(process, port))
    with Collection(folder) as collection:
        stored = {(post.user, post.resource): post.tags for post in collection.posts()}
    outcome.lost = sum(stored.get((body["user"], body["resource"])) != body["tags"] for body in outcome.saved)
    return outcome


@click.command(help=__doc__)
@click.option("--set", "name", type=click.Choice(sets.TEXT_SETS), default="bookmarks")
@click.option("--seconds", default=60.0)
@click.option("--clients", default=16)
@click.option("--saves", default=0.2, help="The share of requests that save a post.")
def main(name: str, seconds: float, clients: int, saves: float) -> None:
    with sets.collection_of(sets.load(name, "train")) as collection:
        collection.refresh()
        outcome = run(collection.folder, sets.load(name, "test"), seconds=seconds, clients=clients, saves=saves)
    sets.print_table(
        ["Request", "Count", "Per second", "Median ms", "p99 ms", "Slowest ms"],
        (
            [
                kind,
                len(times),
                round(len(times) / seconds),
                *(f"{1000 * t:.1f}" for t in np.percentile(times, [50, 99, 100])),
            ]
            for kind, times in outcome.seconds.items()
            if times
        ),
    )
    print(
        f"{len(outcome.failures)} failed, {outcome.cut_off} cut off by a kill; {outcome.lost} of {len(outcome.saved)} "
        f"confirmed saves lost; the server's peak memory was {outcome.peak_megabytes:.0f} MB",
        *outcome.failures[:5],
        sep="\n",
    )
    sys.exit(bool(outcome.failures or outcome.lost))


if __name__ == "__main__":
    main()
