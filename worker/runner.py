"""What a pool process does when the bell rings: claim a job, run it, store how it ended."""

import logging
import time
from contextlib import suppress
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
from narxis.worker.seats import Seats

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Runner:
    store: Store
    seats: Seats

    def answer(self, lane: Lane) -> None:
        # With the database down nothing can be claimed, and the sweeper will ring again.
        with suppress(Unavailable):
            if lane == "short":
                self._run_short()
                return
            with self.seats.take() as seated:
                # Rings that found no free seat were dropped, so look for the next job unasked.
                while seated and (lease := self._run_next("long")):
                    if lease.parent is not None:
                        self._run_short()

    def _run_short(self) -> None:
        """After a run, go on: it may have been the last, and its parent is now to be merged."""
        while (lease := self._run_next("short")) and lease.parent is not None:
            pass

    def _run_next(self, lane: Lane) -> Lease | None:
        lease = None if self.seats.closed else self.store.leases.claim(lane)
        if lease is not None:
            started, outcome = time.monotonic(), self._run(lease)
            facts = {
                "job_id": lease.id,
                "algorithm": lease.algorithm,
                "attempt": lease.attempt,
                "outcome": outcome,
                "seconds": round(time.monotonic() - started, 4),
            }
            log.info("Attempt ended", extra=facts)
        return lease

    def _run(self, lease: Lease) -> str:
        leases = self.store.leases
        try:
            with Heartbeat(leases, lease, self.seats) as heartbeat:
                ending = self._ending(lease, heartbeat)
                return heartbeat.patiently(lambda: leases.finish(lease, ending))
        except LeaseLost:
            return "lease_lost"
        except HandBack:
            leases.hand_back(lease)
            return "handed_back"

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
