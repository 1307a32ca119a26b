"""Write the database that later releases must open: `python -m tests.store.write_database`.

Run it once for each release that changes anything stored, and keep the earlier files.
"""

import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from narxis.core.job.problem import check
from narxis.migrations.upgrade import upgrade
from narxis.store.admission import Idempotency
from narxis.store.settings import Settings
from narxis.store.store import Store
from narxis.tables.read import read_table
from narxis.tables.sources.source import Source
from narxis.worker.runner import Runner
from narxis.worker.seats import Seats
from tests.service_support import columns, options_of, search_job, small_job, submission

FOLDER = Path(__file__).parent / "databases"
ROWS = 60


def open_store(folder):
    """A migrated store in `folder`, and a runner that works on it in this process."""
    store, seats = Store(Settings(database_url=None, data_dir=folder)), Seats(folder, 1)
    upgrade(store.database)
    return store, Runner(store, seats)


def fill(folder):
    store, runner = open_store(folder)
    rows = zip(*columns(ROWS).values(), strict=True)
    (folder / "rig.csv").write_text("u,y\n" + "".join(f"{u},{y}\n" for u, y in rows))
    dataset = store.datasets.add("ann", read_table(folder / "rig.csv"), "rig.csv")
    store.keys.create("ann")

    def submit(job, **more):
        job |= {"data": {"dataset": dataset.id}}
        source = Source(dataset=dataset.id)
        checked = check(store.jobs.problem_of("ann", source, None, options_of(job)))
        waiting = submission(job, dataset_ids=[dataset.id], **more)
        return store.jobs.submit(replace(waiting, options=checked.options))

    submit(small_job(), labels={"rig": "a"}, idempotency=Idempotency("first", "body"))
    runner.answer("short")
    store.jobs.cancel("ann", submit(small_job(), webhook="https://hooks.example/").id)
    submit(small_job())
    submit(search_job(3, runs=2))
    store.database.engine.dispose()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        fill(Path(name))
        with closing(sqlite3.connect(Path(name) / "narxis.db")) as database:
            dump = "\n".join(database.iterdump())
    (FOLDER / f"{version('narxis')}.sql").write_text(dump + "\n")
