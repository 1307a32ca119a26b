import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from narxis.migrations.upgrade import upgrade
from narxis.store.settings import Settings
from narxis.store.store import Store
from testbed.backends import Postgres, Redis, pgbouncer_program, postgres_programs
from testbed.server import embedded, production

SHARED = Path(__file__).resolve().parents[2] / "shared"
# Kernels are compiled when a test first needs them, not all at once by every server.
SMALL = {"NARXIS_WORKERS": 1, "NARXIS_WARM_UP": False}


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("the benchmark records in ../shared are absent")
    return SHARED


@pytest.fixture(scope="session")
def server():
    """A live `narxis serve` with no key: `.url`, `.http` (an httpx client) and `.run(job)`."""
    with embedded(**SMALL) as service:
        yield service


@pytest.fixture
def start_server():
    """Starts a `narxis serve` with these environment variables, for this test alone."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(embedded(**SMALL | settings))


@pytest.fixture(scope="session")
def backends_installed():
    if postgres_programs() is None or shutil.which("redis-server") is None:
        pytest.skip("PostgreSQL or Redis is not installed")


@pytest.fixture(scope="session")
def postgres(backends_installed):
    with Postgres(fsync="off") as running:
        yield running


@pytest.fixture(scope="session")
def pgbouncer_installed():
    if pgbouncer_program() is None:
        pytest.skip("PgBouncer is not installed")


@pytest.fixture
def postgres_url(postgres):
    """An empty database. Its files are far quicker to delete before they have reached the disk."""
    url = postgres.new_database()
    yield url
    postgres.drop_database(url)


@pytest.fixture
def redis_url(backends_installed):
    with Redis() as running:
        yield running.url


@pytest.fixture(params=["sqlite", "postgresql"])
def empty_database(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'narxis.db'}"
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def make_store(empty_database):
    """Stores with different settings on one migrated database."""
    stores = []

    def make(**settings):
        stores.append(Store(Settings(database_url=empty_database, **settings)))
        upgrade(stores[-1].database)
        return stores[-1]

    yield make
    for store in stores:
        store.database.engine.dispose()


@pytest.fixture
def store(make_store):
    return make_store()


@pytest.fixture(scope="module", params=["embedded", "production"])
def deployment(request):
    if request.param == "embedded":
        yield request.getfixturevalue("server")
        return
    database = request.getfixturevalue("postgres").new_database()
    with production(NARXIS_DATABASE_URL=database, **SMALL) as service:
        yield service
