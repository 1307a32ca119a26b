"""Which broker is called, and whether it is trusted."""

import pytest
from pydantic import ValidationError

from narxis.store.broker import Doorbell
from narxis.store.settings import Settings
from testbed.backends import Redis, self_signed
from tests.programs import require


def is_reached(url, **settings):
    return Doorbell(Settings(broker_url=url, **settings)).unanswered() is not None


@pytest.fixture
def certify(backends_installed, tmp_path):
    require("openssl")
    return lambda *name: self_signed(tmp_path, *name)


def test_a_broker_is_trusted_only_if_a_known_authority_vouches_for_it(certify):
    own = certify()
    with Redis(own) as broker:
        assert not is_reached(broker.url)
        assert not is_reached(broker.url, ca_file=certify().file)
        assert is_reached(broker.url, ca_file=own.file)
        assert is_reached(f"{broker.url}?ssl_ca_certs={own.file}")


def test_a_certificate_for_another_host_is_not_trusted(certify):
    other = certify("DNS:other.example")
    with Redis(other) as broker:
        assert not is_reached(broker.url, ca_file=other.file)
        assert not is_reached(f"{broker.url}?ssl_ca_certs={other.file}")


def test_a_client_certificate_in_the_url_does_not_turn_the_check_off(certify):
    own = certify()
    with Redis(own) as broker:
        url = f"{broker.url}?ssl_certfile={own.file}&ssl_keyfile={own.key}"
        assert not is_reached(url)
        assert is_reached(url, ca_file=own.file)


@pytest.mark.parametrize(
    "url",
    [
        "amqps://broker.example",
        "broker.example:6379",
        "rediss://a.example;rediss://b.example",
        "rediss://broker.example?ssl_cert_reqs=maybe",
    ],
)
def test_a_broker_url_that_would_not_be_followed_safely_is_refused(url):
    with pytest.raises(ValidationError, match="broker_url"):
        Settings(broker_url=url)


def test_an_authority_file_with_no_certificate_is_refused(tmp_path):
    (tmp_path / "ca.pem").write_text("nothing")
    with pytest.raises(ValidationError, match="PEM"):
        Settings(ca_file=tmp_path / "ca.pem")
