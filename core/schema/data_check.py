"""What is worth knowing about the data before trusting a model of it."""

from typing import Literal

from narxis.core.schema.base import Report
from narxis.core.schema.validation import Verdict

Kind = Literal[
    "oversampling",
    "dead_time",
    "few_levels",
    "constant",
    "duplicate",
    "saturation",
    "outliers",
    "irregular_time",
    "feedback",
    "drift",
    "integrator",
    "weak_excitation",
    "season",
    "dead_band",
    "unused_input",
    "short_horizon",
    "failed_probe",
]


class Finding(Report):
    """One thing that may spoil an identification."""

    kind: Kind
    signals: list[str]
    message: str
    """What was seen, and what to do about it."""
    action: str | None = None
    """What the job did about it. Null in the check of a dataset alone."""
    best_verdict: Verdict = "good"
    """No model of this data is rated higher."""
    suggested_step: int | None = None
    """For `oversampling`: keep every n-th row."""
    delay: int | None = None
    """For `dead_time`: the first lag at which the input acts."""
    rows: list[int] = []
    """For `outliers`: the first 1,000, counted from 0 in the data that was checked."""
    periods: list[int] = []
    """For `season`: in rows."""


class DataCheck(Report):
    """Findings about a record. A long record is judged from a part of its rows."""

    findings: list[Finding] = []
