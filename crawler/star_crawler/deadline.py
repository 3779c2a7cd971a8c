"""A limit on the total time of a request. A socket's own time-out restarts with every byte."""

import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Self, TypeVar

T = TypeVar("T")


class Deadline:
    """Cuts the sockets that it watches when time is up, which ends any read that waits on them."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self._sockets: list[socket.socket] = []
        self._lock = threading.Lock()
        self._timer = threading.Timer(seconds, self.expire)
        self._timer.daemon = True

    def __enter__(self) -> Self:
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        self.expire()

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def check(self) -> None:
        if not self.remaining:
            raise TimeoutError

    def watch(self, sock: socket.socket) -> None:
        with self._lock:
            self.check()
            self._sockets.append(sock.dup())  # TLS takes the original's descriptor away

    def expire(self) -> None:
        """End the time now. Any thread may call this."""
        with self._lock:
            self._end = 0.0
            while self._sockets:
                with self._sockets.pop() as sock, suppress(OSError):
                    sock.shutdown(socket.SHUT_RDWR)


def in_background(work: Callable[[], T]) -> Future[T]:
    """Start work that the caller may abandon: unlike an executor's, its thread never delays exit."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="star-crawler", daemon=True).start()
    return future
