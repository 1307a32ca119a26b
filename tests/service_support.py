"""Jobs of known lengths, and short ways to ask about them."""

import json
from functools import cache

import numpy as np

from narxis.core.data.record import Record
from narxis.core.job.identify import identify
from narxis.core.job.options import JobOptions
from narxis.core.job.problem import Problem
from narxis.core.schema.result import Choice, RunnerUp
from narxis.core.search.task import Cost
from narxis.store.admission import Submission
from narxis.tables.table import ColumnDescription, Table, TableDescription
from testbed.backends import wait_until

WAIT = {"Prefer": "wait=300"}
TRUE_TERMS = {"y(k-1)", "u(k-1)", "u(k-2)^2"}


def columns(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    u, y = rng.uniform(-1, 1, rows), rng.normal(0, 0.02, rows)
    for k in range(2, rows):
        y[k] += 0.5 * y[k - 1] + 0.8 * u[k - 1] + 0.4 * u[k - 2] ** 2
    return {"u": u.tolist(), "y": y.tolist()}


def table(rows=10, names="uy"):
    samples = np.random.default_rng(0).normal(size=(len(names), rows))
    columns = dict(zip(names, samples, strict=True))
    described = [ColumnDescription(name=name) for name in columns]
    return Table(TableDescription(rows=rows, columns=described), columns)


def small_job(**more):
    algorithm = {"name": "frols", "n_terms": 3}
    return {"data": {"columns": columns()}, "algorithm": algorithm, "seed": 1} | more


def search_job(iterations, runs=1, **more):
    """A population search, which saves checkpoints."""
    algorithm = {"name": "metamss", "max_iter": iterations, "runs": runs}
    candidates = {"output_lags": 4, "input_lags": 4, "degree": 3}
    return small_job(algorithm=algorithm, candidates=candidates) | more


def endless_job(runs=1, **more):
    job = search_job(100_000, runs, **more)
    job["algorithm"]["n_agents"] = 30
    return job


def options_of(job):
    return JobOptions(**{key: job[key] for key in job if key in JobOptions.model_fields})


def in_core(job):
    record = Record({name: np.array(values) for name, values in job["data"]["columns"].items()})
    return identify(Problem(record, options_of(job)))


def without_ids(result):
    """A result's JSON, less what differs from one storing to the next."""
    if isinstance(result, dict):
        return {key: without_ids(value) for key, value in result.items() if key != "model_id"}
    return [without_ids(one) for one in result] if isinstance(result, list) else result


@cache
def small_result():
    return in_core(small_job())


def with_runners_up(result):
    runner = RunnerUp(route="linear", size=3, held_out_rrse=0.5, model=result.model)
    choice = Choice(route="sparse", size=3, held_out_rrse=0.1, reason="", runners_up=[runner] * 2)
    return result.model_copy(update={"choice": choice})


def submission(job=None, owner="ann", seconds=0.01, memory=1e6, **more):
    job = job or small_job()
    return Submission(owner, json.dumps(job), options_of(job), Cost(memory, seconds), **more)


def submit(http, job, **headers):
    reply = http.post("/v1/jobs", json=job, headers=headers)
    assert reply.status_code == 202, reply.text
    return reply.json()


def job_of(http, job):
    return http.get(f"/v1/jobs/{job['id']}").json()


def ended(http, job):
    return http.get(f"/v1/jobs/{job['id']}", headers=WAIT).json()


def canceled(http, job):
    return http.post(f"/v1/jobs/{job['id']}/cancel", headers=WAIT).json()


def result_of(http, job):
    reply = http.get(f"/v1/jobs/{job['id']}/result", headers=WAIT)
    assert reply.status_code == 200, reply.text
    return reply.json()


def under_way(http, job):
    wait_until(lambda: job_of(http, job)["progress"]["iteration"] > 0, 300)
    return job


def problem_of(reply):
    """The status and the name of a problem document."""
    assert reply.headers["content-type"] == "application/problem+json", reply.text
    assert reply.json()["status"] == reply.status_code
    return reply.status_code, reply.json()["type"].removeprefix("urn:narxis:problem:")
