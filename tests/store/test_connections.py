"""Where the database lies, how it is spoken to, and which ones will not do."""

import sqlite3
import stat

import pytest
from sqlalchemy import text

from narxis.cli.service.setup import migrate
from narxis.migrations.upgrade import upgrade
from narxis.store.database import Database
from narxis.store.endings import Ending
from narxis.store.errors import Refusal
from narxis.store.settings import Settings
from narxis.store.store import Store
from testbed.backends import behind_pgbouncer
from tests.service_support import small_result, submission

IN_ENCODING = "ENCODING '{}' LOCALE 'C' TEMPLATE template0"


@pytest.mark.parametrize("name", ["what?mode=ro", "100%41", "a#b", "a b@c:d", "données"])
def test_the_database_is_in_the_data_folder_whatever_its_name(tmp_path, name):
    migrate(Settings(database_url=None, data_dir=tmp_path / name))
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [
        tmp_path / name / "narxis.db"
    ]


def test_only_its_user_can_read_a_new_database_in_a_folder_that_all_can_read(tmp_path):
    tmp_path.chmod(0o755)
    settings = Settings(database_url=None, data_dir=tmp_path)
    migrate(settings)
    store = Store(settings)
    store.jobs.submit(submission())
    assert [stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()] == [0o600] * 3


def test_an_sqlite_that_is_too_old_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(Refusal, match=r"SQLite 3\.35"):
        Database(f"sqlite:///{tmp_path / 'narxis.db'}")


@pytest.mark.parametrize(("server", "client"), [("UTF8", "LATIN1"), ("SQL_ASCII", "SQL_ASCII")])
def test_any_text_is_stored_whatever_encoding_the_environment_names(
    postgres, monkeypatch, server, client
):
    url = postgres.new_database(IN_ENCODING.format(server))
    monkeypatch.setenv("PGCLIENTENCODING", client)
    store = Store(Settings(database_url=url))
    upgrade(store.database)
    job = store.jobs.submit(submission(owner="Ω", labels={"θ": "温度"}))
    assert store.jobs.get("Ω", job.id).labels == {"θ": "温度"}
    store.database.engine.dispose()


def test_a_database_that_cannot_hold_all_text_is_refused(postgres):
    database = Database(postgres.new_database(IN_ENCODING.format("LATIN1")))
    with pytest.raises(Refusal, match="UTF8"):
        upgrade(database)
    database.engine.dispose()


@pytest.fixture
def pooled(postgres, pgbouncer_installed):
    """Two stores that take turns on one connection to the server."""
    with behind_pgbouncer(postgres, connections=1) as url:
        stores = [Store(Settings(database_url=url)) for _ in range(2)]
        upgrade(stores[0].database)
        yield stores


def test_statements_that_are_repeated_work_behind_a_pooler(pooled):
    for store in pooled * 8:
        store.jobs.submit(submission())
        lease = store.leases.claim("short")
        assert store.leases.finish(lease, Ending.of_job(small_result())) == "succeeded"


def test_behind_a_pooler_each_transaction_has_its_timeouts_and_leaves_none_behind(pooled):
    database, setting = pooled[0].database, text("SHOW idle_in_transaction_session_timeout")
    assert database.row(setting)[0] == "0"
    with database.transaction() as connection:
        assert connection.scalar(setting) == "10s"
    assert database.row(setting)[0] == "0"


def test_with_no_pooler_statements_that_are_repeated_are_prepared(postgres_url):
    database = Database(postgres_url)
    counts = [database.row(text("SELECT count(*) FROM pg_prepared_statements")) for _ in range(8)]
    assert counts[-1][0] > 0
    database.engine.dispose()
