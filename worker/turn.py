"""When a running job has to give way to one that waits."""

from narxis.store.leases import Lease, Leases
from narxis.store.shares import Share, current_shares, in_line
from narxis.worker.seats import Seat

_GRACE_SECONDS = 0.5
"""No job is disturbed sooner. With the time to notice, whoever waits starts within 2 s."""
_SEATED_LOOK_SECONDS = 1.0
"""Between a long job's looks at the queue. A sweeper fills any free seat in less."""
_FIRST_SOLE_TURN = 60.0
_SOLE_TURN_GROWTH = 4
"""Turns on the only seat grow, so that a search with no checkpoints also comes to its end."""
_MOST_GROWTHS = 10


def blocks_short_lane(lease: Lease, overrun: bool, shares: list[Share]) -> bool:
    """A job with no seat yields to an owner who runs fewer, and after its time to anyone."""
    own = _share_of(lease, shares)
    return any(overrun or other.running < own.running for other in in_line(shares, "short"))


def blocks_long_lane(lease: Lease, seconds: float, shares: list[Share]) -> bool:
    """Only one job gives up its seat at a time: the newest of the owner who holds the most."""
    own = _share_of(lease, shares)
    waiting = [other for other in in_line(shares, "long") if other is not own]
    most = max(shares, key=lambda share: (share.seats, share.owner), default=None)
    if not waiting or own is not most or own.newest_seated != lease.seq:
        return False
    # With a lead of one, the two would only change places.
    if own.seats > waiting[0].seats + 1:
        return True
    turn: float = _FIRST_SOLE_TURN * _SOLE_TURN_GROWTH ** min(lease.attempt - 1, _MOST_GROWTHS)
    return sum(share.seats for share in shares) == 1 and seconds > turn


def _share_of(lease: Lease, shares: list[Share]) -> Share:
    return next((share for share in shares if share.owner == lease.owner), Share(lease.owner))


class Turn:
    """One attempt's time in a process. A short job that lasts takes a seat, if one is free."""

    def __init__(self, leases: Leases, lease: Lease, seat: Seat) -> None:
        self._leases, self._lease, self._seat = leases, lease, seat
        self._is_long = seat.held
        self._seconds, self._next_look = 0.0, _GRACE_SECONDS
        self._was_blocking = False

    def is_over_after(self, more_seconds: float) -> bool:
        self._seconds += more_seconds
        if self._seconds < self._next_look:
            return False
        if not self._is_long and self._seat.take():
            self._leases.count_as_long(self._lease)
            self._is_long, self._was_blocking = True, False
        # Twice in a row, since an idle process may be just about to take the job that waits.
        before, self._was_blocking = self._was_blocking, self._is_blocking()
        return before and self._was_blocking

    def _is_blocking(self) -> bool:
        shares = current_shares(self._leases.database)
        if self._is_long:
            self._next_look = self._seconds + _SEATED_LOOK_SECONDS
            return blocks_long_lane(self._lease, self._seconds, shares)
        overrun = self._seconds > self._leases.settings.short_job_seconds
        return blocks_short_lane(self._lease, overrun, shares)
