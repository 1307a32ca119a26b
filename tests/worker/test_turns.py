"""Which running job gives way to one that waits, and that it loses nothing by it."""

import json
import subprocess
import sys
import time
from contextlib import closing

import pytest
from numba.core.compiler_lock import global_compiler_lock

from narxis.store.leases import Lease
from narxis.store.shares import Share
from narxis.worker import heartbeat
from narxis.worker.seats import Seat, Seats
from narxis.worker.turn import Turn, blocks_long_lane, blocks_short_lane
from tests.service_support import in_core, search_job, small_job, submission, without_ids
from tests.store.write_database import open_store

DEAF = """
import sys, time
from pathlib import Path
from narxis.store.settings import Settings
from narxis.store.store import Store
from narxis.worker import heartbeat
from narxis.worker.seats import Seat, Seats

folder, heartbeat._TIME_TO_NOTICE = Path(sys.argv[1]), 0.1
store = Store(Settings(database_url=None, data_dir=folder))
with heartbeat.Heartbeat(store.leases, store.leases.claim("short"), Seat(Seats(folder, 0))):
    time.sleep(60)
"""
NAMED = {"inputs": ["u"], "outputs": ["y"]}


def anns_job(attempt=1):
    return Lease(9, attempt, "id", "ann", "frols", 1, None, None)


def seated(owner, seats, newest=9, **more):
    return Share(owner, running=seats, seats=seats, newest_seated=newest, **more)


@pytest.mark.parametrize(
    ("shares", "before_its_time", "after"),
    [
        ([Share("ann", running=2)], False, False),
        ([Share("ann", running=2, next_short=0)], False, True),
        ([Share("ann", running=2, next_long=0)], False, False),
        ([Share("ann", running=2), Share("bob", next_short=0)], True, True),
        ([Share("ann", running=2), Share("bob", next_long=0)], True, True),
        ([Share("ann", running=2), Share("bob", next_long=1)], False, False),
        ([Share("ann", running=1), Share("bob", running=2, next_short=0)], False, True),
    ],
)
def test_a_job_with_no_seat_gives_way_only_to_one_that_can_take_its_place(
    shares, before_its_time, after
):
    assert blocks_short_lane(anns_job(), False, shares) == before_its_time
    assert blocks_short_lane(anns_job(), True, shares) == after


@pytest.mark.parametrize(
    ("shares", "gives_way"),
    [
        ([seated("ann", 2), Share("bob", next_long=1)], True),
        ([seated("ann", 3), seated("bob", 1, next_long=0)], True),
        ([seated("ann", 2, next_long=0)], False),
        ([seated("ann", 2, newest=10), Share("bob", next_long=1)], False),
        ([seated("ann", 2), seated("bob", 1, next_long=0)], False),
        ([seated("ann", 2), seated("cat", 3), Share("bob", next_long=0)], False),
        ([seated("ann", 1), seated("al", 1), Share("bob", next_long=0)], False),
    ],
)
def test_a_seat_is_given_up_only_where_that_makes_the_shares_more_even(shares, gives_way):
    assert blocks_long_lane(anns_job(), 1e6, shares) == gives_way


def test_the_only_seat_changes_hands_after_ever_longer_turns():
    shares = [seated("ann", 1), Share("bob", next_long=1)]
    assert not blocks_long_lane(anns_job(), 59, shares)
    assert blocks_long_lane(anns_job(), 61, shares)
    assert not blocks_long_lane(anns_job(attempt=2), 200, shares)
    assert not blocks_long_lane(anns_job(attempt=5_000), 7 * 86_400, shares)


def test_short_jobs_that_last_take_the_seats_and_the_newest_gives_one_up(store, tmp_path):
    seats = Seats(tmp_path, 2)
    for _ in range(2):
        store.jobs.submit(submission())
    leases = [store.leases.claim("short") for _ in range(2)]
    with closing(Seat(seats)) as first, closing(Seat(seats)) as second:
        turns = [Turn(store.leases, *own) for own in zip(leases, (first, second), strict=True)]

        def over():
            return [turn.is_over_after(1) for turn in turns]

        assert over() == over() == [False, False]
        assert not Seat(seats).take()
        store.jobs.submit(submission(owner="bob", seconds=600))
        assert [over(), over()] == [[False, False], [False, True]]
    store.leases.hand_back(leases[1], "give_way")
    assert store.leases.claim("long").owner == "bob"


def test_a_job_that_gave_way_ends_with_its_undisturbed_result(tmp_path, monkeypatch):
    store, runner = open_store(tmp_path)
    # A turn far shorter than the search.
    monkeypatch.setattr("narxis.worker.turn._GRACE_SECONDS", 0)
    monkeypatch.setattr(heartbeat, "BEAT_SECONDS", 0.005)
    search = search_job(10_000, **NAMED)
    expected = without_ids(json.loads(in_core(search).model_dump_json()))
    long = store.jobs.submit(submission(search)).id
    small = store.jobs.submit(submission(small_job(**NAMED), owner="bob")).id
    with closing(Seat(runner.seats)) as taken:
        taken.take()
        runner.answer("short")
    assert store.jobs.get("bob", small).status == "succeeded"
    assert store.jobs.get("ann", long).status == "queued"
    runner.answer("long")
    assert without_ids(json.loads(store.jobs.result("ann", long))) == expected


def test_time_in_the_compiler_is_not_counted_against_a_job(tmp_path, monkeypatch):
    store, _ = open_store(tmp_path)
    for owner in ("ann", "bob"):
        store.jobs.submit(submission(owner=owner))
    monkeypatch.setattr("narxis.worker.turn._GRACE_SECONDS", 0)
    monkeypatch.setattr(heartbeat, "BEAT_SECONDS", 0.005)
    seat = Seat(Seats(tmp_path, 0))
    beating = heartbeat.Heartbeat(store.leases, store.leases.claim("short"), seat)
    with global_compiler_lock, beating:
        time.sleep(0.3)
        assert not beating.wants_checkpoint()


def test_a_process_whose_job_does_not_give_way_hands_it_back_and_ends(tmp_path):
    store, _ = open_store(tmp_path)
    job_id = store.jobs.submit(submission()).id
    store.jobs.submit(submission(owner="bob"))
    done = subprocess.run([sys.executable, "-c", DEAF, tmp_path], capture_output=True, text=True)
    assert done.returncode == 1 and "did not give way" in done.stderr
    assert [event for _, event, *_ in store.statistics.tallies()] == ["give_way"]
    assert store.leases.claim("long").id == job_id
