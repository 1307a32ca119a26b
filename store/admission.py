"""Let a checked job into the queue, or say why it cannot come in."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, bindparam, case, func, insert, select, text

from narxis.core.errors import TooLarge
from narxis.core.job.options import JobOptions
from narxis.core.job.runs import run_count
from narxis.core.search.task import Cost
from narxis.store.database import AnyRow, Now
from narxis.store.datasets import require_datasets
from narxis.store.errors import QueueFull
from narxis.store.job_view import VIEW_COLUMNS
from narxis.store.labels import add_labels
from narxis.store.owners import charge
from narxis.store.settings import Settings
from narxis.store.tables import (
    FORMAT_VERSION,
    IS_ACTIVE,
    IS_TOP_LEVEL,
    job_datasets,
    job_inputs,
    job_labels,
    jobs,
    new_id,
)

Lane = Literal["short", "long"]


class Idempotency(NamedTuple):
    key: str
    fingerprint: str


@dataclass(frozen=True)
class Submission:
    owner: str
    request: str
    """The JSON that was posted. Workers read its `data` and `test_data`."""
    options: JobOptions
    """Resolved, with the seed drawn."""
    cost: Cost
    """Of one run."""
    dataset_ids: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    webhook: str | None = None
    idempotency: Idempotency | None = None
    refit_of: str | None = None
    """The id of the model that the job estimates again."""

    @property
    def seconds(self) -> float:
        whole = self.cost.seconds * run_count(self.options)
        return min(whole, self.options.time_limit or whole)

    def lane(self, settings: Settings) -> Lane:
        return "short" if self.seconds <= settings.short_job_seconds else "long"


_own_runs = case((jobs.c.owner == bindparam("holder"), jobs.c.runs))
_LOAD = select(
    func.coalesce(func.sum(jobs.c.runs), 0), func.coalesce(func.sum(_own_runs), 0), Now()
).where(text(IS_ACTIVE), text(IS_TOP_LEVEL))
_ADD_RUNS = insert(jobs)
_ADD_JOB = insert(jobs).returning(*VIEW_COLUMNS)
_ADD_INPUTS, _ADD_LINKS = insert(job_inputs), insert(job_datasets)
_FRESH = {"status": "queued", "attempt": 0, "crashes": 0, "cancel_requested": False, "fraction": 0}


def require_fit(submission: Submission, settings: Settings) -> None:
    remedy = "Lower the lags or the degree, or use fewer rows"
    if submission.cost.memory_bytes > settings.max_job_memory:
        raise TooLarge(
            f"This job would need about {submission.cost.memory_bytes / 1e6:,.0f} MB of memory, "
            f"and a worker has {settings.max_job_memory / 1e6:,.0f} MB. {remedy}.",
            "candidates",
        )
    if submission.seconds > settings.max_job_seconds:
        raise TooLarge(
            f"This job would run for about {submission.seconds:,.0f} s, and the limit is "
            f"{settings.max_job_seconds:,.0f} s. {remedy}, or set a time_limit.",
            "algorithm",
        )


def admit(connection: Connection, submission: Submission, settings: Settings) -> AnyRow:
    """Write the job and its runs, in the caller's transaction."""
    owner, options = submission.owner, submission.options.model_dump_json()
    size, runs = len(submission.request) + len(options), run_count(submission.options)
    charge(connection, owner, size, settings.max_stored_bytes)
    now = _require_place(connection, owner, settings)
    shared: dict[str, Any] = _FRESH | {
        "owner": owner,
        "created_at": now,
        "algorithm": submission.options.algorithm.name,
        "lane": submission.lane(settings),
    }
    key, fingerprint = submission.idempotency or (None, None)
    own = {
        "id": new_id(),
        "size": size,
        "labels": json.dumps(submission.labels),
        "runs": runs,
        "waiting": runs == 1,
        "idempotency_key": key,
        "fingerprint": fingerprint,
        "webhook": submission.webhook,
        "refit_of": submission.refit_of,
    }
    row = connection.execute(_ADD_JOB, shared | own).one()
    inputs = {"options": options, "request": submission.request, "format_version": FORMAT_VERSION}
    connection.execute(_ADD_INPUTS, {"job": row.seq, **inputs})
    if runs > 1:
        run = shared | {"parent": row.seq, "size": 0, "labels": "{}", "runs": 1, "waiting": True}
        children = [run | {"id": f"{row.id}.{index}", "run_index": index} for index in range(runs)]
        connection.execute(_ADD_RUNS, children)
    add_labels(connection, job_labels, owner, [row.seq], submission.labels)
    if dataset_ids := submission.dataset_ids:
        require_datasets(connection, owner, dataset_ids)
        connection.execute(_ADD_LINKS, [{"job": row.seq, "dataset_id": d} for d in dataset_ids])
    return row


def _require_place(connection: Connection, owner: str, settings: Settings) -> float:
    """Returns the time."""
    active, own, now = connection.execute(_LOAD, {"holder": owner}).one()
    if own >= settings.max_active_jobs:
        raise QueueFull(f"You have {own:,} active jobs and runs, the most allowed. Let some end.")
    if active >= settings.max_queue:
        raise QueueFull("The queue is full. Try again shortly.")
    return float(now)
