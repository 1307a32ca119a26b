"""Bring signals that were logged at their own times to the same rows.

A row holds each signal's latest sample at or before its time, so no value comes from the future.
"""

from dataclasses import replace

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.data.clock import read_clock, typical_step
from narxis.core.errors import InvalidInput
from narxis.tables.columns.measured import Measured
from narxis.tables.columns.spelling import some
from narxis.tables.limits import require_size
from narxis.tables.options import NONE, ReadOptions

# In a signal's usual steps. Of the waits between random events, one in a thousand is longer.
_LONGEST_HOLD = 10
# In steps: stamps this close differ by rounding alone.
_SLACK = 1e-4
# A signal whose usual step is this many rows is slower than the rows, and is held.
_SLOWER = 1.5
_PHASES = 20
_RARE = 0.01


def on_one_grid(
    signals: list[Measured], seconds_per_unit: float, options: ReadOptions, notes: list[str]
) -> tuple[Floats, list[Measured]]:
    """The rows' times, and the signals at those times."""
    clocks = [signal.time for signal in signals if signal.time is not None]
    period = options.grid / seconds_per_unit if isinstance(options.grid, float) else None
    if not period and all(np.array_equal(clocks[0], time, equal_nan=True) for time in clocks[1:]):
        return clocks[0], [replace(signal, time=None) for signal in signals]
    logs = [_in_order(time, signal.values) for time, signal in zip(clocks, signals, strict=True)]
    repeats = sum(np.count_nonzero(~np.isnan(c)) for c in clocks) - sum(t.size for t, _ in logs)
    if repeats:
        notes.append(f"Where a signal's stamp repeats, its last sample counts: {repeats:,} times.")
    busiest = max((time for time, _ in logs), key=len)
    if not (step := typical_step(np.diff(busiest))):
        raise InvalidInput("No signal has samples at two different times.")
    moments = np.unique(np.concatenate([time for time, _ in logs]))
    moments = moments[np.diff(moments, prepend=-np.inf) > _SLACK * step]
    longest = options.max_hold and options.max_hold / seconds_per_unit
    shared = options.grid == NONE or (not period and _one_clock(moments, step))
    if shared:
        rows = moments
        require_size(rows.size, len(signals) + 1)
    else:
        period = period or _usual_period(busiest, step, seconds_per_unit)
        outage = longest or _LONGEST_HOLD * step
        rows = _even_rows(moments, busiest[0], period, outage, len(signals) + 1)
    aligned, held = [], []
    for signal, (time, values) in zip(signals, logs, strict=True):
        own = typical_step(np.diff(time)) or np.inf
        holds = options.grid != NONE and (not shared or own > _SLOWER * step or bool(longest))
        reach = _reach(time, moments[-1], own, longest) if holds else np.zeros(time.size)
        samples = _latest(rows, time, values, reach, _SLACK * min(step, period or step))
        aligned.append(replace(signal, values=samples, time=None))
        held += [signal.name] * holds
    if held:
        limit = f"{options.max_hold:g} s" if longest else f"{_LONGEST_HOLD} of its usual steps"
        notes.append(
            f"{some(held, 3)} came at their own times. Each row, every "
            f"{(period or step) * seconds_per_unit:.6g} s, holds a signal's latest sample, unless "
            f"it was silent for over {limit}. The options 'grid' and 'max_hold' change this."
        )
    return rows, aligned


def _in_order(time: Floats, values: Floats) -> tuple[Floats, Floats]:
    order = np.argsort(time, kind="stable")[: np.count_nonzero(~np.isnan(time))]
    order = order[np.diff(time[order], append=np.inf) > 0]
    return time[order], values[order]


def _one_clock(moments: Floats, step: float) -> bool:
    """Whether all the stamps together are an even clock, and the busiest signal keeps to it."""
    period = read_clock(moments, np.empty(0, np.int64)).period
    return period is not None and step < _SLOWER * period


def _usual_period(time: Floats, step: float, seconds_per_unit: float) -> float:
    """An exact step is kept, and one that jitters is rounded to two digits."""
    exact = np.mean(abs(np.diff(time) / step - 1) < _SLACK) > 0.5
    return float(f"{step * seconds_per_unit:.{7 if exact else 2}g}") / seconds_per_unit


def _even_rows(moments: Floats, anchor: float, period: float, outage: float, width: int) -> Floats:
    """Rows a period apart, but none where every signal is silent for longer than `outage`."""
    with np.errstate(all="ignore"):
        periods = (moments - anchor) / period
        phase = _quiet_phase(periods)
        gaps = np.flatnonzero(np.diff(moments) > outage)
        firsts, lasts = (
            np.ceil(periods[ends] - phase - _SLACK)
            for ends in (np.append(0, gaps + 1), np.append(gaps, -1))
        )
        counts = np.nan_to_num(lasts - firsts + 1, nan=np.inf)
    require_size(int(min(counts.sum(), 1e18)), width, "grid")
    lengths = counts.astype(np.int64)
    steps = np.arange(lengths.sum()) + np.repeat(firsts - np.cumsum(lengths) + lengths, lengths)
    rows: Floats = anchor + (np.unique(steps) + phase) * period
    return rows


def _quiet_phase(periods: Floats) -> float:
    """The earliest place in the period that few samples just miss.

    A row amid a signal's jitter would take now this sample and now the one before.
    """
    slots = np.nan_to_num((periods - _SLACK) % 1 * _PHASES).astype(np.int64) % _PHASES
    arrivals = np.bincount(slots, minlength=_PHASES)
    just_after = arrivals + np.roll(arrivals, -1)
    return int(np.argmax(just_after <= just_after.min() + _RARE * periods.size)) / _PHASES


def _reach(time: Floats, end: float, usual: float, longest: float | None) -> Floats:
    """How long each sample holds. Before a silence that is too long, one usual step."""
    waits = np.diff(time, append=end)
    longest = longest or _LONGEST_HOLD * usual
    return np.where(waits <= longest * (1 + _SLACK), np.inf, min(usual, longest) * (1 - 2 * _SLACK))


def _latest(rows: Floats, time: Floats, values: Floats, reach: Floats, slack: float) -> Floats:
    if not time.size:
        return np.full(rows.size, np.nan)
    before = np.searchsorted(time, rows + slack, "right") - 1
    current = (before >= 0) & (rows - time[before] <= reach[before] + slack)
    return np.where(current, values[before], np.nan)
