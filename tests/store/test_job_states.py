"""The job state machine, on every database."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select, text, update

from narxis.core.schema.progress import Progress
from narxis.store import tables
from narxis.store.endings import Ending
from narxis.store.errors import InUse, NoResult, NotFound, ResultNotReady
from narxis.store.leases import LeaseLost
from narxis.store.models import ModelFilter
from narxis.store.paging import Window
from tests.service_support import search_job, small_result, submission, with_runners_up


def expire_leases(store):
    leased = tables.jobs.c.lease_until.is_not(None)
    store.database.rows(update(tables.jobs).where(leased).values(lease_until=0))


def count(store, table):
    return store.database.row(select(func.count()).select_from(table))[0]


def running(store, **more):
    store.jobs.submit(submission(**more))
    return store.leases.claim("short")


def succeed(store, lease):
    return store.leases.finish(lease, Ending.of_job(small_result()))


def test_racing_workers_claim_each_job_once(store):
    submitted = {store.jobs.submit(submission()).id for _ in range(30)}

    def claim_all(_):
        return [lease.id for lease in iter(lambda: store.leases.claim("short"), None)]

    with ThreadPoolExecutor(4) as pool:
        claimed = [job_id for own in pool.map(claim_all, range(4)) for job_id in own]
    assert sorted(claimed) == sorted(submitted)


def test_an_attempt_that_lost_its_lease_can_write_nothing(store):
    stale = running(store)
    expire_leases(store)
    assert store.leases.recover_expired() == [stale]
    fresh = store.leases.claim("short")
    for write in (
        lambda: store.leases.renew(stale, Progress()),
        lambda: store.leases.save_checkpoint(stale, b"old"),
        lambda: succeed(store, stale),
    ):
        with pytest.raises(LeaseLost):
            write()
    store.leases.hand_back(stale)
    assert count(store, tables.models) == 0
    assert succeed(store, fresh) == "succeeded"


def test_a_claim_leaves_its_connection_waiting_for_the_disk_again(store):
    assert running(store)
    setting = "PRAGMA synchronous" if store.database.is_sqlite else "SHOW synchronous_commit"
    assert store.database.row(text(setting))[0] in (2, "on")


def test_a_job_cannot_finish_twice(store):
    lease = running(store)
    succeed(store, lease)
    with pytest.raises(LeaseLost):
        succeed(store, lease)
    assert count(store, tables.models) == 1


def test_a_renewed_lease_is_not_recovered(store):
    lease = running(store)
    expire_leases(store)
    store.leases.renew(lease, Progress(fraction=0.5))
    assert store.leases.recover_expired() == []
    assert store.jobs.get("ann", lease.id).progress.fraction == 0.5


def test_a_job_that_keeps_killing_its_worker_fails_with_the_reason(store):
    job_id = store.jobs.submit(submission()).id
    while store.leases.claim("short"):
        expire_leases(store)
        store.leases.recover_expired()
    job = store.jobs.get("ann", job_id)
    assert (job.status, job.attempts, job.error.kind) == ("failed", 3, "worker_lost")
    with pytest.raises(NoResult):
        store.jobs.result("ann", job_id)


def test_handing_back_never_counts_as_a_crash_and_keeps_the_checkpoint(store):
    lease = running(store)
    store.leases.save_checkpoint(lease, b"state")
    for _ in range(5):
        store.leases.hand_back(lease)
        lease = store.leases.claim("short")
    assert store.leases.load_checkpoint(lease) == b"state"
    assert succeed(store, lease) == "succeeded"
    assert count(store, tables.checkpoints) == 0


def test_between_cancel_and_completion_the_first_commit_wins(store):
    first, second = running(store), running(store)
    store.jobs.cancel("ann", first.id)
    assert store.leases.renew(first, Progress())
    assert succeed(store, first) == "canceled"
    succeed(store, second)
    late = store.jobs.cancel("ann", second.id)
    assert (late.status, late.cancel_requested) == ("succeeded", False)


def test_a_canceled_job_whose_worker_died_is_not_run_again(store):
    lease = running(store)
    store.jobs.cancel("ann", lease.id)
    expire_leases(store)
    store.leases.recover_expired()
    assert store.jobs.get("ann", lease.id).status == "canceled"
    assert store.leases.claim("short") is None


def test_a_parent_is_claimed_only_after_its_last_run_and_survives_a_crash(store):
    job_id = store.jobs.submit(submission(search_job(5, runs=3))).id
    runs = list(iter(lambda: store.leases.claim("short"), None))
    assert [run.run_index for run in runs] == [0, 1, 2]
    for run in runs:
        store.leases.show_in_parent(run, Progress())
        assert store.leases.claim("short") is None
        store.leases.finish(run, Ending.of_run(small_result()))
    assert store.leases.claim("short").id == job_id
    expire_leases(store)
    store.leases.recover_expired()
    parent = store.leases.claim("short")
    assert len(store.leases.runs_of(parent)) == 3
    succeed(store, parent)
    assert (count(store, tables.jobs), count(store, tables.results)) == (1, 1)


def test_each_runner_up_becomes_a_model_of_its_own(store):
    result, lease = with_runners_up(small_result()), running(store)
    store.leases.finish(lease, Ending.of_job(result))
    stored = type(result).model_validate_json(store.jobs.result("ann", lease.id))
    ids = {stored.model_id, *(one.model_id for one in stored.choice.runners_up)}
    assert [store.models.get("ann", model_id) for model_id in ids] == [result.model] * 3


def test_deleting_everything_returns_every_byte(store):
    lease = running(store, labels={"rig": "a"})
    with pytest.raises(ResultNotReady):
        store.jobs.result("ann", lease.id)
    with pytest.raises(InUse):
        store.jobs.delete("ann", lease.id)
    succeed(store, lease)
    store.jobs.delete("ann", lease.id)
    with pytest.raises(NotFound):
        store.jobs.get("ann", lease.id)
    [model] = store.models.page("ann", ModelFilter(), Window(10)).items
    store.models.delete("ann", model.id)
    assert store.database.row(select(tables.owners.c.stored_bytes))[0] == 0
    assert count(store, tables.job_inputs) == count(store, tables.job_labels) == 0
