"""Choose among entrants by their held-out errors.

The lowest error wins, after a charge for each parameter. The exception is an entrant that other
evidence has established: it keeps its place unless that error is lower by three standard errors,
or by a fifth.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from narxis.core.arrays import Floats

Source = TypeVar("Source")

EXACT_ERROR = 1e-9
"""Smaller errors are rounding, and all count alike."""
COST_OF_A_POLE = 2.5
"""A pole at 1 bars every bend in the output's level. It is given up if it makes the held-out
error so many times larger, which the random walk of a true integrator seldom does."""
_STANDARD_ERRORS = 3.0
"""The lowest of some hundred errors is about this far below the truth by luck."""
_PLAIN_GAP = 0.2
"""Where the parts differ much, the standard error is too large to notice even this."""
_CHARGE, _CHARGED_ROWS = 0.005, 1_000
"""The share of the error that a parameter must earn. Like luck, it falls as 1/sqrt(rows)."""


def charge(rows: int, effort: float) -> float:
    """Higher effort accepts larger models."""
    return _CHARGE * math.sqrt(min(_CHARGED_ROWS / rows, 1) / max(effort, 1))


@dataclass(frozen=True, eq=False)
class Entry(Generic[Source]):
    source: Source
    errors: Floats
    """On each held-out part. The parts are the same for all entrants."""
    size: float
    charge: float
    established: bool = False

    @cached_property
    def error(self) -> float:
        return float(self.errors.mean())

    @cached_property
    def charged(self) -> Floats:
        return np.asarray(np.maximum(self.errors, EXACT_ERROR) * (1 + self.charge) ** self.size)

    @cached_property
    def merit(self) -> float:
        return float(self.charged.mean())


def is_clearly_better(entry: Entry[Source], other: Entry[Source]) -> bool:
    """The errors are paired, so a part that is hard for both does not hide a difference."""
    gaps = other.charged - entry.charged
    doubt = _STANDARD_ERRORS * gaps.std(ddof=1) / math.sqrt(gaps.size)
    return bool(gaps.mean() > min(doubt, _PLAIN_GAP * other.merit))


def chosen(
    entries: Sequence[Entry[Source]], passes: Callable[[Entry[Source]], bool] = bool
) -> Entry[Source]:
    """`passes` is a dear test, tried best first. An established entrant need not take it."""
    ranked = sorted(entries, key=lambda entry: entry.merit)
    holder = next((entry for entry in ranked if entry.established), None)
    for entry in ranked:
        if holder is not None and not is_clearly_better(entry, holder):
            return holder
        if passes(entry):
            return entry
    return ranked[0]
