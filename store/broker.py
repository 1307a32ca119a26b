"""The broker as a doorbell. A ring names only a lane; which job is next is SQL's business."""

import logging
import os
import threading
from collections import Counter
from typing import Any
from urllib.parse import parse_qsl, urlencode

from celery import Celery

from narxis.store.settings import Settings

TASK = "narxis.answer_ring"
QUEUE = "narxis"

_IMPATIENT = {"socket_timeout": 0.5, "socket_connect_timeout": 0.5, "max_retries": 0}
log = logging.getLogger(__name__)


def ignore_celery_environment() -> None:
    """These outrank an app's own settings, and are meant for some other program on the machine.

    Call it before any thread or child process is started.
    """
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]


def _broker_address(settings: Settings) -> str | None:
    """Kombu checks no certificate unless told, and one `ssl_` option in a URL drops all others."""
    address, _, query = (settings.broker_url or "").partition("?")
    if not address.startswith("rediss://"):
        return settings.broker_url
    checks = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
    if settings.ca_file:
        checks["ssl_ca_certs"] = str(settings.ca_file)
    return f"{address}?{urlencode(checks | dict(parse_qsl(query)))}"


def celery_app(settings: Settings) -> Any:
    app = Celery("narxis", set_as_current=False, fixups=[])
    app.conf.update(
        broker_url=_broker_address(settings),
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        # Acknowledged late, a job longer than the visibility timeout would be delivered again.
        task_acks_late=False,
    )
    if (settings.broker_url or "").startswith("memory:"):
        app.conf.broker_transport = "narxis.store.memory_broker:Transport"
    return app


class Doorbell:
    """Rings from a thread of its own, so that a frozen broker holds up nobody."""

    def __init__(self, settings: Settings) -> None:
        self._app = celery_app(settings)
        self._connection: Any = None
        self._line = threading.Lock()
        self._wanted: Counter[str] = Counter()
        self._pressed = threading.Condition()
        self._was_reachable = True
        threading.Thread(target=self._keep_ringing, name="doorbell", daemon=True).start()

    def ring(self, lane: str, times: int = 1) -> None:
        """Best effort: the sweeper makes up for rings that are lost."""
        with self._pressed:
            self._wanted[lane] += times
            self._pressed.notify()

    def unanswered(self) -> int | None:
        """How many rings the broker holds, or None if it cannot be reached."""
        return self._talk(Counter())

    def _keep_ringing(self) -> None:
        while True:
            with self._pressed:
                self._pressed.wait_for(self._wanted.total)
                rings, self._wanted = self._wanted, Counter()
            self._talk(rings)

    def _talk(self, rings: Counter[str]) -> int | None:
        with self._line:
            try:
                held = self._send(rings)
            except Exception as error:  # each transport has its own errors
                if self._was_reachable:
                    log.warning("The broker is unreachable", extra={"cause": type(error).__name__})
                if self._connection is not None:
                    self._connection.collect()
                self._connection = held = None
            self._was_reachable = held is not None
            return held

    def _send(self, rings: Counter[str]) -> int:
        if self._connection is None:
            self._connection = self._app.connection_for_write(transport_options=_IMPATIENT)
        channel = self._connection.default_channel
        if not rings:
            return int(channel.queue_declare(QUEUE, durable=True, auto_delete=False).message_count)
        producer = self._app.amqp.Producer(channel, auto_declare=False)
        for lane in rings.elements():
            self._app.send_task(TASK, (lane,), producer=producer, ignore_result=True)
        return 0
