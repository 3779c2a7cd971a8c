"""Requests that are waiting anyway are served by one call. A lone request waits for nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Result = TypeVar("Result")

_TURNS_TO_ARRIVE = 3  # of the event loop, from a readable socket to `submit`


class Coalescer(Generic[Key, Item, Result]):
    """Calls `work` on up to `most` items that share a key, one call at a time, the longest waiting key first."""

    def __init__(self, work: Callable[[Key, list[Item]], Awaitable[Sequence[Result]]], most: int) -> None:
        self._work, self._most = work, most
        self._waiting: dict[Key, list[tuple[Item, asyncio.Future[Result]]]] = {}
        self._draining: asyncio.Task[None] | None = None

    def submit(self, key: Key, item: Item) -> asyncio.Future[Result]:
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(key, []).append((item, future))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return future

    async def _drain(self) -> None:
        while self._waiting:
            await self._take_arrivals()
            key = next(iter(self._waiting))
            group = self._waiting.pop(key)
            if rest := group[self._most :]:
                self._waiting[key] = rest
            await self._serve(key, group[: self._most])

    async def _take_arrivals(self) -> None:
        """Let replies leave, and read the requests that have already reached the machine. No timer is involved."""
        while True:
            before = self._count()
            for _ in range(_TURNS_TO_ARRIVE):
                await asyncio.sleep(0)
            if not before < self._count() < self._most:
                return

    def _count(self) -> int:
        return sum(map(len, self._waiting.values()))

    async def _serve(self, key: Key, group: list[tuple[Item, asyncio.Future[Result]]]) -> None:
        try:
            results = await self._work(key, [item for item, _ in group])
        except Exception as error:
            if len(group) > 1:  # one request's fault must not fail the others
                for member in group:
                    await self._serve(key, [member])
            elif not group[0][1].done():
                group[0][1].set_exception(error)
            return
        for (_, future), result in zip(group, results, strict=True):
            if not future.done():
                future.set_result(result)
