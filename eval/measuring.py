"""What a command or a stretch of code costs. Linux only."""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from statistics import median
from typing import NamedTuple


class Cost(NamedTuple):
    """Seconds, and the peak resident memory of the largest process, mapped files included."""

    wall: float
    cpu: float
    megabytes: float

    @classmethod
    def median(cls, costs: Iterable["Cost"]) -> "Cost":
        return cls(*map(median, zip(*costs, strict=True)))


@contextmanager
def pinned(cores: Iterable[int]) -> Iterator[None]:
    """Keep this thread, and the processes that it starts meanwhile, on these cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def run(*command: object, given: str = "", env: Mapping[str, str] | None = None) -> tuple[Cost, str]:
    """The cost of a command that reads `given`, and what it printed."""
    # A child's peak memory starts at its parent's, so a small process stands between.
    launcher = [sys.executable, "-I", __file__, *map(str, command)]
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | dict(env or {})  # else every start would time the compiler
    done = subprocess.run(launcher, input=given, capture_output=True, text=True, env=env)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
    return Cost(*json.loads(done.stderr.splitlines()[-1])), done.stdout


def run_star(*arguments: object, given: str = "") -> tuple[Cost, str]:
    return run(sys.executable, "-m", "star", *arguments, given=given)


if __name__ == "__main__":
    started = time.perf_counter()
    status = subprocess.call(sys.argv[1:])
    wall, used = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    print("\n", json.dumps([wall, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6]), file=sys.stderr)
    sys.exit(status)
