"""An attempt that is stopped or stalls, and the sweeper's patience."""

import subprocess
import sys
import threading
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from sqlalchemy import text

from narxis.core.job.identify import identify
from narxis.core.progress.observer import Observer
from narxis.store.errors import Unavailable
from narxis.worker import sweeper
from testbed.backends import wait_until
from tests.service_support import endless_job, submission
from tests.store.write_database import open_store

STALL = """
import sys, time
from pathlib import Path
from narxis.store.settings import Settings
from narxis.store.store import Store
from narxis.worker.heartbeat import Heartbeat
from narxis.worker.seats import Seat, Seats

folder = Path(sys.argv[1])
store = Store(Settings(database_url=None, data_dir=folder, stall_seconds=0.3))
lease = store.leases.claim("short")
if sys.argv[2] == "lost":
    store.leases.hand_back(lease)
with Heartbeat(store.leases, lease, Seat(Seats(folder, 1))):
    time.sleep(60)
"""


def test_a_stopping_worker_hands_back_a_search_that_then_resumes_where_it_was(tmp_path):
    store, runner = open_store(tmp_path)
    job_id = store.jobs.submit(submission(endless_job(inputs=["u"], outputs=["y"]))).id
    working = threading.Thread(target=runner.answer, args=["short"])
    working.start()
    reached = wait_until(lambda: store.jobs.get("ann", job_id).progress.iteration, 300)
    runner.seats.close()
    working.join()
    assert store.jobs.get("ann", job_id).status == "queued"

    lease, seen = store.leases.claim("short"), []

    class Resuming(Observer):
        def load_checkpoint(self):
            return store.leases.load_checkpoint(lease)

        def report(self, progress):
            seen.append(progress.iteration)

        def should_stop(self):
            return any(seen)

    identify(store.jobs.problem("ann", job_id), Resuming())
    assert next(filter(None, seen)) >= reached


@pytest.mark.parametrize("lease", ["held", "lost"])
def test_a_process_whose_search_has_stalled_ends_itself(tmp_path, lease):
    store, _ = open_store(tmp_path)
    store.jobs.submit(submission())
    command = [sys.executable, "-c", STALL, tmp_path, lease]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "stalled" in done.stderr


def test_after_an_outage_workers_get_a_whole_lease_to_renew(tmp_path, monkeypatch):
    store, _ = open_store(tmp_path)
    job_id = store.jobs.submit(submission()).id
    store.leases.claim("short")
    clock = SimpleNamespace(now=1_000.0)
    monkeypatch.setattr(sweeper, "time", SimpleNamespace(time=lambda: clock.now))
    sweeping = sweeper.Sweeper(store, SimpleNamespace(unanswered=lambda: None), None)

    def status_after(seconds):
        for _ in range(seconds):
            clock.now += 1
            sweeping.sweep()
        return store.jobs.get("ann", job_id).status

    assert status_after(20) == "running"
    with monkeypatch.context() as outage, pytest.raises(Unavailable):
        outage.setattr(store.database, "rows", Mock(side_effect=Unavailable))
        sweeping.sweep()
    store.database.rows(text("UPDATE jobs SET lease_until = 0"))
    assert status_after(14) == "running"
    assert status_after(2) == "queued"
