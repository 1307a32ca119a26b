"""Jobs as workers handle them. Every write is guarded by the attempt that holds the lease."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Literal, NamedTuple

from sqlalchemy import Connection, bindparam, case, delete, func, insert, select, text, update

from narxis.core.schema.job import JobError
from narxis.core.schema.progress import Progress
from narxis.store.admission import Lane
from narxis.store.database import Database, Now, Rows, Unsynced
from narxis.store.endings import CANCELED, Ending, end
from narxis.store.owners import charge, mark_served
from narxis.store.settings import Settings
from narxis.store.shares import current_shares, in_line
from narxis.store.statistics import tally
from narxis.store.tables import IS_RUNNING, IS_WAITING, checkpoints, jobs, results

Departure = Literal["crash", "hand_back", "give_way"]
"""Why an attempt ends early: its worker died, is stopping, or is wanted by another."""

_RELEASE = version("narxis")


class LeaseLost(Exception):
    """The job is no longer this attempt's, which must stop and write nothing."""


class Lease(NamedTuple):
    seq: int
    attempt: int
    id: str
    owner: str
    algorithm: str
    runs: int
    parent: int | None
    run_index: int | None

    @property
    def guard(self) -> dict[str, int]:
        return {"which": self.seq, "mine": self.attempt}


_job, _run = jobs.c, jobs.alias("run")
_LEASE_COLUMNS = [_job[name] for name in Lease._fields]
_EXPIRY = Now() + bindparam("seconds")
_STARTED = {"status": "running", "started_at": func.coalesce(_job.started_at, Now())}
_NEXT = (
    select(_run.c.seq)
    .where(
        text(IS_WAITING), _run.c.lane == bindparam("source"), _run.c.owner == bindparam("holder")
    )
    .order_by(_run.c.seq)
    .limit(1)
    .with_for_update(skip_locked=True)
)
_CLAIM = (
    update(jobs)
    .where(_job.seq == _NEXT.scalar_subquery(), Unsynced())
    .values(waiting=False, attempt=_job.attempt + 1, lease_until=_EXPIRY, **_STARTED)
    .returning(*_LEASE_COLUMNS)
)
_MINE = (
    _job.seq == bindparam("which"),
    _job.attempt == bindparam("mine"),
    _job.lease_until.is_not(None),
)
_HOLD = (
    update(jobs)
    .where(*_MINE, Unsynced())
    .values(lease_until=_EXPIRY)
    .returning(_job.cancel_requested)
)
_COUNT_AS_LONG = update(jobs).where(*_MINE, Unsynced()).values(lane="long").returning(_job.seq)
_SHOW_RUNS = (
    update(jobs)
    .where(_job.seq == bindparam("which"), _job.finished_at.is_(None))
    .values(
        fraction=select(func.avg(_run.c.fraction))
        .where(_run.c.parent == _job.seq)
        .scalar_subquery(),
        **_STARTED,
    )
)
_LET_GO = (
    update(jobs)
    .where(*_MINE)
    .values(
        # A parent has been running since its first run began.
        status=case((_job.runs > 1, "running"), else_="queued"),
        waiting=True,
        lease_until=None,
        crashes=_job.crashes + bindparam("crashed"),
    )
)
_OVERDUE = _job.lease_until < Now()
_EXPIRED = select(*_LEASE_COLUMNS).where(text(IS_RUNNING), _OVERDUE).limit(100)
_STANDING = (
    select(_job.crashes, _job.cancel_requested, _OVERDUE.label("overdue"))
    .where(*_MINE)
    .with_for_update()
)
_saved = checkpoints.c.job == bindparam("which")
_LOAD_CHECKPOINT = select(checkpoints.c.state).where(_saved, checkpoints.c.release == _RELEASE)
_DROP_CHECKPOINT = delete(checkpoints).where(_saved)
_ADD_CHECKPOINT = insert(checkpoints).values(release=_RELEASE)
_RUNS = (
    select(_job.error, results.c.document)
    .outerjoin_from(jobs, results, results.c.job == _job.seq)
    .where(_job.parent == bindparam("which"))
    .order_by(_job.run_index)
)


