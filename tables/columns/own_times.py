"""Find the signals that have stamps of their own, however the file lays them out."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from narxis.core.errors import InvalidInput
from narxis.tables.columns.cells import Cells, Column
from narxis.tables.columns.grid import on_one_grid
from narxis.tables.columns.long_tables import may_be_long, signals_by_tag
from narxis.tables.columns.measured import Measured
from narxis.tables.columns.naming import kept_names, require_own_names
from narxis.tables.columns.timing import axis_in
from narxis.tables.options import NO_TIME, NONE, ReadOptions, listed
from narxis.tables.table import TimeAxis

_ROWS_JUDGED = 1_000
_HARDLY_ANY = 0.1


class Logs(NamedTuple):
    """Signals whose `time` is in the unit, and from the origin, of `clock` and its `axis`."""

    clock: Measured
    axis: TimeAxis
    signals: list[Measured]
    by_tag: bool = False


def own_times(
    cells: Cells,
    typed: list[Column],
    columns: dict[str, Measured],
    axes: list[TimeAxis],
    options: ReadOptions,
) -> Logs | None:
    if paired := [column for column in typed if column.clock in columns and column.name in columns]:
        return _paired(paired, columns)
    if not axes or options.time == NO_TIME:
        if options.tag not in (None, NONE):
            raise InvalidInput("A long table needs a time column. Name it with 'time'.", "time")
        return None
    axis, clock = axes[0], columns[axes[0].column]
    counters = {*cells.counters, *(found.column for found in axes)}
    signals = [column for name, column in columns.items() if name not in counters]
    if may_be_long(typed, options) and (
        tagged := signals_by_tag(cells, typed, clock, signals, options)
    ):
        if not set(listed(options.columns)) <= {column.name for column in typed}:
            kept = kept_names([clock.name, *(signal.name for signal in tagged)], options)
            tagged = [signal for signal in tagged if signal.name in kept] or tagged
        return Logs(clock, axis, tagged, by_tag=True)
    if options.grid == NONE or not axis.seconds_per_unit or not signals:
        return None
    if options.grid or _take_turns(signals):
        return Logs(clock, axis, [_present(replace(s, time=clock.values)) for s in signals])
    return None


def _paired(paired: list[Column], columns: dict[str, Measured]) -> Logs:
    clock = columns[str(paired[0].clock)]
    axis = axis_in(clock)
    signals = []
    for column in paired:
        own = columns[str(column.clock)]
        scale = (axis_in(own).seconds_per_unit or 1) / (axis.seconds_per_unit or 1)
        signals.append(replace(columns[column.name], time=own.values * scale))
    return Logs(clock, axis, signals)


def _take_turns(signals: list[Measured]) -> bool:
    """Whether no signal is in nearly every row, and hardly any row is complete."""
    if not all(np.isnan(signal.values[:_ROWS_JUDGED]).any() for signal in signals):
        return False
    present = np.array([~np.isnan(signal.values) for signal in signals])
    present = present[present.any(axis=1)][:, present.any(axis=0)]
    if len(present) < 2 or present.mean(axis=1).max() > 1 - _HARDLY_ANY:
        return False
    return bool(present.all(axis=0).mean() < _HARDLY_ANY)


def _present(signal: Measured) -> Measured:
    assert signal.time is not None
    present = ~np.isnan(signal.values)
    return replace(signal, values=signal.values[present], time=signal.time[present])


def aligned(logs: Logs, options: ReadOptions, notes: list[str]) -> dict[str, Measured]:
    """The table's columns: the rows' times, and then the signals."""
    require_own_names([logs.clock.name, *(signal.name for signal in logs.signals)])
    rows, signals = on_one_grid(logs.signals, logs.axis.seconds_per_unit or 1.0, options, notes)
    return {column.name: column for column in (replace(logs.clock, values=rows), *signals)}
