"""What a pool process does when the bell rings: claim a job, run it, store how it ended."""

import logging
import time
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from narxis.core.errors import InvalidInput
from narxis.core.job.identify import identify
from narxis.core.job.runs import merge_runs, options_for_run
from narxis.core.schema.job import JobError
from narxis.core.schema.progress import Progress
from narxis.core.schema.result import Result
from narxis.store.admission import Lane
from narxis.store.endings import CANCELED, Ending
from narxis.store.errors import NotFound, Unavailable
from narxis.store.leases import Lease, LeaseLost
from narxis.store.store import Store
from narxis.worker.heartbeat import HandBack, Heartbeat
from narxis.worker.seats import Seat, Seats

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Runner:
    store: Store
    seats: Seats

    def answer(self, lane: Lane) -> None:
        # With the database down nothing can be claimed, and the sweeper will ring again.
        with suppress(Unavailable):
            due = self._run_next(lane)
            if due is None and lane == "long":
                # With no seat to be had, the job may still be tried as a short one.
                due = self._run_next("short")
            while due:
                lane = "short" if "short" in due else "long"
                due = due - {lane} | (self._run_next(lane) or set())

    def _run_next(self, lane: Lane) -> set[Lane] | None:
        """The lanes to look at next without a ring, or None if there was nothing to run."""
        with closing(Seat(self.seats)) as seat:
            if self.seats.closed or (lane == "long" and not seat.take()):
                return None
            if (lease := self.store.leases.claim(lane, seat.take)) is None:
                return None
            started, outcome = time.monotonic(), self._run(lease, seat)
        facts = {
            "job_id": lease.id,
            "algorithm": lease.algorithm,
            "attempt": lease.attempt,
            "outcome": outcome,
            "seconds": round(time.monotonic() - started, 4),
        }
        log.info("Attempt ended", extra=facts)
        # Rings that found no free seat were dropped.
        due: set[Lane] = {"long"} if seat.held else set()
        # A run may have been its parent's last, and whoever was given way to is waiting.
        if lease.parent is not None or (outcome == "gave_way" and not seat.held):
            due.add("short")
        return due

    def _run(self, lease: Lease, seat: Seat) -> str:
        leases = self.store.leases
        try:
            with Heartbeat(leases, lease, seat) as heartbeat:
                ending = self._ending(lease, heartbeat)
                return heartbeat.patiently(lambda: leases.finish(lease, ending))
        except LeaseLost:
            return "lease_lost"
        except HandBack as leaving:
            leases.hand_back(lease, leaving.why)
            return "gave_way" if leaving.why == "give_way" else "handed_back"

    def _ending(self, lease: Lease, heartbeat: Heartbeat) -> Ending:
        try:
            return heartbeat.patiently(lambda: self._work(lease, heartbeat))
        except (LeaseLost, HandBack):
            raise
        except (InvalidInput, NotFound) as refusal:
            error = JobError(kind="invalid_input", message=str(refusal))
        except MemoryError:
            message = "The worker ran out of memory. Try fewer candidates or rows."
            error = JobError(kind="out_of_memory", message=message)
        except Exception as fault:
            log.exception("The job raised an error", extra={"job_id": lease.id})
            message = f"{type(fault).__name__} in the service. Its log has the place, by job id."
            error = JobError(kind="internal", message=message)
        return Ending("failed", error=error)

    def _work(self, lease: Lease, heartbeat: Heartbeat) -> Ending:
        if lease.runs > 1:
            return self._merge(lease)
        threads = self.store.settings.threads_per_job
        problem = self.store.jobs.stored_problem(lease.owner, lease.parent or lease.seq)
        if lease.run_index is None:
            return Ending.of_job(identify(problem, heartbeat, threads))
        self.store.leases.show_in_parent(lease, Progress())
        problem = replace(problem, options=options_for_run(problem.options, lease.run_index))
        return Ending.of_run(identify(problem, heartbeat, threads))

    def _merge(self, lease: Lease) -> Ending:
        runs = self.store.leases.runs_of(lease)
        if error := next((run.error for run in runs if run.error), None):
            return Ending("failed", error=JobError.model_validate_json(error))
        found = [Result.model_validate_json(run.document) for run in runs if run.document]
        if not found:
            return CANCELED
        return Ending.of_job(merge_runs(self.store.jobs.stored_options(lease.seq), found))
