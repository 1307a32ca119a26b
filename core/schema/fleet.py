"""Stored models as the service lists them."""

from datetime import datetime

from narxis.core.schema.base import Report
from narxis.core.schema.validation import Verdict


class ModelSummary(Report):
    """Enough of a model to know it by, and where it came from."""

    id: str
    created_at: datetime
    equations: list[str]
    job_id: str | None = None
    """The job that made it, which may have been deleted since. Null for an imported model."""
    parent_id: str | None = None
    """The model that it is a refit of."""
    labels: dict[str, str] = {}
    """Those of its job, or those that it was imported with."""
    verdict: Verdict | None = None
    """The worst of its equations'. Null for an imported model."""
    runner_up: bool = False
    """True if its job considered it and chose another."""


class ModelPage(Report):
    """Models, newest first."""

    items: list[ModelSummary]
    next_cursor: str | None = None
