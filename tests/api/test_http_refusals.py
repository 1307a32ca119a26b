"""Bad requests get a problem document that names the cause, and the reference tells the truth."""

import json
import re
import socket

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from narxis.api.bodies import MAX_JSON_PARTS, MAX_JSON_VALUES
from tests.service_support import WAIT, columns, problem_of, small_job


def with_columns(**changed):
    return small_job(data={"columns": columns() | changed})


BAD_JOBS = {
    "text for a number": (with_columns(u=["a"] * 200), "data.columns.u.0"),
    "not a number": (with_columns(u=[float("nan")] * 200), "data.columns.u.0"),
    "infinity": (with_columns(u=[float("inf")] * 200), "data.columns.u.0"),
    "unequal lengths": (with_columns(u=[1.0]), "data.columns"),
    "constant output": (with_columns(y=[1.0] * 200), "outputs"),
    "too few rows": (small_job(data={"columns": columns(rows=4)}), "data"),
    "unknown column": (small_job(outputs=["z"]), "outputs"),
    "unknown dataset": (small_job(data={"dataset": "0" * 32}), "data"),
    "unknown field": (small_job(degre=2), "degre"),
    "unknown option": (small_job(algorithm={"name": "frols", "terms": 3}), "algorithm.terms"),
    "unknown algorithm": (small_job(algorithm={"name": "magic"}), "algorithm"),
    "negative lag": (small_job(candidates={"input_lags": -1}), "candidates.input_lags"),
    "NUL in a label": (small_job(labels={"rig": "\0"}), "labels.rig"),
    "unlisted webhook": (small_job(webhook="http://127.0.0.1:1/hook"), "webhook"),
    "no data": ({}, "data"),
}


@pytest.mark.parametrize(("job", "field"), BAD_JOBS.values(), ids=BAD_JOBS)
def test_a_bad_job_is_refused_with_its_field(server, job, field):
    reply = server.http.post("/v1/jobs", content=json.dumps(job))
    assert problem_of(reply) == (422, "invalid-input")
    assert reply.json()["field"] == field


def test_too_many_candidates_are_refused(server):
    job = small_job(candidates={"output_lags": 50, "input_lags": 50, "degree": 6})
    assert problem_of(server.http.post("/v1/jobs", json=job)) == (413, "too-large")


BAD_BODIES = {
    "empty": (b"", 422),
    "cut short": (b'{"data": ', 422),
    "not UTF-8": (b'{"labels": {"a": "\xff"}}', 422),
    "deep": (b'{"data": ' + b"[" * 100_000 + b"]" * 100_000 + b"}", 422),
    "many lists": (b'{"data": [' + b"[]," * MAX_JSON_PARTS + b"[]]}", 413),
    "many values": (b'{"data": [' + b"0," * (MAX_JSON_VALUES + 1) + b"0]}", 413),
}


@pytest.mark.parametrize("name", BAD_BODIES)
def test_a_bad_body_is_refused(server, name):
    body, status = BAD_BODIES[name]
    assert problem_of(server.http.post("/v1/jobs", content=body))[0] == status


@pytest.mark.parametrize("path", ["/v1/jobs", "/v1/datasets"])
def test_an_oversized_body_is_refused_before_it_is_sent(server, path):
    with socket.create_connection(("127.0.0.1", server.port)) as line:
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {10**11}\r\n\r\n"
        line.sendall(head.encode())
        assert line.recv(100).startswith(b"HTTP/1.1 413")


def test_a_job_saved_with_a_byte_order_mark_is_read(server):
    body = json.dumps(small_job()).encode("utf-8-sig")
    assert server.http.post("/v1/jobs", content=body, headers=WAIT).json()["status"] == "succeeded"


@pytest.mark.parametrize(
    ("method", "path", "expected"),
    [
        ("GET", "/v1/jobs/%00", (404, "not-found")),
        ("GET", "/nowhere", (404, "not-found")),
        ("PUT", "/v1/jobs", (405, "method-not-allowed")),
        ("GET", "/v1/jobs?cursor=abc", (422, "invalid-input")),
        ("GET", "/v1/jobs?state=queued", (422, "invalid-input")),
        ("GET", "/v1/jobs?status=queued&status=failed", (422, "invalid-input")),
        ("GET", "/v1/models?job_id=%00", (422, "invalid-input")),
        ("POST", "/v1/datasets?delimeter=tab", (422, "invalid-input")),
        ("POST", "/v1/datasets", (422, "invalid-input")),
    ],
)
def test_every_error_is_a_problem_document(server, method, path, expected):
    assert problem_of(server.http.request(method, path)) == expected


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
    ],
)
def test_on_loopback_only_its_own_pages_may_call(server, headers, status):
    assert server.http.get("/v1/jobs", headers=headers).status_code == status


def test_every_route_refuses_a_parameter_that_it_does_not_know(server):
    for path, methods in server.http.get("/openapi.json").json()["paths"].items():
        for method in methods if path.startswith("/v1/") else []:
            reply = server.http.request(method, path, params={"lable": "rig:a"})
            assert (reply.status_code, reply.json()["field"]) == (422, "lable"), path


def test_a_wrong_method_is_told_all_the_right_ones(server):
    assert server.http.put("/v1/jobs/any").headers["allow"] == "GET, DELETE"


def test_the_reference_needs_no_other_site(server):
    links = re.findall(r'(?:src|href)="([^"]+)"', server.http.get("/docs").text)
    assert links and all(link.startswith("/") for link in links)
    assert {server.http.get(link).status_code for link in links} == {200}


def test_every_example_in_the_reference_works(server):
    model_id, tried = server.run(small_job())["model_id"], 0
    for path, methods in server.http.get("/openapi.json").json()["paths"].items():
        body = methods.get("post", {}).get("requestBody", {}).get("content", {})
        for example in body.get("application/json", {}).get("examples", {}).values():
            url = path.format(model_id=model_id)
            reply = server.http.post(url, json=example["value"], headers=WAIT)
            assert reply.is_success and reply.json().get("error") is None, reply.text
            tried += 1
    assert tried >= 8


CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
]


def fuzz(operation, stored_ids):
    @given(operation.as_strategy())
    @settings(
        max_examples=10,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    def call(case):
        # Made-up ids would only ever reach the 404.
        if case.method.upper() != "DELETE" and case.path_parameters:
            case.path_parameters.update({name: stored_ids[name] for name in case.path_parameters})
        case.call_and_validate(checks=CHECKS, timeout=300)

    call()


def test_generated_requests_meet_no_fault_and_no_mismatch(server):
    job = server.http.post("/v1/jobs", json=small_job(), headers=WAIT).json()
    dataset = server.http.post("/v1/datasets", json={"columns": columns()}).json()
    stored_ids = {"job_id": job["id"], "model_id": job["model_id"], "dataset_id": dataset["id"]}
    reference = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
    operations = [found.ok() for found in reference.get_all_operations()]
    assert len(operations) > 20
    for operation in operations:
        fuzz(operation, stored_ids)
