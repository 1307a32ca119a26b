"""Read the sample period and the jumps in time from a record's stamps."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from narxis.core.arrays import Bools, Floats, Ints
from narxis.core.data.record import Record
from narxis.core.data.sampling import sampled_rows
from narxis.core.errors import InvalidInput

_JITTER = 0.05
_SHORTEST_GAP = 1.5
_COARSEST_ROUNDING = 0.34
_MOST_LONE_ROWS = 0.1
_LONGEST_STEP = 1e100
_SAME_PERIOD = 0.02
_STEPS_FOR_MEDIAN = 20_000


class Clock(NamedTuple):
    """`jumps` are the rows that do not follow on in time from the row before."""

    period: float | None
    jumps: Ints
    problem: str | None = None


def typical_step(steps: Floats) -> float | None:
    """The lower median of the forward steps."""
    forward = steps[(steps > 0) & (steps < _LONGEST_STEP)]
    if forward.size > _STEPS_FOR_MEDIAN:
        forward = forward[sampled_rows(forward.size, _STEPS_FOR_MEDIAN)]
    middle = (forward.size - 1) // 2
    return float(np.partition(forward, middle)[middle]) if forward.size else None


def same_period(first: float | None, second: float | None) -> bool:
    """True unless both are known and differ."""
    return first is None or second is None or math.isclose(first, second, rel_tol=_SAME_PERIOD)


def read_clock(time: Floats, breaks: Ints) -> Clock:
    """Steps across `breaks` or beside a missing stamp say nothing about the period."""
    steps = np.diff(time)
    steps[breaks - 1] = np.nan

    def faulty(step: int, fault: str) -> Clock:
        stamps = f"{time[step]:.15g} is followed by {time[step + 1]:.15g}"
        return Clock(None, breaks, f"Time {fault} at row {step + 1}: {stamps}.")

    if (stalled := steps <= 0).any():
        first = int(stalled.argmax())
        return faulty(first, "repeats" if steps[first] == 0 else "runs backward")
    if (typical := typical_step(steps)) is None:
        return Clock(None, np.arange(1, time.size))
    regular = steps < _SHORTEST_GAP * typical
    even = steps if regular.all() else steps[regular]
    spread = max(even.max() - typical, typical - even.min())
    if spread > _JITTER * typical and not _only_rounded(even):
        first = int((regular & (abs(steps - typical) > _JITTER * typical)).argmax())
        return faulty(first, f"is irregular, with a usual step of {typical:.6g},")
    if even.size < steps.size and (slow := _slower_part(steps, regular, breaks)) is not None:
        return faulty(slow, f"changes from its usual step of {typical:.6g}")
    return Clock(float(f"{even.mean():.9g}"), np.flatnonzero(~regular) + 1)


def _only_rounded(steps: Floats) -> bool:
    """Whether these are even steps written with few digits, like 30 Hz as 0.03, 0.07, 0.10."""
    low, high = steps.min(), steps.max()
    digit = high - low
    two_sizes = np.minimum(steps - low, high - steps).max() < 0.01 * digit
    decimal = abs(math.remainder(math.log10(digit), 1)) < 0.01
    drift = np.ptp(np.cumsum(steps - steps.mean()))
    return bool(two_sizes and decimal and digit <= _COARSEST_ROUNDING * low and drift < 3 * digit)


def _slower_part(steps: Floats, regular: Bools, breaks: Ints) -> int | None:
    """The first step of a part whose rows would all be lost if its steps counted as gaps."""
    long = ~regular & ~np.isnan(steps)
    lone = np.flatnonzero(long[:-1] & long[1:])
    if lone.size > max(2, _MOST_LONE_ROWS * steps.size):
        return int(lone[0])
    has_regular = np.zeros(breaks.size + 1, np.bool_)
    has_regular[np.searchsorted(breaks, np.flatnonzero(regular), "right")] = True
    lost = lone[~has_regular[np.searchsorted(breaks, lone, "right")]]
    return int(lost[0]) if lost.size else None


def on_the_clock(record: Record, field: str) -> Record:
    """The record with its jumps in time as breaks, and its stamps as a period."""
    if record.time is None:
        return record
    clock = read_clock(record.time, record.breaks)
    if clock.problem:
        raise InvalidInput(
            f"{clock.problem} Set preparation.resample to a period when training, send each run "
            'as an experiment of its own, or give the source "time": "none" to take its rows as '
            "evenly spaced.",
            field,
        )
    period = record.sample_period if record.counted else clock.period
    return replace(record, breaks=clock.jumps, sample_period=period, time=None, counted=False)
