"""Webhooks to a receiver with a certificate of its own."""

import base64
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import version

import pytest

from narxis.migrations.upgrade import upgrade
from narxis.store.settings import Settings
from narxis.store.store import Store
from narxis.worker.courier import Courier
from testbed.backends import self_signed
from tests.programs import require
from tests.service_support import submission


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.server.calls.append(self.headers)
        self.send_response(204)
        self.send_header("Set-Cookie", "session=1")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def certificate(tmp_path):
    require("openssl")
    return self_signed(tmp_path)


@pytest.fixture
def received(certificate, tmp_path):
    """The headers that arrive when two jobs end on a service with these settings."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate)

    def deliver(**more):
        host, secret = f"127.0.0.1:{server.server_port}", base64.b64encode(bytes(32)).decode()
        hooks = {"webhook_hosts": [host], "webhook_secret": secret}
        store = Store(Settings(database_url=None, data_dir=tmp_path, **hooks, **more))
        upgrade(store.database)
        courier = Courier(store)
        for _ in range(2):
            store.jobs.cancel("ann", store.jobs.submit(submission(webhook=f"https://{host}/")).id)
            courier.deliver_next()
        return server.calls

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.socket, server.calls = context.wrap_socket(server.socket, server_side=True), []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield deliver
        server.shutdown()


def test_a_receiver_that_no_known_authority_vouches_for_gets_nothing(received):
    assert received() == []


def test_a_message_names_its_sender_and_carries_no_cookie(received, certificate):
    sent = [(one["user-agent"], one["cookie"]) for one in received(ca_file=certificate.file)]
    assert sent == [(f"narxis/{version('narxis')}", None)] * 2


def test_the_systems_own_authorities_are_trusted(received, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate.file))
    assert len(received()) == 2
