"""Break real processes under load. No job may be lost, end twice or give another result."""

import signal
import time

import psutil
import pytest
import redis

from narxis.store.broker import Doorbell
from narxis.store.settings import Settings
from testbed.backends import wait_until
from tests.faults.rig import BATCH, FULL, JOBS, LEASE, limit_file_size, pool_of, rig_for
from tests.service_support import ended, endless_job, job_of, problem_of, submit


def kill_the_pool_process_that_runs_a_job(rig):
    rig.fill()
    rig.running_the_long_job()[1].kill()
    rig.verify()
    assert max(job_of(rig.http, {"id": one})["attempts"] for one in rig.accepted) > 1


def kill_idle_pool_processes(rig):
    for child in pool_of(rig.service.workers[0]):
        child.kill()
    rig.submit("frols")
    rig.verify()


def kill_every_process_that_takes_up_one_job(rig):
    job = submit(rig.http, endless_job())
    for attempt in (1, 2, 3):
        wait_until(lambda n=attempt: job_of(rig.http, job)["attempts"] == n, 90)
        rig.running_the_long_job()[1].kill()
    job = ended(rig.http, job)
    assert (job["status"], job["attempts"], job["error"]["kind"]) == ("failed", 3, "worker_lost")


def kill_a_worker(rig):
    rig.fill()
    worker, _ = rig.running_the_long_job()
    worker.popen.kill()
    worker.popen.wait()
    rig.restart(worker)
    rig.verify()


def stop_a_worker_with_sigterm(rig):
    rig.fill()
    handed_back = "SELECT coalesce(sum(count), 0) FROM tallies WHERE event = 'hand_back'"
    before, (worker, _) = rig.value(handed_back), rig.running_the_long_job()
    worker.signal_all(signal.SIGTERM)
    assert worker.popen.wait(30) == 0
    assert rig.value(handed_back) > before
    rig.restart(worker)
    rig.verify()


def kill_the_api(rig):
    rig.fill()
    rig.service.api.kill()
    rig.restart(rig.service.api)
    rig.verify()


def freeze_a_worker_past_its_lease(rig):
    rig.fill()
    worker, _ = rig.running_the_long_job()
    crashes = "SELECT coalesce(sum(count), 0) FROM tallies WHERE event = 'crash'"
    before = rig.value(crashes)
    worker.signal_all(signal.SIGSTOP)
    if rig.postgres:
        wait_until(lambda: rig.value(crashes) > before, 90)
    else:
        time.sleep(LEASE + 1)
    worker.signal_all(signal.SIGCONT)
    rig.verify()


def flush_redis(rig):
    rig.fill()
    with redis.Redis(port=rig.redis.port) as client:
        client.flushall()
    rig.verify()


def accept_a_job_without_the_broker(rig):
    readiness = rig.http.get("/readyz").json()
    assert (readiness["status"], readiness["broker"]) == ("degraded", "down")
    rig.submit("frols")
    time.sleep(10 * FULL)


def freeze_redis(rig):
    rig.fill()
    rig.redis.process.send_signal(signal.SIGSTOP)
    accept_a_job_without_the_broker(rig)
    rig.redis.process.send_signal(signal.SIGCONT)
    rig.verify()


def restart_redis(rig):
    rig.fill()
    rig.redis.stop()
    accept_a_job_without_the_broker(rig)
    rig.redis.start()
    rig.verify()


def require_refusal(rig):
    assert problem_of(rig.http.post("/v1/jobs", json=JOBS["frols"])) == (503, "unavailable")
    assert rig.http.get("/readyz").status_code == 503
    assert rig.http.get("/healthz").status_code == 200
    time.sleep(LEASE + 1 if FULL else 0.5)


def restart_postgresql(rig):
    rig.fill()
    rig.postgres.stop()
    require_refusal(rig)
    rig.postgres.start()
    rig.service.wait_until_ready()
    rig.verify()


def fill_the_disk(rig):
    """Every write to the database's files fails, as it does when there is no room."""
    rig.fill()
    leader = psutil.Process(rig.postgres.pid if rig.postgres else rig.service.api.popen.pid)
    limit_file_size([leader, *leader.children()], 1)
    require_refusal(rig)
    if rig.postgres:
        # PostgreSQL stops when it cannot write its log, and is started again once there is room.
        wait_until(lambda: not (rig.postgres.folder / "data/postmaster.pid").exists())
        rig.postgres.start()
    else:
        limit_file_size([leader, *leader.children()], "unlimited")
    rig.service.wait_until_ready()
    rig.verify()


def race_cancels_against_completion(rig):
    rig.fill()
    told, running = {}, "SELECT max(id) FROM jobs WHERE status = 'running' AND parent IS NULL"
    while rig.value("SELECT count(*) FROM jobs WHERE finished_at IS NULL"):
        job_id = rig.value(f"{running} AND NOT cancel_requested")
        if job_id and len(told) < BATCH // 2:
            told[job_id] = rig.http.post(f"/v1/jobs/{job_id}/cancel").json()
        time.sleep(0.003)
    rig.verify(may_be_canceled=told)
    assert told
    for reply in told.values():
        expected = "canceled" if reply["cancel_requested"] else "succeeded"
        assert job_of(rig.http, reply)["status"] == expected


def deliver_every_ring_again(rig):
    rig.fill()
    doorbell = Doorbell(Settings(broker_url=rig.redis.url))
    for lane in ("short", "long"):
        doorbell.ring(lane, 2 * BATCH)
    rig.verify()


_EMBEDDED_ALWAYS = [kill_idle_pool_processes, stop_a_worker_with_sigterm, fill_the_disk]
_BOTH = [
    kill_the_pool_process_that_runs_a_job,
    kill_a_worker,
    freeze_a_worker_past_its_lease,
    race_cancels_against_completion,
    fill_the_disk,
]
_BOTH += [kill_every_process_that_takes_up_one_job] * FULL
_PRODUCTION = [
    kill_the_api,
    flush_redis,
    freeze_redis,
    restart_redis,
    restart_postgresql,
    deliver_every_ring_again,
]


@pytest.fixture(scope="class")
def embedded_rig():
    with rig_for("embedded") as rig:
        yield rig


@pytest.fixture(scope="class")
def production_rig(backends_installed):
    with rig_for("production") as rig:
        yield rig


class TestEmbedded:
    @pytest.mark.parametrize("fault", [*dict.fromkeys(_EMBEDDED_ALWAYS + _BOTH * FULL)])
    def test_every_job_ends_once_with_its_undisturbed_result(self, embedded_rig, fault):
        fault(embedded_rig)


class TestPostgresqlAndRedis:
    @pytest.mark.parametrize(
        "fault", [*dict.fromkeys(_BOTH + _PRODUCTION + _EMBEDDED_ALWAYS * FULL)]
    )
    def test_every_job_ends_once_with_its_undisturbed_result(self, production_rig, fault):
        fault(production_rig)
