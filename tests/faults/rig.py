"""A deployment to break, with a batch of mixed jobs in flight and the results they must give.

NARXIS_FAULT_JOBS sets the size of the batch. Setting it also selects the full form: every fault
on every deployment that it applies to, with the default lease.
"""

import json
import os
import re
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import cache

import psutil
from sqlalchemy import select, text

from narxis.core.schema.job import FINAL_STATUSES
from narxis.store.database import Database
from narxis.store.errors import Unavailable
from narxis.store.tables import models
from testbed.backends import Postgres, Redis, wait_until
from testbed.server import embedded, production
from tests import service_support as support

FULL = "NARXIS_FAULT_JOBS" in os.environ
BATCH = int(os.environ.get("NARXIS_FAULT_JOBS", 10))
LEASE = 15 if FULL else 1.5
RESUME_SECONDS = 30
SETTINGS = {
    "NARXIS_WORKERS": 1,
    "NARXIS_THREADS": 1,
    "NARXIS_WARM_UP": False,
    "NARXIS_LEASE_SECONDS": LEASE,
    "NARXIS_CHECKPOINT_SECONDS": 0.1,
    "NARXIS_SHORT_JOB_SECONDS": 0.1,
}
if not FULL:
    # On a busy machine so short a lease also runs out by itself.
    SETTINGS["NARXIS_MAX_CRASHES"] = 20

JOBS = {
    # It must outlast several heartbeats, or it may end before a fault is noticed.
    "long": support.search_job(100_000),
    "frols": support.small_job(),
    "floating": support.small_job(algorithm={"name": "floating"}),
    "metamss": support.search_job(5),
    "ga": support.small_job(algorithm={"name": "ga"}),
    "runs": support.search_job(10, runs=3),
    "auto": support.small_job(algorithm={"name": "auto"}),
    "best": support.small_job(algorithm={"name": "best", "effort": 0.1}),
    "state_space": support.small_job(algorithm={"name": "state_space", "effort": 0.1, "runs": 2}),
}
_COMMON = ["frols", "floating", "metamss", "frols", "ga", "frols", "runs", "floating", "frols"]


def kind_of(index):
    rare = {0: "long", 4: "state_space", 8: "best", 50: "auto"}
    return rare.get(index % 250) or _COMMON[index % len(_COMMON)]


@cache
def undisturbed(kind):
    return support.without_ids(json.loads(support.in_core(JOBS[kind]).model_dump_json()))


def pool_of(process):
    children = psutil.Process(process.popen.pid).children()
    with suppress(psutil.Error):
        return [child for child in children if "spawn_main" in " ".join(child.cmdline())]
    return []


def limit_file_size(processes, size):
    """As their own user, who needs no privilege for it."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            command = ["prlimit", f"--pid={process.pid}", f"--fsize={size}:"]
            subprocess.run(command, user=process.uids().real, capture_output=True)


class Rig:
    def __init__(self, stack, kind):
        self.postgres = self.redis = None
        if kind == "embedded":
            self.service = stack.enter_context(embedded(**SETTINGS))
            url = f"sqlite:///{self.service.folder / 'data/narxis.db'}"
        else:
            self.postgres, self.redis = map(stack.enter_context, (Postgres(), Redis()))
            url = self.postgres.new_database()
            urls = {"NARXIS_DATABASE_URL": url, "NARXIS_BROKER_URL": self.redis.url}
            self.service = stack.enter_context(production(1 + FULL, **SETTINGS, **urls))
        self.database, self.http = Database(url), self.service.http
        stack.callback(self.database.engine.dispose)
        self.accepted = {}

    def value(self, query, **parameters):
        with suppress(Unavailable):
            return self.database.row(text(query), **parameters)[0]

    def submit(self, kind):
        job = support.submit(self.http, JOBS[kind])
        self.accepted[job["id"]] = kind
        return job

    def fill(self):
        """Returns a long job that is under way with a checkpoint, ahead of all the others."""
        self.accepted, kinds = {}, [kind_of(index) for index in range(BATCH)]
        for kind in kinds:
            undisturbed(kind)
        with self._claims_held_back():
            jobs = [self.submit(kind) for kind in kinds]
        saved = "SELECT count(*) FROM checkpoints JOIN jobs ON job = seq WHERE id = :id"
        wait_until(lambda: self.value(saved, id=jobs[0]["id"]), 300)
        return jobs[0]

    @contextmanager
    def _claims_held_back(self):
        """Or the workers would keep up with the submissions, and few would be in flight."""
        pools = [child for worker in self.service.workers for child in pool_of(worker)]
        while True:
            for child in pools:
                child.suspend()
            # A process frozen in the middle of a write to SQLite would hold up the submissions.
            with suppress(Unavailable), self.database.transaction():
                break
            for child in pools:
                child.resume()
        try:
            yield
        finally:
            for child in pools:
                child.resume()

    def running_the_long_job(self):
        """The worker, and the pool process in it, that hold a seat."""
        for worker in self.service.workers:
            for child in pool_of(worker):
                if any("seat-" in file.path for file in child.open_files()):
                    return worker, child
        raise AssertionError("The long job ended before the fault began.")

    def restart(self, process):
        process.start()
        self.service.wait_until_ready()

    def verify(self, may_be_canceled=()):
        """Call when the fault is over."""
        healed = time.time()

        def resumed():
            stale = "SELECT count(*) FROM jobs WHERE lease_until < :renewed"
            ended = "SELECT count(*) FROM jobs WHERE finished_at > :healed"
            active = "SELECT count(*) FROM jobs WHERE finished_at IS NULL"
            moving = self.value(ended, healed=healed) or self.value(active) == 0
            return moving and self.value(stale, renewed=healed + LEASE) == 0

        wait_until(resumed, RESUME_SECONDS)
        for job_id, kind in self.accepted.items():
            job = support.ended(self.http, {"id": job_id})
            if job["status"] == "canceled" and job_id in may_be_canceled:
                continue
            assert job["status"] == "succeeded", job
            assert support.without_ids(support.result_of(self.http, job)) == undisturbed(kind)
        self._require_one_ending_each()

    def _require_one_ending_each(self):
        """Every ending is counted in its own transaction, so one made twice would count twice."""
        endings = f"SELECT sum(count) FROM tallies WHERE event IN {FINAL_STATUSES}"
        assert self.value(endings) == self.value("SELECT count(*) FROM jobs")
        assert self.value("SELECT count(*) FROM checkpoints") == 0
        documents = (row.document for row in self.database.rows(text("SELECT * FROM results")))
        named = [one for found in documents for one in re.findall(r'"model_id":"(\w+)"', found)]
        assert sorted(named) == sorted(row.id for row in self.database.rows(select(models.c.id)))


@contextmanager
def rig_for(kind):
    with ExitStack() as stack:
        yield Rig(stack, kind)
