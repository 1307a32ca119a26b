"""Keys, owners, limits, webhooks and logs, on one locked-down server."""

import base64
import json
import socket
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import psutil
import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from narxis.store.database import Database
from narxis.store.keys import Keys
from narxis.store.webhooks import is_allowed
from testbed.backends import wait_until
from testbed.server import NARXIS, embedded, environment
from tests.conftest import SMALL
from tests.service_support import (
    WAIT,
    canceled,
    columns,
    endless_job,
    problem_of,
    small_job,
    submit,
)

FIRST_KEY = "the-first-key"
SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


class Receiver(BaseHTTPRequestHandler):
    """Redirects each message's first delivery, and takes the second."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        seen = any(
            headers["webhook-id"] == self.headers["webhook-id"] for _, headers, _ in self.calls
        )
        self.calls.append((self.path, dict(self.headers), body))
        self.send_response(204 if seen else 307)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    @property
    def calls(self):
        return self.server.calls

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as listening:
        listening.calls = []
        threading.Thread(target=listening.serve_forever).start()
        yield listening
        listening.shutdown()


@pytest.fixture(scope="module")
def locked(receiver):
    settings = {
        "NARXIS_API_KEY": FIRST_KEY,
        "NARXIS_MAX_ACTIVE_JOBS": 2,
        "NARXIS_MAX_JSON_BYTES": "1MB",
        "NARXIS_BODY_TIMEOUT": 2,
        "NARXIS_WEBHOOK_HOSTS": f"127.0.0.1:{receiver.server_port}",
        "NARXIS_WEBHOOK_SECRET": SECRET,
    }
    with embedded(**SMALL, **settings) as service:
        yield service


@contextmanager
def client(service, key):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    with httpx.Client(base_url=service.url, headers=headers, timeout=300) as http:
        yield http


@pytest.fixture(scope="module")
def bob(locked):
    with client(locked, locked.command("keys", "create", "bob")) as http:
        yield http


@pytest.mark.parametrize("key", [None, "wrong"])
def test_every_route_that_holds_data_needs_a_key(locked, key):
    paths = locked.http.get("/openapi.json").json()["paths"]
    with client(locked, key) as stranger:
        for path, methods in paths.items():
            for method in methods:
                status = stranger.request(method, path).status_code
                assert status == (200 if path in ("/healthz", "/readyz") else 401), path


def test_what_one_owner_stores_does_not_exist_for_another(locked, bob):
    dataset = locked.http.post("/v1/datasets", json={"columns": columns()}).json()
    order, key = small_job(data={"dataset": dataset["id"]}), {"Idempotency-Key": "same"}
    job = submit(locked.http, order, **WAIT, **key)
    ids = {"job_id": job["id"], "model_id": job["model_id"], "dataset_id": dataset["id"]}
    for path, methods in locked.http.get("/openapi.json").json()["paths"].items():
        for method in methods if "{" in path else []:
            reply = bob.request(method, path.format(**ids), json={"data": {"columns": columns()}})
            assert problem_of(reply) == (404, "not-found"), path
    for kind, own in (("jobs", "job_id"), ("models", "model_id"), ("datasets", "dataset_id")):
        assert ids[own] in locked.http.get(f"/v1/{kind}").text
        assert ids[own] not in bob.get(f"/v1/{kind}").text
    assert "no dataset" in bob.post("/v1/jobs", json=order).json()["detail"]
    assert submit(bob, small_job(), **WAIT, **key)["id"] != job["id"]


def test_a_key_is_stored_hashed_and_stops_working_when_revoked(locked):
    key = locked.command("keys", "create", "cat")
    stored = b"".join(path.read_bytes() for path in (locked.folder / "data").iterdir())
    assert key.encode() not in stored
    with client(locked, key) as cat:
        assert cat.get("/v1/jobs").status_code == 200
        [line] = [line for line in locked.command("keys", "list").splitlines() if "\tcat" in line]
        locked.command("keys", "revoke", line.split()[0])
        wait_until(lambda: cat.get("/v1/jobs").status_code == 401)


def test_a_new_install_says_it_is_compiling_and_is_open_until_its_first_key(start_server, tmp_path):
    service = start_server(NARXIS_WARM_UP=True, NUMBA_CACHE_DIR=tmp_path)
    assert "compiling" in service.logs()
    assert service.http.get("/v1/jobs").status_code == 200
    keys = Keys(Database(f"sqlite:///{service.folder / 'data/narxis.db'}"))
    keys.revoke(keys.create("ann")[0])
    wait_until(lambda: service.http.get("/v1/jobs").status_code == 401)


def test_an_owner_at_the_limit_is_told_to_retry_and_others_are_not(locked, bob):
    active = [submit(bob, endless_job()) for _ in range(2)]
    refused = bob.post("/v1/jobs", json=small_job())
    assert problem_of(refused) == (429, "queue-full") and int(refused.headers["retry-after"]) > 0
    assert submit(locked.http, small_job(), **WAIT)["status"] == "succeeded"
    for job in reversed(active):
        canceled(bob, job)


def test_a_body_of_unstated_length_is_cut_off_without_being_kept(locked):
    process = psutil.Process(locked.api.popen.pid)
    before = process.memory_info().rss
    reply = locked.http.post("/v1/jobs", content=(b" " * 2**20 for _ in range(200)))
    assert problem_of(reply) == (413, "too-large")
    assert process.memory_info().rss - before < 50 * 2**20


def test_a_body_that_stops_coming_is_given_up(locked):
    head = f"Host: localhost\r\nAuthorization: Bearer {FIRST_KEY}\r\nContent-Length: 99"
    with socket.create_connection(("127.0.0.1", locked.port), timeout=60) as line:
        line.sendall(f"POST /v1/jobs HTTP/1.1\r\n{head}\r\n\r\n{{".encode())
        assert line.recv(100).startswith(b"HTTP/1.1 408")


def test_a_webhook_is_signed_for_its_owner_and_retried_but_not_redirected(locked, bob, receiver):
    job = submit(bob, small_job(webhook=f"http://127.0.0.1:{receiver.server_port}/hook"), **WAIT)
    wait_until(lambda: "narxis_webhooks_pending 0.0" in locked.http.get("/metrics").text)
    assert [path for path, _, _ in receiver.calls] == ["/hook", "/hook"]
    _, headers, body = receiver.calls[-1]
    message = Webhook(locked.command("keys", "webhook-secret", "bob")).verify(body, headers)
    assert (message["type"], message["data"]) == ("job.succeeded", job)
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(body, headers)


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://hooks.example/a?b=c", True),
        ("http://HOOKS.example:80/", True),
        ("http://rig.example:8080/", True),
        ("http://[2001:db8::1]:8080/", True),
        ("https://hooks.example:6379/", False),
        ("http://rig.example/", False),
        ("https://hooks.example.other.example/", False),
        ("https://hooks.example@other.example/", False),
        ("https://user:word@hooks.example/", False),
        ("https://other.example#@hooks.example/", False),
        ("ftp://hooks.example/", False),
        ("https://hooks.example/\r\nHost: x", False),
        ("hooks.example", False),
        ("", False),
    ],
)
def test_webhooks_go_only_to_listed_hosts(url, allowed):
    assert is_allowed(url, ["hooks.example", "rig.example:8080", "[2001:db8::1]:8080"]) == allowed


def test_logs_are_json_with_ids_and_hold_no_data_or_secret(locked):
    order = small_job(labels={"site": "private-label"})
    job = submit(locked.http, order, **WAIT, **{"X-Request-Id": "trace-1"})
    wait_until(lambda: locked.logs().count(job["id"]) == 2)
    lines = [json.loads(line) for line in locked.logs().splitlines()[1:]]
    own = [line for line in lines if line.get("job_id") == job["id"]]
    assert {line.get("request_id") for line in own} == {"trace-1", None}
    for private in (FIRST_KEY, SECRET, "private-label", str(order["data"]["columns"]["u"][0])):
        assert private not in locked.logs()


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (["serve", "--host", "0.0.0.0"], {}, "Set NARXIS_API_KEY"),
        (["serve"], {"NARXIS_WEBHOOK_HOSTS": "hooks.example"}, "NARXIS_WEBHOOK_SECRET"),
        (["api"], {}, "Set NARXIS_DATABASE_URL"),
        (
            ["worker"],
            {"NARXIS_DATABASE_URL": "sqlite:///new.db", "NARXIS_BROKER_URL": "memory://"},
            "Run `narxis migrate`",
        ),
    ],
)
def test_an_unsafe_or_incomplete_start_is_refused(tmp_path, arguments, settings, message):
    command, env = [*NARXIS, *arguments], environment(settings)
    done = subprocess.run(
        command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1 and message in done.stderr
