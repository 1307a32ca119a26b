"""Deliver completion webhooks from the outbox, at least once each."""

import logging
import time
from functools import cached_property
from importlib.metadata import version

import httpx

from narxis.store.database import AnyRow
from narxis.store.store import Store
from narxis.store.webhooks import is_allowed, signed_headers, signing_key

_IDLE_SECONDS = 0.5
_TIMEOUT = 10.0
_GONE = 410
log = logging.getLogger(__name__)


class Courier:
    def __init__(self, store: Store) -> None:
        self._store = store

    @cached_property
    def _client(self) -> httpx.Client:
        trusted = httpx.create_ssl_context(trust_env=False)
        trusted.load_default_certs()
        if authorities := self._store.settings.ca_file:
            trusted.load_verify_locations(authorities)
        return httpx.Client(
            headers={"user-agent": f"narxis/{version('narxis')}"},
            verify=trusted,
            timeout=_TIMEOUT,
            follow_redirects=False,
            trust_env=False,
        )

    def deliver_next(self) -> float:
        delivery = self._store.outbox.take()
        if delivery is None:
            return _IDLE_SECONDS
        # The operator may have taken the host off the list since the job was accepted.
        allowed = is_allowed(delivery.url, self._store.settings.webhook_hosts)
        status = self._post(delivery) if allowed else None
        delivered = status is not None and httpx.codes.is_success(status)
        again = self._store.outbox.settle(delivery, delivered or status == _GONE or not allowed)
        facts = {
            "job_id": delivery.id.removeprefix("msg_"),
            "attempt": delivery.attempts,
            "status": status,
            "outcome": "delivered" if delivered else "retrying" if again else "abandoned",
        }
        log.log(logging.INFO if delivered else logging.WARNING, "Webhook", extra=facts)
        return 0.0

    def _post(self, delivery: AnyRow) -> int | None:
        key = signing_key(self._store.settings, delivery.owner)
        headers = signed_headers(key, delivery.id, int(time.time()), delivery.body)
        # One owner's receiver must not set a cookie that goes out with another's message.
        self._client.cookies.clear()
        posting = self._client.stream("POST", delivery.url, content=delivery.body, headers=headers)
        try:
            # The reply's body is of no use, and could be of any size.
            with posting as response:
                return response.status_code
        except httpx.HTTPError:
            return None
