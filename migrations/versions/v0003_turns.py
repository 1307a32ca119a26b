"""Owners take turns by what they hold, so no job has a rank by its estimate."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    # Not as a batch: that would copy the table, and dropping the old one would cascade.
    op.drop_index("ix_jobs_waiting")
    op.drop_column("jobs", "rank")
    op.execute("ALTER TABLE owners RENAME COLUMN horizon TO served_at")
    op.execute("UPDATE owners SET served_at = 0")
    waiting = sa.text("waiting")
    op.create_index(
        "ix_jobs_waiting",
        "jobs",
        ["lane", "owner", "seq"],
        postgresql_where=waiting,
        sqlite_where=waiting,
    )
