"""One owner floods the service, and another's small jobs must not wait for it.

The full form uses jobs whose length is misjudged or that are slow to answer, and times the starts.
"""

import io
import time
from contextlib import contextmanager
from datetime import datetime

import httpx
import numpy as np
import pytest

from testbed.backends import wait_until
from testbed.server import embedded, production
from tests import service_support as support
from tests.conftest import SMALL
from tests.faults.rig import FULL

LONGEST_WAIT = 2.0
FLOOD = 8
SMALL_JOBS = {
    "frols": support.small_job(),
    "auto, taken as long": {"data": {"columns": support.columns(1_000)}, "seed": 0},
}
FROLS = {"algorithm": {"name": "frols"}}
FLOODS = {
    "auto on 200 inputs": (700, 200, {}),
    "auto on 300 inputs": (5_000, 300, {}),
    "degree 10": (1_000_000, 1, FROLS | {"candidates": {"degree": 10}}),
    "lags 50": (
        5_000,
        1,
        FROLS | {"candidates": {"output_lags": 50, "input_lags": 50, "degree": 3}},
    ),
}


@contextmanager
def two_owners(deployment, **settings):
    with deployment(NARXIS_API_KEY="the-first-key", **settings) as service:
        key = {"Authorization": f"Bearer {service.command('keys', 'create', 'bob')}"}
        with httpx.Client(base_url=service.url, headers=key, timeout=660) as other:
            yield service.http, other


@contextmanager
def flooding(http, job, count):
    jobs = [support.submit(http, job) for _ in range(count)]
    wait_until(lambda: support.job_of(http, jobs[0])["started_at"])
    yield jobs
    for one in reversed(jobs):
        http.post(f"/v1/jobs/{one['id']}/cancel")
    errors = filter(None, (support.ended(http, one)["error"] for one in jobs))
    assert "worker_lost" not in [error["kind"] for error in errors]


def test_endless_jobs_that_were_taken_as_short_give_way_to_another_owner():
    with (
        two_owners(embedded, **SMALL, NARXIS_SHORT_JOB_SECONDS=1e9) as (flooder, other),
        flooding(flooder, support.endless_job(), 4) as flood,
    ):
        wait_until(lambda: support.job_of(flooder, flood[1])["started_at"])
        assert support.submit(other, support.small_job(), **support.WAIT)["status"] == "succeeded"
        assert not any(support.job_of(flooder, one)["finished_at"] for one in flood)
        assert 'reason="give_way"' in flooder.get("/metrics").text


def wide_job(http, rows, inputs, options):
    rng, table = np.random.default_rng(0), io.BytesIO()
    signals = {f"u{index}": rng.normal(size=rows) for index in range(inputs)}
    y = np.tanh(sum(np.roll(u, 1) for u in signals.values()) / inputs**0.5)
    np.savez(table, y=y + rng.normal(0, 0.01, rows), **signals)
    dataset = http.post("/v1/datasets", content=table.getvalue()).json()["id"]
    return {"data": {"dataset": dataset}, "outputs": ["y"], "inputs": list(signals)} | options


def seconds_queued(job):
    created, started = (datetime.fromisoformat(job[name]) for name in ("created_at", "started_at"))
    return (started - created).total_seconds()


if FULL:

    @pytest.mark.parametrize("deployment", [embedded, production])
    @pytest.mark.parametrize("flood", FLOODS)
    def test_a_small_job_starts_within_two_seconds_of_any_flood(
        deployment, flood, backends_installed
    ):
        with (
            two_owners(deployment, NARXIS_WORKERS=2) as (flooder, other),
            flooding(flooder, wide_job(flooder, *FLOODS[flood]), FLOOD),
        ):
            for name, job in [*SMALL_JOBS.items()] * 3:
                # Long enough for the flood to have taken every process again.
                time.sleep(0.3)
                job = support.submit(other, job, Prefer="wait=30")
                assert job["started_at"] and seconds_queued(job) < LONGEST_WAIT, name
                assert support.ended(other, job)["status"] == "succeeded"
