"""The service under load. The generator shares the cores, so it speaks bare HTTP."""

import asyncio
import json
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import psutil
import uvloop

from benchmarks.timing import duration
from testbed.server import Service
from testbed.systems import SYSTEMS

WAIT = "Prefer: wait=600\r\n"


def job_of(algorithm: dict[str, Any], rows: int = 500) -> dict[str, Any]:
    """On S2, with 165 candidates."""
    record = SYSTEMS["S2"].realise(0, rows)
    return {
        "data": {"columns": {name: column.tolist() for name, column in record.items()}},
        "candidates": {"output_lags": 4, "input_lags": 4, "degree": 3},
        "algorithm": algorithm,
        "seed": 0,
    }


SMALL_JOB = job_of({"name": "frols", "max_terms": 15})
_SMALL_BODY = json.dumps(SMALL_JOB).encode()


class Line:
    """One kept-alive connection."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self.writer = reader, writer

    @classmethod
    async def to(cls, service: Service) -> "Line":
        return cls(*await asyncio.open_connection("127.0.0.1", service.port))

    def send(self, request: str, headers: str = "", body: bytes = b"") -> None:
        head = f"{request} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
        self.writer.write(f"{head}{headers}\r\n".encode() + body)

    async def ask(self, request: str, headers: str = "", body: bytes = b"") -> bytes:
        self.send(request, headers, body)
        head = await self._reader.readuntil(b"\r\n\r\n")
        length = int(head.partition(b"content-length: ")[2].split(b"\r\n")[0])
        reply = await self._reader.readexactly(length)
        if not head.startswith(b"HTTP/1.1 2"):
            raise RuntimeError(reply.decode())
        return reply


async def _polls(service: Service, job_id: str, rate: int, seconds: float) -> list[float]:
    """On a fixed schedule, and timed from when each was due, so that a stall counts in full."""
    lines = [await Line.to(service) for _ in range(50)]
    began, latencies = time.perf_counter() + 0.1, []

    async def poll(line: Line, first: int) -> None:
        for index in range(first, int(rate * seconds), len(lines)):
            due = began + index / rate
            await asyncio.sleep(due - time.perf_counter())
            due = min(due, time.perf_counter())
            await line.ask(f"GET /v1/jobs/{job_id}")
            latencies.append(time.perf_counter() - due)
        line.writer.close()

    await asyncio.gather(*map(poll, lines, range(len(lines))))
    return latencies


async def _jobs(service: Service, count: int, clients: int) -> list[float]:
    """Each is submitted, awaited and its result fetched."""
    turns, latencies = iter(range(count)), []

    async def client() -> None:
        line = await Line.to(service)
        for _ in turns:
            began = time.perf_counter()
            job = json.loads(await line.ask("POST /v1/jobs", WAIT, _SMALL_BODY))
            await line.ask(f"GET /v1/jobs/{job['id']}/result")
            latencies.append(time.perf_counter() - began)
        line.writer.close()

    await asyncio.gather(*(client() for _ in range(clients)))
    return latencies


def run_jobs(service: Service, count: int, clients: int) -> list[float]:
    return uvloop.run(_jobs(service, count, clients))


async def _beside_waiters(service: Service, job_id: str, waiters: int, count: int) -> list[float]:
    lines = [await Line.to(service) for _ in range(waiters)]
    for index, line in enumerate(lines):
        line.send(f"GET /v1/jobs/{job_id}{'/events' * (index % 2)}", WAIT)
    await asyncio.sleep(1)
    latencies = await _jobs(service, count, 1)
    for line in lines:
        line.writer.close()
    return latencies


def spread(latencies: list[float]) -> str:
    median, tail = np.percentile(latencies, [50, 99])
    return f"median {duration(median)}, p99 {duration(tail)}"


def _memory(service: Service) -> float:
    leaders = [psutil.Process(process.popen.pid) for process in service.processes]
    family = [one for leader in leaders for one in (leader, *leader.children())]
    return sum(one.memory_info().rss for one in family) / 1e6


def load_rows(service: Service, quick: bool) -> Iterator[tuple[str, str]]:
    some, many, waiters, seconds = (5, 20, 10, 0.1) if quick else (200, 10_000, 500, 5.0)
    run_jobs(service, some, 8)
    yield "500-sample FROLS job, submit to result", spread(run_jobs(service, some, 1))

    job_id = service.http.get("/v1/jobs?limit=1").json()["items"][0]["id"]
    yield "1,000 status polls a second", spread(uvloop.run(_polls(service, job_id, 1_000, seconds)))

    before, began = _memory(service), time.perf_counter()
    run_jobs(service, many, 16)
    yield (
        f"{many:,} such jobs from 16 clients",
        f"{many / (time.perf_counter() - began):.0f} a second",
    )
    yield "Memory of all processes across them", f"{before:.0f} MB to {_memory(service):.0f} MB"

    endless = job_of({"name": "metamss", "max_iter": 100_000})
    job_id = service.http.post("/v1/jobs", json=endless).json()["id"]
    latencies = uvloop.run(_beside_waiters(service, job_id, waiters, some))
    yield f"Submit to result beside {waiters} waits and streams on a long job", spread(latencies)
    began = time.perf_counter()
    service.http.post(f"/v1/jobs/{job_id}/cancel", headers={"Prefer": "wait=60"})
    yield "Canceling that job", duration(time.perf_counter() - began)
