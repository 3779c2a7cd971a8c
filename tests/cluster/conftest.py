import os
import random
import subprocess
import sys
from dataclasses import replace

import pytest

distributed = pytest.importorskip("distributed")

# The `dask` command, in a process that ends at once if anything forks it.
_DASK = """
import os, sys
sys.addaudithook(lambda event, _: event in ("os.fork", "os.forkpty") and os._exit(99))
from distributed.cli import dask_scheduler, dask_worker
{"scheduler": dask_scheduler, "worker": dask_worker}[sys.argv[1]].main(sys.argv[2:])
"""
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Processes:
    """A scheduler and its workers, each in a folder of its own."""

    def __init__(self, folder):
        self.folder, self.workers = folder, []
        self._file = str(folder / "scheduler.json")
        self.scheduler = self._start("scheduler", "scheduler", "--port", "0")
        self.client = distributed.Client(scheduler_file=self._file, set_as_default=False)
        self.address = self.client.scheduler.address

    def _start(self, name, role, *options):
        (home := self.folder / name).mkdir()
        command = [sys.executable, "-c", _DASK, role, "--scheduler-file", self._file, *_LOOPBACK, *options]
        with (self.folder / f"{name}.log").open("w") as log:
            return subprocess.Popen(command, cwd=home, env=os.environ | {"TMPDIR": str(home)}, stderr=log)

    def add_workers(self, count):
        for _ in range(count):
            self.workers.append(self._start(f"worker{len(self.workers)}", "worker", "--no-nanny", "--nthreads", "2"))
        self.client.wait_for_workers(len(self.living()), timeout=120)

    def living(self):
        return [worker for worker in self.workers if worker.poll() is None]

    def stores(self, worker):
        return list(self.folder.glob(f"worker{self.workers.index(worker)}/**/posts.sqlite"))

    def close(self):
        self.client.close()
        for process in [*self.workers, self.scheduler]:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    processes = Processes(tmp_path_factory.mktemp("cluster"))
    try:
        processes.add_workers(2)
        yield processes
    finally:
        processes.close()


@pytest.fixture(scope="module")
def posts(random_post):
    chance = random.Random(0)
    made = (random_post(chance, users=6, pages=10**6) for _ in range(800))
    return [replace(post, tags=[*post.tags, *post.title.split()[:1], post.user]) for post in made]
