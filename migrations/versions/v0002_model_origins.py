"""Each model says where it came from. Those whose job is still stored learn it from there."""

import json
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_BEST_FIRST = ["good", "fair", "poor"]
_RESULTS_AT_ONCE = 50
_NEXT_RESULTS = sa.text(
    "SELECT seq, id, labels, document FROM jobs JOIN results ON job = seq "
    "WHERE seq > :after AND model_id IS NOT NULL ORDER BY seq LIMIT :count"
)
_FILL_IN = sa.text(
    "UPDATE models SET job_id = :job, labels = :labels, verdict = :verdict, runner_up = :runner_up "
    "WHERE id = :model"
)
_COPY_LABELS = (
    "INSERT INTO model_labels (model, key, value, owner) "
    "SELECT models.seq, key, value, models.owner FROM models "
    "JOIN jobs ON jobs.id = job_id JOIN job_labels ON job = jobs.seq"
)


def upgrade() -> None:
    op.add_column("jobs", sa.Column("refit_of", sa.Text))
    for name in ("job_id", "parent_id", "verdict"):
        op.add_column("models", sa.Column(name, sa.Text))
    op.add_column("models", sa.Column("labels", sa.Text, nullable=False, server_default="{}"))
    op.add_column(
        "models", sa.Column("runner_up", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.create_table(
        "model_labels",
        sa.Column("model", _SERIAL, sa.ForeignKey("models.seq", ondelete="CASCADE")),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("key", "value", "owner")),
        sa.PrimaryKeyConstraint("model", "key"),
    )
    _fill_in(op.get_bind())
    op.execute(_COPY_LABELS)
    op.create_index("ix_model_labels_lookup", "model_labels", ["owner", "key", "value", "model"])
    for name in ("job_id", "parent_id", "verdict"):
        op.create_index(f"ix_models_{name}", "models", ["owner", name, "seq"])


def _fill_in(connection: sa.Connection) -> None:
    window = {"after": 0, "count": _RESULTS_AT_ONCE}
    while jobs := connection.execute(_NEXT_RESULTS, window).all():
        origins = [
            {"job": job.id, "labels": job.labels, **model}
            for job in jobs
            for model in _models_of(json.loads(job.document))
        ]
        connection.execute(_FILL_IN, origins)
        window["after"] = jobs[-1].seq


def _models_of(result: dict[str, Any]) -> Iterator[dict[str, Any]]:
    judged = [one["validation"] for one in result["equations"] if one.get("validation")]
    verdict = max((one["verdict"] for one in judged), key=_BEST_FIRST.index, default=None)
    yield {"model": result["model_id"], "verdict": verdict, "runner_up": False}
    for runner in (result.get("choice") or {}).get("runners_up", []):
        yield {"model": runner["model_id"], "verdict": None, "runner_up": True}
