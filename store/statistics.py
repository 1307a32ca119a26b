"""What the metrics and the sweeper read: counters, the queue and the workers."""

from bisect import bisect_left
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, func, insert, select, text, update

from narxis.store.database import Database, Now, Rows
from narxis.store.settings import Settings
from narxis.store.tables import IS_RUNNING, IS_WAITING, deliveries, jobs, tallies, workers

DURATION_BOUNDS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1_000, 3_600, 14_400, 86_400)
"""Stored tallies refer to these by position, so only append to them."""

_TALLY = text(
    "INSERT INTO tallies (owner, algorithm, event, bucket, count, seconds) "
    "VALUES (:owner, :algorithm, :event, :bucket, 1, :seconds) "
    "ON CONFLICT (owner, algorithm, event, bucket) "
    "DO UPDATE SET count = tallies.count + 1, seconds = tallies.seconds + excluded.seconds"
)
_kind = (tallies.c.algorithm, tallies.c.event, tallies.c.bucket)
_TALLIES = select(*_kind, func.sum(tallies.c.count), func.sum(tallies.c.seconds)).group_by(*_kind)
_QUEUE = (
    select(jobs.c.lane, func.count(), Now() - func.min(jobs.c.created_at))
    .where(text(IS_WAITING))
    .group_by(jobs.c.lane)
)
_first = select(jobs.c.seq).where(text(IS_WAITING), jobs.c.lane == bindparam("lane"))
_WAITING = select(func.count()).select_from(_first.limit(bindparam("at_most")).subquery())
_RUNNING = select(func.count()).where(text(IS_RUNNING), jobs.c.lease_until.is_not(None))
_recent = workers.c.seen_at > Now() - bindparam("seconds")
_named = workers.c.name == bindparam("worker")
_SEEN = update(workers).where(_named).values(seen_at=Now()).returning(workers.c.name)
_PROBE = text(
    "INSERT INTO workers (name, seen_at) VALUES ('', 0) "
    "ON CONFLICT (name) DO UPDATE SET seen_at = workers.seen_at - 1"
)


def tally(
    connection: Connection, owner: str, algorithm: str, event: str, seconds: float = 0.0
) -> None:
    key = {"owner": owner, "algorithm": algorithm, "event": event}
    bucket = bisect_left(DURATION_BOUNDS, seconds)
    connection.execute(_TALLY, key | {"bucket": bucket, "seconds": seconds})


@dataclass(frozen=True)
class Statistics:
    database: Database
    settings: Settings

    def tallies(self) -> Rows:
        """Algorithm, event, duration bucket, count and seconds."""
        return self.database.rows(_TALLIES)

    def queue(self) -> dict[str, tuple[int, float]]:
        """Each lane's number of waiting jobs, and the age of its oldest."""
        found = {lane: (depth, age) for lane, depth, age in self.database.rows(_QUEUE)}
        return {"short": (0, 0.0), "long": (0, 0.0)} | found

    def waiting(self, lane: str, at_most: int) -> int:
        return int(self.database.rows(_WAITING, lane=lane, at_most=at_most)[0][0])

    def running(self) -> int:
        return int(self.database.rows(_RUNNING)[0][0])

    def pending_webhooks(self) -> int:
        return int(self.database.rows(select(func.count()).select_from(deliveries))[0][0])

    def live_workers(self) -> int:
        counting = select(func.count()).where(_recent)
        return int(self.database.rows(counting, seconds=self.settings.lease_seconds)[0][0])

    def worker_seen(self, name: str) -> None:
        if not self.database.rows(_SEEN, worker=name):
            self.database.rows(delete(workers).where(~_recent), seconds=self.settings.lease_seconds)
            self.database.rows(insert(workers).values(name=name, seen_at=Now()))

    def worker_left(self, name: str) -> None:
        self.database.rows(delete(workers).where(_named), worker=name)

    def probe_writing(self) -> None:
        """A database that is read-only still answers queries."""
        self.database.rows(_PROBE)
