"""Sends data and tasks to a Dask cluster. Tasks change nothing, so Dask can repeat those of a lost worker."""

import pickle
import secrets
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from star.cluster import ClusterError, worker

T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
"""How long a cluster may be without a worker."""

_PIECE_BYTES = 8_000_000  # Dask warns of larger tasks
_TASKS_PER_WORKER = 4


@dataclass(frozen=True)
class Shipment(Generic[T]):
    """Data that the scheduler keeps while this value lives. Each worker that needs it opens it as a `T`."""

    name: str
    pieces: list[Any]


class Cluster:
    def __init__(self, address: str) -> None:
        self._address, self._client = address, _connect(address)
        self._shipped: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self.close(wait=failure is None)

    def close(self, *, wait: bool = True) -> None:
        """Have the workers delete what they were sent. Those that miss this do so when it has been idle."""
        try:
            if self._client.status == "running":
                with suppress(OSError, RuntimeError, CancelledError):  # the scheduler may go meanwhile
                    self._client.run(
                        worker.close_soon,
                        self._shipped,
                        wait=wait,
                        on_error="ignore",
                        callback_timeout=CONNECT_SECONDS,
                    )
        finally:
            self._client.close()

    def size(self) -> int:
        """The number of worker processes. Waits for the first."""
        deadline = time.monotonic() + WORKER_SECONDS
        with self._explained():
            while not (count := len(self._connected().nthreads())):
                if time.monotonic() > deadline:
                    raise ClusterError(f"the scheduler has no workers: start some with `dask worker {self._address}`")
                time.sleep(0.1)
        return count

    def ship(self, opener: Callable[[Path], AbstractContextManager[T]]) -> Shipment[T]:
        """`opener` carries the data, and is called on a worker with a private folder."""
        name, data = f"star-data-{secrets.token_hex(8)}", _pickled(opener)
        self._shipped.append(name)
        # As tasks, because scattered data would be lost with the worker that holds it.
        with self._explained():
            pieces = [
                self._connected().submit(bytes, data[start : start + _PIECE_BYTES], key=f"{name}-{start}")
                for start in range(0, len(data), _PIECE_BYTES)
            ]
        return Shipment(name, pieces)

    def map(self, tasks: Iterable[tuple[Shipment[T], Callable[[T], R]]]) -> Iterator[R]:
        """Each task's result, in order. Tasks are taken only as the workers need them."""
        running: deque[Any] = deque()
        release, room = worker.release(), self.size() * _TASKS_PER_WORKER
        for shipment, work in tasks:
            orders = release, shipment.name, shipment.pieces, _pickled(work)
            with self._explained():
                running.append(self._connected().submit(worker.perform, *orders, pure=False))
            if len(running) >= room:
                yield self._result(running.popleft())
                room = self.size() * _TASKS_PER_WORKER
        while running:
            yield self._result(running.popleft())

    def _result(self, future: Any) -> Any:
        with self._explained():
            while True:
                try:
                    future.exception(timeout=1)
                except TimeoutError:
                    self.size()
                else:
                    return pickle.loads(future.result())

    def _connected(self) -> Any:
        if self._client.status != "running":
            raise CancelledError
        return self._client

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.comm.core import CommClosedError

        try:
            yield
        except KilledWorker as error:
            raise ClusterError("one task ended several workers: see their logs, and give each more memory") from error
        except ModuleNotFoundError as error:
            raise ClusterError(f"on the cluster: {error}; install it on the scheduler and every worker") from error
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
                raise
            raise ClusterError(f"lost the scheduler at {self._address}: start it again, and repeat this") from error


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise ClusterError("a scheduler needs Dask: install STaR with the extra `cluster`; see its README") from None
    advice = "give the address that `dask scheduler` prints"
    if not isinstance(address, str) or not address.strip():  # Dask would start a cluster of its own
        raise ClusterError(f"{address!r} is no scheduler's address: {advice}")
    client: Any = Client.__new__(Client)
    try:
        client.__init__(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except BaseException as error:
        client.status = "closed"  # else Dask waits for the half-made client as Python ends, and prints a traceback
        if isinstance(error, Exception):
            raise ClusterError(f"cannot reach a Dask scheduler at {address}: {error}; {advice}") from error
        raise
    return client


def _pickled(value: object) -> bytes:
    import cloudpickle

    try:
        return cloudpickle.dumps(value)
    except (TypeError, pickle.PicklingError) as error:
        raise ClusterError(f"cannot send the work to the cluster: {error}; open such things in fit()") from error


@contextmanager
def carrying_code_of(kinds: Iterable[type]) -> Iterator[None]:
    """Meanwhile, tasks carry these classes' modules and the loaded ones beside them, unless they are installed."""
    import site

    import cloudpickle

    def folder_of(module: object) -> Path | None:
        file = getattr(module, "__dict__", {}).get("__file__")
        return Path(file).resolve().parent if isinstance(file, str) else None

    installed = [Path(place).resolve() for place in (*site.getsitepackages(), site.getusersitepackages())]
    homes = {folder_of(sys.modules.get(kind.__module__)) for kind in kinds}
    own = {home for home in homes if home and not any(map(home.is_relative_to, installed))}
    names = {name for name, module in list(sys.modules.items()) if own and folder_of(module) in own}
    wanted = names - cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in wanted if sys.modules[name].__name__ == name]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
