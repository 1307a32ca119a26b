"""Put signals from separate files side by side."""

from dataclasses import replace

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.data.clock import same_period, typical_step
from narxis.core.data.record import Record
from narxis.core.errors import InvalidInput
from narxis.tables.limits import require_size

# In steps: stamps of two files that are this close are the same moment.
_SAME_MOMENT = 0.05


def side_by_side(parts: list[Record], one_clock: bool, field: str) -> Record:
    """Joined by their stamps where these differ, else by their rows.

    `one_clock` says that the stamps of all parts count from the same moment.
    """
    columns = {name: values for part in parts for name, values in part.columns.items()}
    timed = sorted((part for part in parts if part.time is not None), key=lambda p: p.counted)
    clocks = [p.time for p in timed if p.time is not None and p.counted == timed[0].counted]
    if len(clocks) > 1:
        near = _SAME_MOMENT * min(typical_step(np.diff(time)) or 0 for time in clocks)
        if not all(_same_stamps(clocks[0], time, near) for time in clocks[1:]):
            if len(clocks) < len(parts) or not one_clock:
                raise _unjoinable("their stamps differ, and they are not on one clock", field)
            return replace(_merged(parts, clocks, near, field), counted=timed[0].counted)
    if len({part.rows for part in parts}) > 1:
        sizes = ", ".join(f"{name!r} has {values.size}" for name, values in columns.items())
        raise InvalidInput(
            f"Signals must have the same number of rows, but {sizes}.", f"{field}.signals"
        )
    periods = [part.sample_period for part in parts if part.sample_period]
    if not all(same_period(periods[0], period) for period in periods):
        raise _unjoinable(f"their sample periods are {sorted(set(periods))} s", field)
    period = periods[0] if periods else None
    return replace((timed or parts)[0], columns=columns, sample_period=period)


def _same_stamps(first: Floats, second: Floats, near: float) -> bool:
    return first is second or (first.size == second.size and not (abs(first - second) > near).any())


def _unjoinable(cause: str, field: str) -> InvalidInput:
    return InvalidInput(
        f'The signals cannot be joined by time: {cause}. Give the source "time": "none" to join '
        "them row by row.",
        f"{field}.signals",
    )


def _merged(parts: list[Record], clocks: list[Floats], near: float, field: str) -> Record:
    """One row for each moment in any file. A signal is missing where it has no sample."""
    if not all((np.diff(time) > near).all() and not np.isnan(time[0]) for time in clocks):
        raise _unjoinable(
            "their stamps differ, and some repeat, run backward or are missing", field
        )
    distinct = {id(time): time for time in clocks}.values()
    require_size(sum(time.size for time in distinct), len(parts), field)
    stamps = np.sort(np.concatenate(list(distinct)), kind="stable")
    stamps = stamps[np.diff(stamps, prepend=-np.inf) > near]
    columns = {}
    for part, time in zip(parts, clocks, strict=True):
        for name, values in part.columns.items():
            columns[name] = np.full(stamps.size, np.nan)
            columns[name][np.searchsorted(stamps, time, "right") - 1] = values
    return Record(columns, time=stamps)
