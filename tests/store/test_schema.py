"""Migrations, old databases, backups and the indexes that keep queries flat."""

import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event, text

from narxis.core.model.predict import predict
from narxis.core.schema.prediction import PredictOptions
from narxis.core.schema.result import Result
from narxis.migrations.upgrade import NewerDatabase, upgrade
from narxis.store.admission import Idempotency
from narxis.store.endings import Ending
from narxis.store.jobs import JobFilter
from narxis.store.models import ModelFilter, NewModel
from narxis.store.paging import Window
from narxis.store.settings import Settings
from narxis.store.store import Store
from narxis.store.tables import SCHEMA_REVISION, metadata
from testbed.history import add_history
from tests.service_support import columns, small_result, submission, with_runners_up
from tests.store.write_database import FOLDER, ROWS, open_store

ALL = Window(100)


def test_the_migrations_give_the_declared_schema(store):
    assert store.database.revision() == SCHEMA_REVISION
    with store.database.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_later_releases_database_is_left_alone(store):
    store.database.rows(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(NewerDatabase):
        upgrade(store.database)


@pytest.mark.parametrize("dump", sorted(FOLDER.glob("*.sql")), ids=lambda path: path.stem)
def test_a_database_of_each_release_opens_whole(dump, tmp_path):
    with closing(sqlite3.connect(tmp_path / "narxis.db")) as database:
        database.executescript(dump.read_text())
    store, runner = open_store(tmp_path)
    [dataset] = store.datasets.page("ann", ALL).items
    np.testing.assert_equal(dict(store.datasets.load("ann", dataset.id).columns), columns(ROWS))
    assert [key.owner for key in store.keys.all()] == ["ann"]
    assert store.outbox.take().url == "https://hooks.example/"
    assert store.jobs.submitted_before("ann", Idempotency("first", "body")).status == "succeeded"

    while store.statistics.waiting("short", 1):
        runner.answer("short")
    jobs = store.jobs.page("ann", JobFilter(), ALL).items
    assert [job.status for job in jobs] == ["succeeded", "succeeded", "canceled", "succeeded"]
    assert jobs[-1].labels == {"rig": "a"}
    [model] = store.models.page("ann", ModelFilter(labels=(("rig", "a"),)), ALL).items
    assert (model.id, model.job_id, model.verdict) == (jobs[-1].model_id, jobs[-1].id, "good")
    old = Result.model_validate_json(store.jobs.result("ann", jobs[-1].id))
    data = store.jobs.problem("ann", jobs[-1].id).data
    again = predict(store.models.get("ann", old.model_id), data, PredictOptions())
    assert again.metrics["y"].rmse == pytest.approx(old.equations[0].metrics.training.free_run.rmse)


def test_models_of_the_first_schema_learn_their_origin_from_their_jobs(empty_database):
    store = Store(Settings(database_url=empty_database))
    upgrade(store.database, "0001")
    ending = Ending.of_job(with_runners_up(small_result()))
    owned = "(id, owner, size, created_at"
    for model in [*ending.models, NewModel("imported", ending.models[0].document)]:
        adding = f"INSERT INTO models {owned}, document) VALUES (:id, 'ann', 0, 0, :document)"
        store.database.rows(text(adding), id=model.id, document=model.document)
    for statement in (
        f"INSERT INTO jobs {owned}, status, algorithm, labels, runs, lane, rank, waiting, attempt, "
        "crashes, cancel_requested, fraction, model_id) VALUES ('old', 'ann', 0, 0, 'succeeded', "
        """'auto', '{"rig": "a"}', 1, 'long', 0, false, 1, 0, false, 1, :model)""",
        "INSERT INTO job_labels VALUES (1, 'rig', 'a', 'ann')",
        "INSERT INTO results VALUES (1, 1, :result)",
    ):
        store.database.rows(text(statement), model=ending.model_id, result=ending.result)

    upgrade(store.database)
    found = store.models.page("ann", ModelFilter(), ALL).items
    assert [(one.job_id, one.labels, one.verdict, one.runner_up) for one in found] == [
        (None, {}, None, False),
        ("old", {"rig": "a"}, "good", False),
        *[("old", {"rig": "a"}, None, True)] * 2,
    ]
    assert store.models.page("ann", ModelFilter(labels=(("rig", "a"),)), ALL).items == found[1:]
    store.database.engine.dispose()


def test_a_backup_taken_while_a_job_runs_restores_and_finishes_it(store, request, tmp_path):
    done, interrupted = (store.jobs.submit(submission()).id for _ in range(2))
    store.leases.finish(store.leases.claim("short"), Ending.of_job(small_result()))
    store.leases.claim("short")
    if store.database.is_sqlite:
        with closing(sqlite3.connect(store.database.engine.url.database)) as live:
            live.execute("VACUUM INTO ?", [str(tmp_path / "copy.db")])
        url = f"sqlite:///{tmp_path / 'copy.db'}"
    else:
        postgres = request.getfixturevalue("postgres")
        url = postgres.new_database()
        postgres.run("pg_dump", "--format=custom", "--file=narxis.dump", store.settings.database)
        postgres.run("pg_restore", "--no-owner", f"--dbname={url}", "narxis.dump")
    restored = Store(Settings(database_url=url))
    assert restored.jobs.result("ann", done) == store.jobs.result("ann", done)
    restored.database.rows(text("UPDATE jobs SET lease_until = lease_until - 60"))
    restored.leases.recover_expired()
    assert restored.leases.claim("short").id == interrupted
    assert restored.jobs.submit(submission()).seq == 3
    restored.database.engine.dispose()


def test_no_query_of_daily_work_reads_through_the_history(store):
    add_history(store, "ann", 20_000)
    statements = []

    @event.listens_for(store.database.engine, "before_cursor_execute")
    def note(connection, cursor, statement, parameters, context, many):
        if re.match(r"(SELECT|UPDATE|DELETE).*\bjobs\b", statement, re.DOTALL):
            statements.append((statement, parameters))

    job = store.jobs.submit(submission())
    store.statistics.queue(), store.statistics.waiting("short", 9), store.statistics.running()
    store.leases.recover_expired()
    store.leases.finish(store.leases.claim("short"), Ending.of_job(small_result()))
    labelled = JobFilter(labels=(("rig", "7"),))
    for wanted in (JobFilter(), JobFilter("failed"), JobFilter(algorithm="ga"), labelled):
        store.jobs.page("ann", wanted, Window(50, "10000"))
    store.jobs.delete("ann", job.id, cascade=True)

    explain = "EXPLAIN QUERY PLAN" if store.database.is_sqlite else "EXPLAIN"
    whole = r"SCAN (jobs|run|job_labels_1)\b(?! USING.*_(waiting|running|active))|Seq Scan on job"
    used = set()
    with store.database.connect() as connection:
        for statement, parameters in statements:
            plan = connection.exec_driver_sql(f"{explain} {statement}", parameters).all()
            assert not any(re.search(whole, step[-1]) for step in plan), (statement, plan)
            used.update(re.findall(r"ix_jobs?_(\w+)", str(plan)))
    assert used >= {"waiting", "running", "active", "status", "algorithm", "labels_lookup"}
