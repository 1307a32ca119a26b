"""Choose a table's time axis, and tell its sample period."""

from dataclasses import replace

import numpy as np
import polars as pl

from narxis.core.data.clock import read_clock
from narxis.core.errors import InvalidInput
from narxis.tables.columns.axis import axes_among, axis_named, words_of
from narxis.tables.columns.cells import Cells
from narxis.tables.columns.measured import Measured
from narxis.tables.columns.numbered_dates import like_serial_dates
from narxis.tables.columns.rounded_stamps import restored
from narxis.tables.columns.settings import declared_periods
from narxis.tables.columns.spelling import some
from narxis.tables.options import NO_TIME, ReadOptions
from narxis.tables.table import TimeAxis

_NO_BREAKS = np.empty(0, np.int64)
_ROWS_JUDGED = 1_000


def axes_of(columns: dict[str, Measured], options: ReadOptions) -> list[TimeAxis]:
    """Every column that tells the time or counts rows. The first is the table's axis."""
    axes = {name: column.axis for name, column in columns.items() if column.axis}
    if len(columns) > 1 and options.time != NO_TIME:
        numeric = {name: column.values for name, column in columns.items() if name not in axes}
        units = {name: column.unit for name, column in columns.items()}
        axes |= {axis.column: axis for axis in axes_among(numeric, units)}
    if options.time is None or options.time == NO_TIME:
        return sorted(axes.values(), key=lambda axis: len(axes) > 1 and _faults(columns, axis))
    if options.time not in columns:
        raise InvalidInput(
            f"There is no column {options.time!r}. The columns are {some(columns, 50)}.", "time"
        )
    axes.pop(options.time, None)
    return [axis_in(columns[options.time]), *axes.values()]


def axis_in(column: Measured) -> TimeAxis:
    return column.axis or axis_named(column.name, column.unit)


def _faults(columns: dict[str, Measured], axis: TimeAxis) -> tuple[bool, bool, bool]:
    """A step's own clock restarts, and a wall clock is often coarser than a count beside it."""
    steps = np.diff(columns[axis.column].values)
    stalls = (steps[:_ROWS_JUDGED] == 0).any()
    return axis.seconds_per_unit is None, bool((steps < 0).any()), bool(stalls)


def clocked(
    cells: Cells, time: Measured, axis: TimeAxis, others: list[Measured | pl.Series]
) -> tuple[Measured, TimeAxis, float | None]:
    """The stamps, their axis with its gaps or its problem, and the period that they tell."""
    clock = read_clock(time.values, _NO_BREAKS)
    if clock.problem and axis.seconds_per_unit:
        series = [pl.Series(c.values) if isinstance(c, Measured) else c for c in others]
        if (even := restored(time.values, series)) is not None:
            cells.notes.append(
                f"The stamps in {time.name!r} have too few digits for their step, and were "
                "replaced by the even ones that round to them."
            )
            time, clock = replace(time, values=even), read_clock(even, _NO_BREAKS)
    if axis.weekdays:
        cells.notes.append(
            f"The dates keep to {axis.weekdays}, so those days follow on from each other. A "
            "holiday is a gap, unless 'time' is set to none."
        )
    assumed = axis.seconds_per_unit == 1 and not (time.unit or words_of(time.name)[1])
    if assumed and like_serial_dates(time.extremes[0]):
        cells.notes.append(
            f"Column {time.name!r} was read as seconds. If it holds a spreadsheet's serial "
            "dates, call it 'time (d)', in the file or with the option 'names'."
        )
    gaps = 0 if clock.problem else clock.jumps.size
    seconds = clock.period and axis.seconds_per_unit and clock.period * axis.seconds_per_unit
    axis = axis.model_copy(update={"gaps": gaps, "problem": clock.problem})
    return time, axis, seconds and float(f"{seconds:.9g}")


def stated_period(cells: Cells, options: ReadOptions) -> float | None:
    """For a table whose stamps do not tell it: the option, or what the file declares."""
    if period := options.sample_period or cells.period:
        return period
    periods = declared_periods(cells.settings)
    if len(periods) > 1:
        raise InvalidInput(
            f"By {periods[0].key!r}, the channels have different sample periods: "
            f"{some(period.seconds for period in periods)} s. Keep those of one period with the "
            "option 'columns', and give it as 'sample_period'.",
            "sample_period",
        )
    for seconds, key in periods:
        cells.notes.append(
            f"The sample period, {seconds:g} s, is from {key!r}. 'sample_period' overrules it."
        )
        return seconds
    return None
