"""The duties that a service process runs beside its main work."""

import multiprocessing
import signal
import threading
from contextlib import suppress

from narxis.core.job.warmup import is_cold, warm_up
from narxis.store.broker import Doorbell
from narxis.store.errors import Unavailable
from narxis.store.store import Store
from narxis.worker.courier import Courier
from narxis.worker.duty import repeat
from narxis.worker.seats import Seats
from narxis.worker.sweeper import Sweeper

_COURIERS = 4


def _compile() -> None:
    # Ctrl-C reaches this process too, but it is for the parent to end it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warm_up()
    print("The kernels are compiled.", flush=True)


class Background:
    """`seats` is given in a process that has a pool."""

    def __init__(self, store: Store, doorbell: Doorbell, seats: Seats | None) -> None:
        self._store, self._seats = store, seats
        self._stopped = threading.Event()
        sweeper = Sweeper(store, doorbell, seats)
        repeat(sweeper.sweep, "sweeper", self._stopped)
        repeat(sweeper.tidy, "retention", self._stopped)
        for _ in range(_COURIERS if store.settings.webhook_hosts else 0):
            repeat(Courier(store).deliver_next, "courier", self._stopped)
        self._compiler = multiprocessing.get_context("spawn").Process(target=_compile, daemon=True)
        if seats and store.settings.warm_up and is_cold():
            print(
                "First start: compiling the numerical kernels. Jobs are slow until that is done.",
                flush=True,
            )
            self._compiler.start()

    def stop(self) -> None:
        self._stopped.set()
        if self._compiler.is_alive():
            self._compiler.kill()
        if self._seats:
            with suppress(Unavailable):
                self._store.statistics.worker_left(self._seats.worker_name)
