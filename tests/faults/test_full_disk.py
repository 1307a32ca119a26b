"""A disk with no room, on which files can still be overwritten."""

import asyncio
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from narxis.api.app import create_app
from narxis.api.services import ServiceSet
from narxis.migrations.upgrade import upgrade
from narxis.store.broker import Doorbell
from narxis.store.settings import Settings
from narxis.store.store import Store
from testbed.backends import Postgres
from tests.service_support import submission

READY = (200, "ready", "ok", "ok")


@pytest.fixture
def disk():
    with tempfile.TemporaryDirectory(prefix="narxis-disk-") as name:
        mounting = ["mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", name]
        if subprocess.run(mounting, capture_output=True).returncode:
            pytest.skip("this user may not mount a small disk")
        yield Path(name)
        subprocess.run(["umount", "--lazy", name], check=True)


@contextmanager
def filled(disk):
    with suppress(OSError):
        (disk / "ballast").write_bytes(bytes(128 * 2**20))
    yield
    (disk / "ballast").unlink()


@contextmanager
def api_on(**settings):
    store = Store(Settings(**settings))
    upgrade(store.database)
    store.statistics.worker_seen("the only one")
    store.jobs.submit(submission())
    doorbell = Doorbell(Settings(broker_url="memory://"))
    yield create_app(ServiceSet(store, doorbell, loopback=False))
    store.database.engine.dispose()


async def ask(app, path):
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
        return await http.get(f"http://localhost{path}")


def readiness(app):
    reply = asyncio.run(ask(app, "/readyz"))
    states = ("status", "database", "temporary_folder")
    return reply.status_code, *(reply.json()[name] for name in states)


def require_while_full(app, disk, expected):
    assert readiness(app) == READY
    with filled(disk):
        assert readiness(app) == expected
    assert readiness(app) == READY


def test_a_service_on_sqlite_is_not_ready_until_there_is_room(disk):
    with api_on(database_url=None, data_dir=disk) as app:
        require_while_full(app, disk, (503, "unavailable", "full", "ok"))


def test_a_service_on_postgresql_is_not_ready_until_there_is_room(disk, backends_installed):
    with Postgres(disk) as postgres, api_on(database_url=postgres.new_database()) as app:
        require_while_full(app, disk, (503, "unavailable", "full", "ok"))


def test_a_service_with_no_room_for_uploads_is_degraded(disk, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(disk))
    with api_on(database_url=None, data_dir=tmp_path) as app:
        require_while_full(app, disk, (200, "degraded", "ok", "full"))
