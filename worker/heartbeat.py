"""The link between a running search and its lease."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Self, TypeVar

from narxis.core.progress.observer import Observer
from narxis.core.schema.progress import Progress
from narxis.store.errors import Unavailable
from narxis.store.leases import Departure, Lease, LeaseLost, Leases
from narxis.worker.compiler import is_compiling
from narxis.worker.seats import Seat
from narxis.worker.turn import Turn

Value = TypeVar("Value")

BEAT_SECONDS = 0.25
_TIME_TO_REST = 1.5
_TIME_TO_NOTICE = 2.5
log = logging.getLogger(__name__)


class HandBack(Exception):
    """The attempt is to end here, and another will take the job from its last checkpoint."""

    def __init__(self, why: Departure) -> None:
        self.why = why


class _Notice(NamedTuple):
    """The order to leave, and how long the search may look for a resting point first."""

    why: Departure
    given_at: float
    time_to_rest: float

    @property
    def age(self) -> float:
        return time.monotonic() - self.given_at


class Heartbeat(Observer):
    """Renews the lease from a thread, since signals do not reach a running kernel."""

    def __init__(self, leases: Leases, lease: Lease, seat: Seat) -> None:
        self._leases, self._lease, self._seat = leases, lease, seat
        self._turn = Turn(leases, lease, seat)
        self._progress = Progress()
        self._heard_at = self._saved_at = time.monotonic()
        self._notice: _Notice | None = None
        self._canceled = self._lost = False
        self._over, self._ending = threading.Event(), threading.Lock()

    def __enter__(self) -> Self:
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._ending:
            self._over.set()

    def report(self, progress: Progress) -> None:
        self._progress = progress
        self._check_in()

    def should_stop(self) -> bool:
        self._check_in()
        return self._canceled

    def wants_checkpoint(self) -> bool:
        due = time.monotonic() - self._saved_at > self._leases.settings.checkpoint_seconds
        return due or self._notice is not None

    def save_checkpoint(self, state: bytes) -> None:
        with suppress(Unavailable):
            self._leases.save_checkpoint(self._lease, state)
        self._saved_at = time.monotonic()
        if self._notice is not None:
            raise HandBack(self._notice.why)

    def load_checkpoint(self) -> bytes | None:
        return self.patiently(lambda: self._leases.load_checkpoint(self._lease))

    def patiently(self, action: Callable[[], Value]) -> Value:
        """Wait for the database to come back, rather than throw work away."""
        while True:
            try:
                return action()
            except Unavailable:
                time.sleep(BEAT_SECONDS)
                self._check_in()

    def _check_in(self) -> None:
        self._heard_at = time.monotonic()
        if self._lost:
            raise LeaseLost
        notice = self._notice
        # A canceled search is winding up already, and keeps its best model.
        if notice and notice.age >= notice.time_to_rest and not self._canceled:
            raise HandBack(notice.why)

    def _beat(self) -> None:
        while not self._over.wait(BEAT_SECONDS):
            self._exit_if_stalled()
            if not self._lost and self._seat.among.closed:
                self._give_notice("hand_back", _TIME_TO_REST)
            try:
                if not self._lost:
                    self._renew()
            except LeaseLost:
                self._lost = True
            except Unavailable:
                continue

    def _give_notice(self, why: Departure, time_to_rest: float) -> None:
        self._notice = self._notice or _Notice(why, time.monotonic(), time_to_rest)

    def _renew(self) -> None:
        if self._notice and self._notice.age > _TIME_TO_NOTICE:
            self._leave_unheard(self._notice.why)
        self._canceled = self._leases.renew(self._lease, self._progress)
        if not (self._notice or is_compiling()) and self._turn.is_over_after(BEAT_SECONDS):
            # A short job that waits cannot wait for a resting point too.
            self._give_notice("give_way", _TIME_TO_REST if self._seat.held else 0.0)

    def _leave_unheard(self, why: Departure) -> None:
        """The search is deep in a kernel or the compiler."""
        if self._seat.among.closed:
            # The process is about to be ended.
            self._leases.hand_back(self._lease, why)
            raise LeaseLost
        # Under the lock, the process cannot have gone on to another job.
        with self._ending:
            if not (self._over.is_set() or is_compiling()):
                self._leases.hand_back(self._lease, why)
                log.warning("The job did not give way", extra={"job_id": self._lease.id})
                # The pool starts a new process.
                os._exit(1)

    def _exit_if_stalled(self) -> None:
        if time.monotonic() - self._heard_at > self._leases.settings.stall_seconds:
            log.error("The job has stalled", extra={"job_id": self._lease.id})
            # Only this frees the seat. The lease then runs out, and the pool starts a new process.
            os._exit(1)
