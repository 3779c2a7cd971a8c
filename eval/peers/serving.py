"""Clients that keep a server on loopback busy with one request each at a time."""

import asyncio
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from star import Post

CLIENTS = 16
_WARM_UP_SECONDS = 3


class Served(NamedTuple):
    """Requests a second, by the clock and by the server's CPU time; latencies in ms; its largest process in MB."""

    rate: float
    cpu_rate: float
    median: float
    p99: float
    megabytes: float


def request(path: str, content_type: str, body: bytes) -> bytes:
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: {content_type}\r\nContent-Length: {len(body)}"
    return head.encode() + b"\r\n\r\n" + body


def star_request(post: Post) -> bytes:
    fields = {name: value for name in ("user", "url", "resource", "title", "text") if (value := getattr(post, name))}
    return request("/api/suggest", "application/json", orjson.dumps(fields))


async def _client(port: int, requests: Iterator[bytes], until: float) -> list[float]:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    latencies = []
    with closing(writer):
        while (sent := time.perf_counter()) < until:
            writer.write(next(requests))
            status, _, headers = (await reader.readuntil(b"\r\n\r\n")).lower().partition(b"\r\n")
            body = await reader.readexactly(int(headers.split(b"content-length:")[1].split()[0]))
            if status.split()[1] != b"200":
                raise SystemExit(f"the server answered {status.decode()}: {body.decode()}")
            latencies.append(time.perf_counter() - sent)
    return latencies


async def _load(port: int, requests: Iterator[bytes], seconds: float) -> list[list[float]]:
    until = time.perf_counter() + seconds
    return await asyncio.gather(*(_client(port, requests, until) for _ in range(CLIENTS)))


def _processes(pid: int) -> list[Path]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [Path(f"/proc/{pid}"), *(Path("/proc", child) for file in lists for child in file.read_text().split())]


def _cpu_seconds(pid: int) -> float:
    fields = ((process / "stat").read_text().rpartition(")")[2].split() for process in _processes(pid))
    return sum(int(field[11]) + int(field[12]) for field in fields) / os.sysconf("SC_CLK_TCK")


def measure(pid: int, port: int, requests: Sequence[bytes], seconds: float) -> Served:
    endless = cycle(requests)
    asyncio.run(_load(port, endless, 0.1))  # returns once the server is up
    asyncio.run(_load(port, endless, _WARM_UP_SECONDS))
    wall, cpu = time.perf_counter(), _cpu_seconds(pid)
    latencies = np.concatenate(asyncio.run(_load(port, endless, seconds)))
    wall, cpu = time.perf_counter() - wall, _cpu_seconds(pid) - cpu
    statuses = "".join((process / "status").read_text() for process in _processes(pid))
    peak = max(map(int, re.findall(r"VmHWM:\s*(\d+)", statuses))) * 1024 / 1e6
    median, p99 = 1000 * np.percentile(latencies, [50, 99])
    return Served(len(latencies) / wall, len(latencies) / cpu, median, p99, peak)
