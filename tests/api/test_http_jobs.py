"""The HTTP contract, on both deployments."""

import json
from typing import get_args

import numpy as np
import pytest

from narxis.core.data.record import Record
from narxis.core.job.options import JobOptions
from narxis.core.job.problem import Problem, check
from narxis.core.job.registry import AnyAlgorithm
from tests import service_support as support
from tests.service_support import (
    WAIT,
    canceled,
    endless_job,
    problem_of,
    result_of,
    search_job,
    small_job,
    submit,
    under_way,
    without_ids,
)

DC_MOTOR = [
    ("y(k-1)", 9.86000384e-01, 1.36658),
    ("u(k-1)", 7.94805130e-03, 525.001),
    ("y(k-2)^2", 2.50905908e-03, -5.85771e-05),
    ("y(k-1)*u(k-1)", 1.43301039e-03, -0.124270),
    ("y(k-2)", 1.02781443e-03, -0.514144),
    ("y(k-2)*u(k-1)", 5.35200312e-04, 0.0530008),
    ("u(k-2)", 2.79648078e-04, 311.440),
    ("y(k-1)*u(k-2)", 1.12211942e-04, -0.0480134),
    ("u(k-1)*u(k-2)", 4.54743448e-05, -8.05613),
    ("y(k-2)*u(k-2)", 3.25346101e-05, 0.00413810),
    ("1", 7.54107553e-06, -56.6526),
    ("y(k-1)*y(k-2)", 3.52002717e-06, 1.56786e-04),
    ("y(k-1)^2", 6.17373259e-06, -9.01640e-05),
]
"""Table 2 of the SysIdentPy book's chapter on model structure selection."""


@pytest.fixture
def http(deployment):
    return deployment.http


def upload(http, path):
    reply = http.post("/v1/datasets", content=path.read_bytes())
    assert reply.status_code == 201, reply.text
    return {"dataset": reply.json()["id"]}


def test_frols_gives_the_published_dc_motor_model(deployment, http, shared):
    job = {
        "data": upload(http, shared / "data/dc_motor/chapter_tables.csv"),
        "candidates": {"output_lags": 2, "input_lags": 2, "degree": 2},
        "algorithm": {"name": "frols", "criterion": "bic"},
    }
    terms = deployment.run(job)["equations"][0]["terms"]
    names, errs, coefficients = zip(*DC_MOTOR, strict=True)
    assert tuple(term["name"] for term in terms) == names
    assert [term["err"] for term in terms] == pytest.approx(errs, rel=1e-7)
    assert [term["coefficient"] for term in terms] == pytest.approx(coefficients, rel=1e-5)


def test_metamss_beats_linear_arx_threefold_on_the_dc_motor(deployment, http, shared):
    folder = shared / "data/dc_motor"
    data = {
        "data": upload(http, folder / "train.csv"),
        "test_data": upload(http, folder / "test.csv"),
    }

    def free_run_error(algorithm, degree):
        job = data | {"algorithm": {"name": algorithm}, "candidates": {"degree": degree}, "seed": 0}
        return deployment.run(job)["equations"][0]["metrics"]["test"]["free_run"]["rmse"]

    assert 3 * free_run_error("metamss", 2) < free_run_error("frols", 1)


@pytest.mark.parametrize("job", [small_job(), search_job(5, runs=4)], ids=["one run", "four runs"])
def test_the_result_is_the_one_that_core_gives(deployment, job):
    expected = json.loads(support.in_core(job).model_dump_json())
    assert without_ids(deployment.run(job)) == without_ids(expected)


@pytest.mark.parametrize("algorithm", get_args(get_args(AnyAlgorithm)[0]))
def test_every_algorithms_options_survive_being_stored(algorithm):
    record = Record({name: np.array(values) for name, values in support.columns().items()})
    options = check(Problem(record, JobOptions(algorithm=algorithm()))).options
    stored = JobOptions.model_validate_json(options.model_dump_json())
    assert check(Problem(record, stored)).options.model_dump() == options.model_dump()


def test_a_job_is_accepted_listed_and_deleted_but_its_model_stays(http):
    reply = http.post("/v1/jobs", json=small_job(labels={"rig": "a:1"}), headers=WAIT)
    job = reply.json()
    assert (reply.status_code, reply.headers["location"]) == (202, f"/v1/jobs/{job['id']}")
    assert (job["status"], job["progress"]["fraction"]) == ("succeeded", 1)
    assert http.get("/v1/jobs", params={"label": "rig:a:1"}).json()["items"] == [job]
    assert http.delete(reply.headers["location"]).status_code == 204
    assert problem_of(http.get(reply.headers["location"])) == (404, "not-found")
    assert http.get(f"/v1/models/{job['model_id']}").json()["outputs"] == ["y"]


def test_a_header_that_is_a_list_may_come_in_several_lines(http):
    lines = [("Prefer", "respond-async"), ("Prefer", "wait=300")]
    job = http.post("/v1/jobs", json=endless_job(time_limit=0.2), headers=lines).json()
    assert job["status"] == "succeeded"
    lines = [("Accept", "application/xml"), ("Accept", "text/csv")]
    data = {"data": {"columns": support.columns()}}
    table = http.post(f"/v1/models/{job['model_id']}/predict", json=data, headers=lines)
    assert table.headers["content-type"].startswith("text/csv")


def test_a_seed_that_was_left_out_is_reported_and_repeats_the_result(deployment):
    first = deployment.run(search_job(3, seed=None))
    again = deployment.run(search_job(3, seed=first["options"]["seed"]))
    assert without_ids(first) == without_ids(again)


