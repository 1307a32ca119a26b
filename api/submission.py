"""From a posted request to a committed job."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Request, Response
from pydantic import Field, StringConstraints

from narxis.api.bodies import datasets_named, with_json
from narxis.api.dependencies import IdempotencyKey, Owner, Services, Wait, reply
from narxis.api.problems import declared
from narxis.api.queries import LABEL_KEY, LABEL_VALUE, MOST_LABELS
from narxis.api.services import ServiceSet
from narxis.core.errors import InvalidInput
from narxis.core.job.options import JobOptions
from narxis.core.job.problem import check
from narxis.core.job.runs import run_count
from narxis.core.schema.base import Options
from narxis.store.admission import Idempotency, Submission
from narxis.store.database import AnyRow
from narxis.store.job_view import view_of
from narxis.store.webhooks import is_allowed
from narxis.tables.sources.source import Data

PROBLEMS = declared(408, 413, 429)
_MOST_RINGS = 256

Labels = Annotated[
    dict[
        Annotated[str, StringConstraints(pattern=f"^{LABEL_KEY}$")],
        Annotated[str, StringConstraints(pattern=f"^{LABEL_VALUE}$")],
    ],
    Field(max_length=MOST_LABELS),
]


class Order(Options):
    """The data for a job, and how to keep track of it."""

    data: Data
    """A source, or a list of them for several experiments."""
    test_data: Data | None = None
    """Only scored; it never steers a choice."""
    labels: Labels = {}
    """Your own marks, to list the job and its models by."""
    webhook: Annotated[str, StringConstraints(max_length=2_000)] | None = None
    """A URL to call when the job ends, on a host that the operator has listed."""


OrderType = TypeVar("OrderType", bound=Order)


class JobRequest(JobOptions, Order):
    """A job. Only `data` is required."""

    def options(self) -> JobOptions:
        given = {name: getattr(self, name) for name in JobOptions.model_fields}
        return JobOptions.model_construct(self.model_fields_set & set(given), **given)


@dataclass(frozen=True)
class Submitter:
    """Shared by the routes that answer with a new job."""

    request: Request
    services: ServiceSet
    owner: str
    wait: float
    idempotency_key: str | None

    async def submit(
        self,
        model: type[OrderType],
        options: Callable[[OrderType], JobOptions],
        refit_of: str | None = None,
    ) -> Response:
        def accept(order: OrderType, raw: bytes) -> AnyRow:
            idempotency = self._idempotency(order)
            earlier = self.services.jobs.submitted_before(self.owner, idempotency)
            return earlier or self._commit(
                order, options(order), raw.decode(), idempotency, refit_of
            )

        row = await with_json(self.request, self.services, model, accept)
        self.request.scope["job_id"] = row.id
        row = await self.services.watcher.until_ended(row, self.wait)
        return reply(view_of(row), 202, f"/v1/jobs/{row.id}")

    def _idempotency(self, order: Order) -> Idempotency | None:
        if self.idempotency_key is None:
            return None
        # What was said, not how it was laid out; and no default, which a later release may change.
        said = self.request.scope["path"] + order.model_dump_json(exclude_unset=True)
        return Idempotency(self.idempotency_key, hashlib.sha256(said.encode()).hexdigest())

    def _commit(
        self,
        order: Order,
        options: JobOptions,
        text: str,
        idempotency: Idempotency | None,
        refit_of: str | None,
    ) -> AnyRow:
        jobs, settings = self.services.jobs, self.services.settings
        if order.webhook is not None and not is_allowed(order.webhook, settings.webhook_hosts):
            raise InvalidInput(
                "A webhook is an http or https URL, with no user name, on a host that the "
                "operator has listed in NARXIS_WEBHOOK_HOSTS.",
                "webhook",
            )
        checked = check(jobs.problem_of(self.owner, order.data, order.test_data, options))
        submission = Submission(
            owner=self.owner,
            request=text,
            options=checked.options,
            cost=checked.cost,
            dataset_ids=sorted(set(datasets_named(order))),
            labels=order.labels,
            webhook=order.webhook,
            idempotency=idempotency,
            refit_of=refit_of,
        )
        row = jobs.submit(submission)
        rings = min(run_count(checked.options), _MOST_RINGS)
        self.services.doorbell.ring(submission.lane(settings), rings)
        return row


async def _submitter(
    request: Request, services: Services, owner: Owner, wait: Wait, key: IdempotencyKey = None
) -> Submitter:
    return Submitter(request, services, owner, wait, key)


Submitting = Annotated[Submitter, Depends(_submitter)]
