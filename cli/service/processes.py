"""Put the API, the workers and their duties together into processes."""

import gc
import logging
import os
import signal
import socket
import threading
from collections.abc import Callable
from functools import partial

import typer

from narxis.cli.service.setup import listen, migrate
from narxis.store.broker import Doorbell, ignore_celery_environment
from narxis.store.logs import configure_logging
from narxis.store.settings import Settings
from narxis.worker.seats import Seats

_MEMORY_BROKER = "memory://localhost/"
log = logging.getLogger(__name__)


class _Companions:
    """All that runs in a process apart from its Celery worker."""

    def __init__(self, settings: Settings, door: tuple[socket.socket, bool] | None) -> None:
        self._settings, self._door = settings, door
        self._stop, self._stopped = threading.Event(), threading.Event()
        self.failed = False
        configure_logging(settings.log_level)
        ignore_celery_environment()
        # Until the imports are done: it would walk their objects again and again, and free none.
        gc.disable()

    def run(self, seats: Seats | None = None) -> None:
        try:
            self._run(seats)
        except Exception:
            log.exception("The service cannot go on")
            self.failed = True
            os.kill(os.getpid(), signal.SIGTERM)
        finally:
            self._stopped.set()

    def _run(self, seats: Seats | None) -> None:
        # Imported here, while the pool's processes do their own importing.
        from narxis.store.store import Store
        from narxis.worker.background import Background

        store, doorbell = Store(self._settings), Doorbell(self._settings)
        background = Background(store, doorbell, seats)
        try:
            work: Callable[[], object] = self._stop.wait
            if self._door is not None:
                from narxis.api.server import ApiServer

                listener, loopback = self._door
                work = partial(ApiServer(store, doorbell, loopback, self._stop).run, [listener])
                _announce(listener)
            gc.freeze()
            gc.enable()
            work()
        finally:
            background.stop()

    def ask_to_stop(self) -> None:
        self._stop.set()

    def stop(self) -> None:
        self._stop.set()
        self._stopped.wait()


def _announce(listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    typer.echo(f"Narxis is at {url} (API reference: {url}/docs)")


def run_embedded(settings: Settings, host: str, port: int) -> int:
    settings = settings.model_copy(update={"broker_url": settings.broker_url or _MEMORY_BROKER})
    migrate(settings)
    return _run_with_pool(settings, listen(settings, host, port))


def run_workers(settings: Settings) -> int:
    return _run_with_pool(settings, None)


def _run_with_pool(settings: Settings, door: tuple[socket.socket, bool] | None) -> int:
    from narxis.worker.process import run_worker

    companions = _Companions(settings, door)
    return run_worker(settings, companions.run, companions.stop) or companions.failed


def run_api(settings: Settings, host: str, port: int) -> None:
    companions = _Companions(settings, listen(settings, host, port))
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: companions.ask_to_stop())
    # Off the main thread, uvicorn leaves the signals alone.
    thread = threading.Thread(target=companions.run)
    thread.start()
    thread.join()
    raise typer.Exit(companions.failed)
