"""Fill a database with ended jobs, as years of use would."""

from sqlalchemy import text

from narxis.store.store import Store

_JOBS = text(
    "INSERT INTO jobs (id, owner, size, created_at, status, algorithm, labels, runs, lane, "
    "waiting, attempt, crashes, cancel_requested, fraction, started_at, finished_at) "
    "WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < :count) "
    "SELECT 'old-' || n, :owner, 0, n, 'succeeded', 'frols', '{}', 1, 'short', "
    "false, 1, 0, false, 1, n, n FROM counter"
)
_LABELS = text(
    "INSERT INTO job_labels (job, key, value, owner) "
    "SELECT seq, 'rig', CAST(seq % 100 AS TEXT), owner FROM jobs WHERE id LIKE 'old-%'"
)


def add_history(store: Store, owner: str, count: int) -> None:
    store.database.rows(_JOBS, owner=owner, count=count)
    store.database.rows(_LABELS)
    if not store.database.is_sqlite:
        # Autovacuum would have done this along the way.
        store.database.rows(text("VACUUM ANALYZE"))
