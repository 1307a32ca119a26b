"""What a job costs the database, and whether that grows with its history."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil
from sqlalchemy import text

from benchmarks.service.load import SMALL_JOB, job_of, run_jobs
from benchmarks.timing import duration
from narxis.core.job.options import JobOptions
from narxis.core.search.task import Cost
from narxis.migrations.upgrade import upgrade
from narxis.store.admission import Submission
from narxis.store.database import Database
from narxis.store.jobs import JobFilter
from narxis.store.paging import Window
from narxis.store.settings import Settings
from narxis.store.store import Store
from testbed.backends import Postgres, wait_until
from testbed.history import add_history
from testbed.server import production

_TOTALS = text(
    "SELECT sum(calls)::float, txid_current()::float, (pg_current_wal_lsn() - '0/0')::float "
    "FROM pg_stat_statements WHERE query NOT LIKE '%pg_stat_statements%'"
)


def cost_rows(quick: bool) -> Iterator[tuple[str, ...]]:
    """Statements, commits that write, log written and processor time, as PostgreSQL counts them."""
    count, seconds = (20, 2) if quick else (500, 10)
    with Postgres(shared_preload_libraries="pg_stat_statements") as postgres:
        database = Database(url := postgres.new_database())
        database.rows(text("CREATE EXTENSION pg_stat_statements"))

        def totals() -> list[float]:
            leader = psutil.Process(postgres.pid)
            used = sum(sum(one.cpu_times()[:4]) for one in (leader, *leader.children()))
            return [*database.rows(_TOTALS)[0], used]

        def row(name: str, action: Callable[[], object], per: float) -> tuple[str, ...]:
            before, _, after = totals(), action(), totals()
            calls, commits, log, used = ((b - a) / per for a, b in zip(before, after, strict=True))
            return name, f"{calls:.1f}", f"{commits:.1f}", f"{log / 1e3:.1f} kB", duration(used)

        with production(NARXIS_DATABASE_URL=url, NARXIS_WORKERS=1) as service:
            service.run(SMALL_JOB)
            # Sweepers start looking for expired leases only after one lease.
            time.sleep(0 if quick else Settings().lease_seconds)
            yield row("One small job, submit to result", lambda: run_jobs(service, count, 4), count)
            yield row("An API and a worker, idle, a second", lambda: time.sleep(seconds), seconds)
            endless = job_of({"name": "metamss", "max_iter": 100_000})
            place = service.http.post("/v1/jobs", json=endless).headers["location"]
            wait_until(lambda: service.http.get(place).json()["progress"]["iteration"])
            yield row("The same with a long job running", lambda: time.sleep(seconds), seconds)


def _median_seconds(call: Callable[[], object], times: int) -> str:
    def once() -> float:
        began = time.perf_counter()
        call()
        return time.perf_counter() - began

    return duration(median(once() for _ in range(times)))


def _timings(url: str, stored: int, times: int) -> tuple[str, ...]:
    store = Store(Settings(database_url=url))
    upgrade(store.database)
    add_history(store, "ann", stored)
    job = Submission("ann", "{}", JobOptions(), Cost(1, 0.01))
    labelled, deep = JobFilter(labels=(("rig", "7"),)), Window(10, str(stored // 2))
    calls: list[Callable[[], object]] = [
        lambda: store.jobs.submit(job),
        lambda: store.leases.claim("short"),
        lambda: store.jobs.page("ann", JobFilter(), deep),
        lambda: store.jobs.page("ann", JobFilter("failed"), deep),
        lambda: store.jobs.page("ann", labelled, deep),
    ]
    found = [_median_seconds(call, times) for call in calls]
    store.database.engine.dispose()
    return store.database.engine.name, f"{stored:,}", *found


def history_rows(quick: bool) -> Iterator[tuple[str, ...]]:
    sizes, times = ((2_000,), 3) if quick else ((2_000, 1_000_000), 100)
    with TemporaryDirectory() as folder, Postgres() as postgres:
        for stored in sizes:
            yield _timings(f"sqlite:///{Path(folder) / f'{stored}.db'}", stored, times)
        for stored in sizes:
            yield _timings(postgres.new_database(), stored, times)
