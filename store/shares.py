"""How the workers are shared between owners: by what each holds now, never by an estimate."""

from typing import Any, NamedTuple

from sqlalchemy import ScalarSelect, case, func, or_, select, text

from narxis.store.admission import Lane
from narxis.store.database import Database, Now
from narxis.store.tables import IS_RUNNING, IS_WAITING, jobs, owners


class Share(NamedTuple):
    """What one owner has waiting and running."""

    owner: str
    served_at: float = 0.0
    next_short: int | None = None
    """How often the first job in its short lane has been taken up. None if no job waits there."""
    next_long: int | None = None
    running: int = 0
    seats: int = 0
    """How many of the running jobs are long."""
    newest_seated: int | None = None

    def source_for(self, lane: Lane) -> Lane | None:
        """The lane in which the job waits that this owner would now start in `lane`."""
        if lane == "long":
            return None if self.next_long is None else "long"
        if self.next_short is not None:
            return "short"
        # An owner with nothing running may try a long job once: it may be shorter than was thought.
        return "long" if self.next_long == 0 and not self.running else None

    def held_in(self, lane: Lane) -> int:
        return self.seats if lane == "long" else self.running - self.seats


_job = jobs.c


def _attempts_of_first(lane: Lane) -> ScalarSelect[Any]:
    own = text(IS_WAITING), _job.lane == lane, _job.owner == owners.c.name
    return select(_job.attempt).where(*own).order_by(_job.seq).limit(1).scalar_subquery()


_seated = case((_job.lane == "long", _job.seq))
_held = (
    select(
        _job.owner,
        func.count().label("running"),
        func.count(_seated).label("seats"),
        func.max(_seated).label("newest_seated"),
    )
    .where(text(IS_RUNNING), _job.lease_until > Now())
    .group_by(_job.owner)
    .subquery()
)
_next = _attempts_of_first("short"), _attempts_of_first("long")
_SHARES = (
    select(
        owners.c.name,
        owners.c.served_at,
        *_next,
        func.coalesce(_held.c.running, 0),
        func.coalesce(_held.c.seats, 0),
        _held.c.newest_seated,
    )
    .outerjoin_from(owners, _held, _held.c.owner == owners.c.name)
    .where(or_(*(one.is_not(None) for one in (_held.c.owner, *_next))))
)


def current_shares(database: Database) -> list[Share]:
    """Of the owners that have active jobs."""
    return [Share(*row) for row in database.rows(_SHARES)]


def in_line(shares: list[Share], lane: Lane) -> list[Share]:
    """Those who wait for `lane`: first who holds least of it, then who was served longest ago."""
    waiting = [share for share in shares if share.source_for(lane)]
    return sorted(waiting, key=lambda share: (share.held_in(lane), share.served_at, share.owner))