@dataclass(frozen=True)
class Leases:
    database: Database
    settings: Settings

    def claim(self, lane: Lane, take_seat: Callable[[], bool] = lambda: False) -> Lease | None:
        """If a crash of the database undoes this, the job waits again, and still ends once.

        A long job whose turn it is in the short lane stays long if `take_seat` succeeds.
        """
        shares = current_shares(self.database)
        for share in in_line(shares, lane):
            source = share.source_for(lane)
            if (lane, source) == ("short", "long"):
                if take_seat():
                    lane = "long"
                elif not any(other.seats for other in shares):
                    # The seats have only just been taken, and by processes that want this job.
                    continue
            which = {"holder": share.owner, "source": source, "lane": lane}
            row = self.database.unsynced_row(_CLAIM, seconds=self.settings.lease_seconds, **which)
            if row is not None:
                return Lease(*row)
        return None

    def count_as_long(self, lease: Lease) -> None:
        """For a job that began as short and has taken a seat."""
        self.database.unsynced_row(_COUNT_AS_LONG, **lease.guard)

    def renew(self, lease: Lease, progress: Progress) -> bool:
        """Extend the lease and publish the progress. Returns whether to cancel."""
        row = self.database.unsynced_row(
            _HOLD,
            seconds=self.settings.lease_seconds,
            fraction=progress.fraction,
            progress=progress.model_dump_json(),
            **lease.guard,
        )
        if row is None:
            raise LeaseLost
        self.show_in_parent(lease, progress)
        return bool(row.cancel_requested)

    def show_in_parent(self, lease: Lease, progress: Progress) -> None:
        if lease.parent is not None:
            self.database.rows(_SHOW_RUNS, which=lease.parent, progress=progress.model_dump_json())

    def save_checkpoint(self, lease: Lease, state: bytes) -> None:
        with self.database.transaction() as connection:
            charge(connection, lease.owner)
            if connection.execute(_STANDING, lease.guard).one_or_none() is None:
                raise LeaseLost
            connection.execute(_DROP_CHECKPOINT, {"which": lease.seq})
            connection.execute(_ADD_CHECKPOINT, {"job": lease.seq, "state": state})

    def load_checkpoint(self, lease: Lease) -> bytes | None:
        row = self.database.row(_LOAD_CHECKPOINT, which=lease.seq) if lease.attempt > 1 else None
        return row.state if row else None

    def runs_of(self, lease: Lease) -> Rows:
        """The `error` and the result's `document` of each of a parent's runs."""
        return self.database.rows(_RUNS, which=lease.seq)

    def finish(self, lease: Lease, ending: Ending) -> str:
        """Store the result and the final state together. Returns the status."""
        with self.database.transaction() as connection:
            charge(connection, lease.owner, ending.size)
            row = end(connection, lease.seq, lease.attempt, ending)
            if row is None:
                raise LeaseLost
            mark_served(connection, lease.owner)
            return str(row.status)

    def hand_back(self, lease: Lease, why: Departure = "hand_back") -> None:
        """Return the job to its place in the queue; in the long lane, if it had to give way."""
        with self.database.transaction() as connection:
            self._let_go(connection, lease, why)

    def recover_expired(self) -> list[Lease]:
        """Requeue the jobs whose workers went silent, or fail those that keep killing them."""
        recovered = []
        for row in self.database.rows(_EXPIRED):
            with self.database.transaction() as connection:
                if self._let_go(connection, Lease(*row), "crash"):
                    recovered.append(Lease(*row))
        return recovered

    def _let_go(self, connection: Connection, lease: Lease, why: Departure) -> bool:
        crashed = why == "crash"
        charge(connection, lease.owner)
        standing = connection.execute(_STANDING, lease.guard).one_or_none()
        if standing is None or (crashed and not standing.overdue):
            return False
        if standing.cancel_requested and lease.runs == 1:
            end(connection, lease.seq, lease.attempt, CANCELED)
        elif crashed and standing.crashes + 1 >= self.settings.max_crashes:
            message = (
                f"The worker died or stalled {standing.crashes + 1} times while running this job. "
                "The usual cause is too little memory; try fewer candidates or rows."
            )
            error = JobError(kind="worker_lost", message=message)
            end(connection, lease.seq, lease.attempt, Ending("failed", error=error))
        else:
            moved = {"lane": "long"} if why == "give_way" else {}
            connection.execute(_LET_GO, {"crashed": int(crashed), **lease.guard, **moved})
            tally(connection, lease.owner, lease.algorithm, why)
        mark_served(connection, lease.owner)
        return True
