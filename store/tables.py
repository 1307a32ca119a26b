"""The schema. Times are seconds since 1970 on the database's clock; documents are JSON text."""

import re
import secrets
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    text,
)

from narxis.store.errors import NotFound

SCHEMA_REVISION = "0003"
FORMAT_VERSION = 1
"""Stored beside every document and array, so that a later version knows how to read it."""

ID_PATTERN = "[0-9a-f]{32}"

metadata = MetaData()

# SQLite numbers rows by itself only in a column that is declared INTEGER.
_Serial = BigInteger().with_variant(Integer, "sqlite")


def new_id() -> str:
    return secrets.token_hex(16)


def require_id(candidate: str, kind: str) -> str:
    """Keeps text that the database would reject, such as a NUL, from reaching it."""
    if not re.fullmatch(ID_PATTERN, candidate):
        raise NotFound(kind)
    return candidate


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _owned(name: str, *columns: Column[Any]) -> Table:
    """Something a user stores. `seq` orders it and is never reused; `id` is what users see."""
    return Table(
        name,
        metadata,
        Column("seq", _Serial, primary_key=True),
        Column("id", Text, nullable=False, unique=True),
        _required("owner", Text),
        _required("size", BigInteger),
        _required("created_at", Double),
        *columns,
        sqlite_autoincrement=True,
    )


def _part_of(table: str) -> Column[int]:
    parent = ForeignKey(f"{table}s.seq", ondelete="CASCADE")
    return Column(table, _Serial, parent, primary_key=True, autoincrement=False)


def _labels_of(table: str) -> Table:
    return Table(
        f"{table}_labels",
        metadata,
        _part_of(table),
        Column("key", Text, primary_key=True),
        _required("value", Text),
        _required("owner", Text),
        Index(f"ix_{table}_labels_lookup", "owner", "key", "value", table),
    )


def _partial_index(name: str, *columns: Column[Any], where: str, unique: bool = False) -> None:
    Index(name, *columns, unique=unique, postgresql_where=text(where), sqlite_where=text(where))


owners = Table(
    "owners",
    metadata,
    Column("name", Text, primary_key=True),
    _required("stored_bytes", BigInteger),
    # When an attempt at one of the owner's jobs last ended. Owners take turns by it.
    _required("served_at", Double),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    _required("owner", Text),
    Column("digest", Text, nullable=False, unique=True),
    _required("created_at", Double),
    Column("revoked_at", Double),
)

datasets = _owned(
    "datasets",
    _required("format_version", Integer),
    _required("document", Text),
    # Set while the chunks are being written or removed, in many short transactions.
    Column("hidden_at", Double),
)
Index("ix_datasets_owner", datasets.c.owner, datasets.c.seq)
_partial_index("ix_datasets_hidden", datasets.c.hidden_at, where="hidden_at IS NOT NULL")

chunks = Table(
    "chunks",
    metadata,
    _part_of("dataset"),
    Column("position", Integer, primary_key=True),
    Column("first_row", BigInteger, primary_key=True),
    _required("samples", LargeBinary),
)

models = _owned(
    "models",
    _required("document", Text),
    # No foreign keys: a model outlives its job and its parent, and still names them.
    Column("job_id", Text),
    Column("parent_id", Text),
    Column("verdict", Text),
    Column("labels", Text, nullable=False, server_default="{}"),
    Column("runner_up", Boolean, nullable=False, server_default=false()),
)
Index("ix_models_owner", models.c.owner, models.c.seq)
for _name in ("job_id", "parent_id", "verdict"):
    Index(f"ix_models_{_name}", models.c.owner, models.c[_name], models.c.seq)

model_labels = _labels_of("model")

jobs = _owned(
    "jobs",
    _required("status", Text),
    _required("algorithm", Text),
    _required("labels", Text),
    _required("runs", Integer),
    Column("parent", _Serial, ForeignKey("jobs.seq", ondelete="CASCADE")),
    Column("run_index", Integer),
    _required("lane", Text),
    # Whether a worker may claim it. A parent waits only when its runs are ready to be merged.
    _required("waiting", Boolean),
    _required("attempt", Integer),
    _required("crashes", Integer),
    Column("lease_until", Double),
    _required("cancel_requested", Boolean),
    _required("fraction", Double),
    Column("progress", Text),
    Column("stop_reason", Text),
    Column("error", Text),
    Column("model_id", Text),
    Column("refit_of", Text),
    Column("idempotency_key", Text),
    Column("fingerprint", Text),
    Column("webhook", Text),
    Column("started_at", Double),
    Column("finished_at", Double),
)

# Queries repeat these word for word, or the planners would not see that an index applies.
IS_TOP_LEVEL = "parent IS NULL"
IS_ACTIVE = "finished_at IS NULL"
IS_WAITING = "waiting"
IS_RUNNING = "status = 'running'"

_job = jobs.c
_partial_index("ix_jobs_waiting", _job.lane, _job.owner, _job.seq, where=IS_WAITING)
_partial_index("ix_jobs_running", _job.seq, where=IS_RUNNING)
# Without the column that is always null here, SQLite would scan the whole of ix_jobs_owner.
_partial_index(
    "ix_jobs_active", _job.finished_at, _job.owner, where=f"{IS_ACTIVE} AND {IS_TOP_LEVEL}"
)
_partial_index("ix_jobs_ended", _job.finished_at, where="finished_at IS NOT NULL")
_partial_index("ix_jobs_runs", _job.parent, where="parent IS NOT NULL")
_partial_index("ix_jobs_owner", _job.owner, _job.seq, where=IS_TOP_LEVEL)
_partial_index("ix_jobs_status", _job.owner, _job.status, _job.seq, where=IS_TOP_LEVEL)
_partial_index("ix_jobs_algorithm", _job.owner, _job.algorithm, _job.seq, where=IS_TOP_LEVEL)
_partial_index(
    "ix_jobs_idempotency",
    _job.owner,
    _job.idempotency_key,
    where="idempotency_key IS NOT NULL",
    unique=True,
)

job_inputs = Table(
    "job_inputs",
    metadata,
    _part_of("job"),
    _required("format_version", Integer),
    _required("options", Text),
    _required("request", Text),
)

job_labels = _labels_of("job")

job_datasets = Table(
    "job_datasets",
    metadata,
    _part_of("job"),
    Column("dataset_id", Text, primary_key=True, index=True),
)

results = Table(
    "results",
    metadata,
    _part_of("job"),
    _required("format_version", Integer),
    _required("document", Text),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    _part_of("job"),
    # A search's state means nothing to another release, which starts the job afresh.
    _required("release", Text),
    _required("state", LargeBinary),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("id", Text, primary_key=True),
    _required("owner", Text),
    _required("url", Text),
    _required("body", Text),
    _required("attempts", Integer),
    Column("due_at", Double, nullable=False, index=True),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    _required("seen_at", Double),
)

# Counters for the metrics. Keyed by owner, so that they add no lock to the owner's own.
tallies = Table(
    "tallies",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("algorithm", Text, primary_key=True),
    Column("event", Text, primary_key=True),
    Column("bucket", Integer, primary_key=True),
    _required("count", BigInteger),
    _required("seconds", Double),
)
