"""The link between a running search and its lease."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self, TypeVar

from narxis.core.progress.observer import Observer
from narxis.core.schema.progress import Progress
from narxis.store.errors import Unavailable
from narxis.store.leases import Lease, LeaseLost, Leases
from narxis.worker.seats import Seats

Value = TypeVar("Value")

BEAT_SECONDS = 0.25
_TIME_TO_REST = 1.5
_TIME_TO_NOTICE = 2.5
log = logging.getLogger(__name__)


class HandBack(Exception):
    """The worker is stopping, and another will take the job from its last checkpoint."""


class Heartbeat(Observer):
    """Renews the lease from a thread, since signals do not reach a running kernel."""

    def __init__(self, leases: Leases, lease: Lease, seats: Seats) -> None:
        self._leases, self._lease, self._seats = leases, lease, seats
        self._progress = Progress()
        self._heard_at = self._saved_at = time.monotonic()
        self._stopping_since: float | None = None
        self._canceled = self._lost = False
        self._over = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()

    def report(self, progress: Progress) -> None:
        self._progress = progress
        self._check_in()

    def should_stop(self) -> bool:
        self._check_in()
        return self._canceled

    def wants_checkpoint(self) -> bool:
        due = time.monotonic() - self._saved_at > self._leases.settings.checkpoint_seconds
        return due or self._stopping_since is not None

    def save_checkpoint(self, state: bytes) -> None:
        with suppress(Unavailable):
            self._leases.save_checkpoint(self._lease, state)
        self._saved_at = time.monotonic()
        if self._stopping_since is not None:
            raise HandBack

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
        if self._stopping_for(_TIME_TO_REST):
            raise HandBack

    def _stopping_for(self, seconds: float) -> bool:
        since = self._stopping_since
        return since is not None and time.monotonic() - since > seconds

    def _beat(self) -> None:
        while not self._over.wait(BEAT_SECONDS):
            self._exit_if_stalled()
            if self._stopping_since is None and self._seats.closed:
                self._stopping_since = time.monotonic()
            try:
                if not self._lost:
                    self._renew()
            except LeaseLost:
                self._lost = True
            except Unavailable:
                continue

    def _renew(self) -> None:
        if self._stopping_for(_TIME_TO_NOTICE):
            # The search is deep in a kernel or the compiler, and the process is about to end.
            self._leases.hand_back(self._lease)
            raise LeaseLost
        self._canceled = self._leases.renew(self._lease, self._progress)

    def _exit_if_stalled(self) -> None:
        if time.monotonic() - self._heard_at > self._leases.settings.stall_seconds:
            log.error("The job has stalled", extra={"job_id": self._lease.id})
            # Only this frees the seat. The lease then runs out, and the pool starts a new process.
            os._exit(1)