def test_an_idempotency_key_names_one_job_for_as_long_as_it_lasts(http):
    key = {"Idempotency-Key": "order-17"} | WAIT
    job = submit(http, small_job(), **key)
    laid_out = json.dumps(small_job(), indent=2, sort_keys=True)
    assert http.post("/v1/jobs", content=laid_out, headers=key).json() == job
    other = http.post("/v1/jobs", json=small_job(seed=2), headers=key)
    assert problem_of(other) == (422, "idempotency-mismatch")
    http.delete(f"/v1/jobs/{job['id']}")
    assert submit(http, small_job(seed=2), **key)["id"] != job["id"]


def test_a_short_job_passes_long_ones_and_a_canceled_search_keeps_its_best_model(http):
    busy, waiting = under_way(http, submit(http, endless_job())), submit(http, endless_job())
    assert submit(http, small_job(), **WAIT)["status"] == "succeeded"
    held = http.get(f"/v1/jobs/{waiting['id']}", headers={"Prefer": "wait=0.1"})
    assert held.json()["status"] == "queued"
    assert problem_of(http.get(f"/v1/jobs/{waiting['id']}/result")) == (409, "result-not-ready")
    assert canceled(http, waiting)["status"] == canceled(http, busy)["status"] == "canceled"
    assert problem_of(http.get(f"/v1/jobs/{waiting['id']}/result")) == (409, "no-result")
    result = result_of(http, busy)
    assert result["partial"] and result["equations"][0]["terms"]


def test_canceling_several_runs_merges_those_that_began(http):
    job = under_way(http, submit(http, endless_job(runs=3)))
    assert canceled(http, job)["status"] == "canceled"
    assert result_of(http, job)["equations"][0]["search"]["runs"]["counted"] == 1


def test_events_show_progress_and_end_with_done_at_the_time_limit(http):
    job = submit(http, endless_job(time_limit=1.2))
    blocks = http.get(f"/v1/jobs/{job['id']}/events").text.strip().split("\n\n")
    events = [block.split("\ndata: ") for block in blocks if not block.startswith(":")]
    assert [name for name, _ in events] == ["event: progress"] * (len(events) - 1) + ["event: done"]
    *_, last, done = (json.loads(data) for _, data in events)
    assert last["progress"]["iteration"] > 0 and last["progress"]["seconds_left"] is not None
    assert (done["status"], done["stop_reason"]) == ("succeeded", "time_limit")
    assert result_of(http, job)["partial"]


def test_a_model_predicts_exports_imports_and_refits_after_its_data_is_gone(deployment, http):
    text = "u,y\n" + "".join(f"{u},{y}\n" for u, y in zip(*support.columns().values(), strict=True))
    dataset = http.post("/v1/datasets", files={"file": ("rig.csv", text)}).json()
    assert (dataset["rows"], dataset["filename"]) == (200, "rig.csv")
    assert dataset in http.get("/v1/datasets").json()["items"]
    assert http.get(f"/v1/datasets/{dataset['id']}/check").status_code == 200
    model = f"/v1/models/{deployment.run(small_job(data={'dataset': dataset['id']}))['model_id']}"
    assert http.delete(f"/v1/datasets/{dataset['id']}").status_code == 204

    fresh = {"data": {"columns": support.columns(seed=5)}}
    predicted = http.post(f"{model}/predict", json=fresh).json()
    assert predicted["outputs"]["y"][:2] == [None, None] and predicted["metrics"]["y"]["rrse"] < 0.1
    table = http.post(f"{model}/predict", json=fresh, headers={"Accept": "text/csv"})
    assert len(table.text.splitlines()) == 201
    assert http.get(f"{model}/insight").json() == http.post(f"{model}/insight", json={}).json()

    copy = http.post("/v1/models", content=http.get(f"{model}/export?format=json").content)
    assert http.delete(model).status_code == 204
    assert http.post(f"{copy.headers['location']}/predict", json=fresh).json() == predicted
    refit = http.post(f"{copy.headers['location']}/refit", json=fresh).json()
    terms = result_of(http, refit)["equations"][0]["terms"]
    assert {term["name"] for term in terms} == support.TRUE_TERMS


def test_a_units_models_are_found_traced_moved_and_deleted(http):
    data = {"dataset": http.post("/v1/datasets", json={"columns": support.columns()}).json()["id"]}
    job = submit(http, small_job(data=data, labels={"unit": "7"}), **WAIT)
    model = f"/v1/models/{job['model_id']}"
    refit = http.post(f"{model}/refit", json={"data": small_job()["data"]}, headers=WAIT).json()

    def listed(**filters):
        return http.get("/v1/models", params=filters).json()["items"]

    [own] = listed(label="unit:7", verdict="good", runner_up=False)
    assert (own["id"], own["job_id"], own["labels"]) == (job["model_id"], job["id"], job["labels"])
    assert http.get(f"{model}/summary").json() == own
    assert [one["id"] for one in listed(parent_id=own["id"])] == [refit["model_id"]]
    copy = http.post("/v1/models?label=unit:7", content=http.get(model).content).json()

    assert http.delete(f"/v1/jobs/{job['id']}?cascade=true").status_code == 204
    assert [(one["id"], one["job_id"]) for one in listed(label="unit:7")] == [(copy["id"], None)]
    assert http.get(f"/v1/datasets/{data['dataset']}").status_code == 404
    assert listed(job_id=refit["id"])[0]["parent_id"] == own["id"]


def test_readiness_and_metrics_show_a_working_service(deployment, http):
    deployment.run(small_job())
    ready = {"status": "ready", "database": "ok", "broker": "ok", "workers": 1}
    assert http.get("/readyz").json() == ready | {"temporary_folder": "ok"}
    metrics = http.get("/metrics").text
    assert 'narxis_queue_depth{lane="long"} 0.0' in metrics
    assert 'narxis_job_duration_seconds_count{algorithm="frols",status="succeeded"}' in metrics
