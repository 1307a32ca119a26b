"""The one way in which a job reaches a final state."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self, get_args

from sqlalchemy import Connection, bindparam, case, delete, insert, select, update

from narxis.core.schema.job import JobError, JobStatus
from narxis.core.schema.result import Result, StopReason
from narxis.core.schema.validation import Validation, Verdict
from narxis.store.database import AnyRow, Now
from narxis.store.job_view import VIEW_COLUMNS, view_of
from narxis.store.models import NewModel, add_models
from narxis.store.outbox import enqueue_delivery
from narxis.store.statistics import tally
from narxis.store.tables import FORMAT_VERSION, checkpoints, jobs, new_id, results


def _worst_verdict(validations: Iterable[Validation | None]) -> Verdict | None:
    verdicts = [one.verdict for one in validations if one]
    return max(verdicts, key=get_args(Verdict).index, default=None)


@dataclass(frozen=True)
class Ending:
    """All that is written when a job ends, encoded before any lock is taken."""

    status: JobStatus
    stop_reason: StopReason | None = None
    error: JobError | None = None
    result: str = ""
    model_id: str | None = None
    models: Sequence[NewModel] = ()

    @classmethod
    def of_run(cls, result: Result) -> Self:
        """One of several runs, whose result is kept only until they are merged."""
        status: JobStatus = "canceled" if result.stop_reason == "canceled" else "succeeded"
        return cls(status, result.stop_reason, result=result.model_dump_json())

    @classmethod
    def of_job(cls, result: Result) -> Self:
        """Gives the model and each runner-up an id of its own."""
        model_id, choice = new_id(), result.choice
        verdict = _worst_verdict(one.validation for one in result.equations)
        models = [NewModel(model_id, result.model.model_dump_json(), verdict)]
        if choice is not None:
            runners = []
            for runner in choice.runners_up:
                document, verdict = (
                    runner.model.model_dump_json(),
                    _worst_verdict(runner.validations),
                )
                models.append(NewModel(new_id(), document, verdict, runner_up=True))
                runners.append(runner.model_copy(update={"model_id": models[-1].id}))
            choice = choice.model_copy(update={"runners_up": runners})
        run = cls.of_run(result.model_copy(update={"model_id": model_id, "choice": choice}))
        # The chosen model is stored last, so that a list shows it above its runners-up.
        return cls(run.status, run.stop_reason, None, run.result, model_id, models[::-1])

    @property
    def size(self) -> int:
        """The bytes to charge to the owner."""
        return self.kept_bytes + sum(len(model.document) for model in self.models)

    @property
    def kept_bytes(self) -> int:
        return len(self.result) if self.models else 0


CANCELED = Ending("canceled", "canceled")

_job = jobs.c
_END = (
    update(jobs)
    .where(
        _job.seq == bindparam("which"),
        _job.attempt == bindparam("mine"),
        _job.status == bindparam("expected"),
        _job.lease_until.is_not(None) == bindparam("leased"),
    )
    .values(
        # Between cancel and completion, the first commit wins.
        status=case((_job.cancel_requested, "canceled"), else_=bindparam("final")),
        stop_reason=case((_job.cancel_requested, "canceled"), else_=bindparam("reason")),
        fraction=case((bindparam("whole"), 1.0), else_=_job.fraction),
        size=_job.size + bindparam("kept"),
        finished_at=Now(),
        lease_until=None,
        waiting=False,
    )
    .returning(*VIEW_COLUMNS, _job.parent, _job.webhook, _job.refit_of)
)
_ADD_RESULT = insert(results).values(format_version=FORMAT_VERSION)
_DROP_CHECKPOINT = delete(checkpoints).where(checkpoints.c.job == bindparam("which"))
_DROP_RUNS = delete(jobs).where(_job.parent == bindparam("which"))
_run = jobs.alias("run")
_ACTIVE_RUN = select(_run.c.seq).where(_run.c.parent == _job.seq, _run.c.finished_at.is_(None))
_READY_TO_MERGE = (
    update(jobs)
    .where(
        _job.seq == bindparam("which"),
        _job.finished_at.is_(None),
        _job.lease_until.is_(None),
        ~_ACTIVE_RUN.exists(),
    )
    .values(waiting=True, lane="short")
)


def end(
    connection: Connection, seq: int, attempt: int, ending: Ending, expected: JobStatus = "running"
) -> AnyRow | None:
    """End the job if it is still queued, or still leased to this attempt.

    The transaction must have charged `ending.size` to the owner, and roll back on None.
    """
    which = {"which": seq}
    guard = {"mine": attempt, "expected": expected, "leased": expected == "running"}
    values = {
        "final": ending.status,
        "reason": ending.stop_reason,
        "whole": ending.status == "succeeded",
        "kept": ending.kept_bytes,
        "error": ending.error and ending.error.model_dump_json(),
        "model_id": ending.model_id,
    }
    row = connection.execute(_END, which | guard | values).one_or_none()
    if row is None:
        return None
    if ending.result:
        connection.execute(_ADD_RESULT, {"job": seq, "document": ending.result})
    if ending.models:
        labels = json.loads(row.labels)
        add_models(connection, row.owner, ending.models, labels, row.id, row.refit_of)
    if attempt:
        connection.execute(_DROP_CHECKPOINT, which)
    if row.parent is not None:
        offer_merge(connection, row.parent)
        return row
    if row.runs > 1:
        connection.execute(_DROP_RUNS, which)
    if row.webhook:
        enqueue_delivery(connection, row.owner, row.webhook, view_of(row))
    seconds = row.finished_at - (row.started_at or row.finished_at)
    tally(connection, row.owner, row.algorithm, row.status, seconds)
    return row


def offer_merge(connection: Connection, parent: int) -> None:
    """Once its last run has ended, a parent is claimed like any job, and merges them."""
    connection.execute(_READY_TO_MERGE, {"which": parent})
