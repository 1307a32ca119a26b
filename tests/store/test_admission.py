"""What is let in, in which order it runs, and what is cleared away."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import event, func, select, update

from narxis.api.bodies import datasets_named
from narxis.api.services import ServiceSet
from narxis.core.errors import InvalidInput, TooLarge
from narxis.store import tables
from narxis.store.admission import Idempotency
from narxis.store.datasets import CHUNK_ROWS
from narxis.store.endings import CANCELED, Ending
from narxis.store.errors import InUse, NotFound, QueueFull, QuotaExceeded
from narxis.store.jobs import JobFilter, Sources
from narxis.store.models import ModelFilter
from narxis.store.paging import Window
from narxis.store.retention import expire_old, purge_abandoned_uploads
from narxis.store.shares import current_shares
from tests.service_support import small_job, small_result, submission, table


def test_a_job_that_cannot_fit_is_refused(make_store):
    store = make_store(max_job_memory="1GB", max_job_seconds=100)
    with pytest.raises(TooLarge, match="memory"):
        store.jobs.submit(submission(memory=2e9))
    with pytest.raises(TooLarge, match="time_limit"):
        store.jobs.submit(submission(seconds=1e3))
    assert store.jobs.submit(submission(small_job(time_limit=50), seconds=1e3)).status == "queued"


def test_limits_hold_for_each_owner_and_for_the_whole_queue(make_store):
    store = make_store(max_active_jobs=2, max_queue=3)
    first, _ = (store.jobs.submit(submission()) for _ in range(2))
    with pytest.raises(QueueFull, match="You have"):
        store.jobs.submit(submission())
    store.jobs.submit(submission(owner="bob"))
    with pytest.raises(QueueFull, match="queue is full"):
        store.jobs.submit(submission(owner="cat"))
    store.jobs.cancel("ann", first.id)
    assert store.jobs.submit(submission()).status == "queued"


def test_stored_bytes_are_limited_for_each_owner(make_store):
    store = make_store(max_stored_bytes=20_000)
    kept = store.datasets.add("ann", table(1_000), None)
    with pytest.raises(QuotaExceeded):
        store.datasets.add("ann", table(1_000), None)
    with pytest.raises(QuotaExceeded):
        store.jobs.submit(submission())
    store.datasets.add("bob", table(1_000), None)
    store.datasets.delete("ann", kept.id)
    assert store.datasets.add("ann", table(1_000), None).rows == 1_000


@pytest.mark.parametrize(("lane", "seconds"), [("short", 0.001), ("long", 600)])
def test_owners_take_turns_however_long_a_backlog_was_thought_to_be(store, lane, seconds):
    def three_of(owner):
        return [store.jobs.submit(submission(owner=owner, seconds=seconds)).id for _ in range(3)]

    backlog, later, order = three_of("ann"), three_of("bob"), []
    while lease := store.leases.claim(lane):
        order.append(lease.id)
        store.leases.finish(lease, CANCELED)
        # SQLite's clock counts milliseconds.
        time.sleep(0.002)
    assert (order[::2], order[1::2]) == (backlog, later)


def test_a_free_seat_goes_to_the_owner_who_holds_fewest(store):
    for owner in ("ann", "ann", "bob", "bob"):
        store.jobs.submit(submission(owner=owner, seconds=600))
    first, second = store.leases.claim("long"), store.leases.claim("long")
    store.leases.finish(second, CANCELED)
    assert [first.owner, second.owner, store.leases.claim("long").owner] == ["ann", "bob", "bob"]


def test_an_owner_kept_from_the_seats_may_try_one_long_job_in_the_short_lane(store):
    store.jobs.submit(submission(owner="bob", seconds=600))
    assert store.leases.claim("short") is None and store.leases.claim("long")
    first, second = (store.jobs.submit(submission(seconds=600)).id for _ in range(2))
    tried = store.leases.claim("short")
    assert tried.id == first and store.leases.claim("short") is None
    store.leases.hand_back(tried, "give_way")
    assert store.leases.claim("short") is None
    assert [store.leases.claim("long").id for _ in range(2)] == [first, second]


def test_a_long_job_that_is_tried_as_short_stays_long_if_a_seat_is_free(store):
    store.jobs.submit(submission(seconds=600))
    store.leases.claim("short", take_seat=lambda: True)
    assert [share.seats for share in current_shares(store.database)] == [1]


def test_racing_requests_with_one_idempotency_key_make_one_job(store):
    same = submission(idempotency=Idempotency("key", "body"))
    with ThreadPoolExecutor(4) as pool:
        assert len({row.id for row in pool.map(store.jobs.submit, [same] * 8)}) == 1


def test_pages_of_a_filter_hold_each_match_once(store):
    rigs = [{"rig": "ab"[index % 2], "day": "1"} for index in range(7)]
    ids = [store.jobs.submit(submission(labels=labels)).id for labels in rigs]
    wanted = JobFilter("queued", "frols", (("rig", "a"), ("day", "1")))
    first = store.jobs.page("ann", wanted, Window(3))
    last = store.jobs.page("ann", wanted, Window(3, first.next_cursor))
    assert [job.id for job in first.items + last.items] == ids[::-2]
    assert last.next_cursor is None
    assert store.jobs.page("bob", wanted, Window(3)).items == []


def test_a_dataset_of_many_chunks_reads_back_equal_and_leaves_nothing_behind(store):
    given = table(CHUNK_ROWS + 5)
    dataset = store.datasets.add("ann", given, "long.csv")
    np.testing.assert_equal(dict(store.datasets.load("ann", dataset.id).columns), given.columns)
    store.datasets.delete("ann", dataset.id)
    assert store.database.row(select(func.count()).select_from(tables.chunks))[0] == 0


def test_a_wide_dataset_is_deleted_in_short_writes(store):
    dataset = store.datasets.add("ann", table(names=[f"u{at}" for at in range(30)]), None)
    left = [30]

    @event.listens_for(store.database.engine, "after_cursor_execute")
    def count_chunks(connection, cursor, statement, *_):
        if statement.startswith("DELETE"):
            left.append(connection.scalar(select(func.count()).select_from(tables.chunks)))

    store.datasets.delete("ann", dataset.id)
    assert left[-1] == 0
    assert max(-np.diff(left)) <= 8


def test_a_small_dataset_named_many_times_is_loaded_as_bulk_work(store):
    dataset = store.datasets.add("ann", table(100_000), None)
    services = ServiceSet(store, None, True)

    def thread_for(times):
        named = datasets_named(Sources(data=[{"dataset": dataset.id}] * times))
        return asyncio.run(services.on_datasets(named, threading.current_thread)).name

    assert not thread_for(1).startswith("bulk")
    assert thread_for(100).startswith("bulk")


def test_a_dataset_stays_while_a_job_needs_it(store):
    dataset = store.datasets.add("ann", table(), None)
    job = store.jobs.submit(submission(dataset_ids=[dataset.id]))
    with pytest.raises(InUse, match=job.id):
        store.datasets.delete("ann", dataset.id)
    store.jobs.cancel("ann", job.id)
    store.datasets.delete("ann", dataset.id)
    with pytest.raises(InvalidInput, match="no dataset"):
        store.jobs.submit(submission(dataset_ids=[dataset.id]))


def test_retention_spares_models_active_jobs_and_their_data(store):
    needed, unused = (store.datasets.add("ann", table(), None) for _ in range(2))
    old = store.jobs.submit(submission())
    store.leases.finish(store.leases.claim("short"), Ending.of_job(small_result()))
    active = store.jobs.submit(submission(dataset_ids=[needed.id]))
    expire_old(store, days=1)
    assert store.jobs.get("ann", old.id).status == "succeeded"
    expire_old(store, days=-1)
    assert [job.id for job in store.jobs.page("ann", JobFilter(), Window(9)).items] == [active.id]
    assert len(store.models.page("ann", ModelFilter(), Window(9)).items) == 1
    assert store.datasets.get("ann", needed.id) == needed
    with pytest.raises(NotFound):
        store.datasets.get("ann", unused.id)


def test_an_interrupted_upload_is_cleared_away(store):
    store.datasets.add("ann", table(), None)
    store.database.rows(update(tables.datasets).values(hidden_at=0))
    purge_abandoned_uploads(store)
    assert store.database.row(select(tables.owners.c.stored_bytes))[0] == 0
