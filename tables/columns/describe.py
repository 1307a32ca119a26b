"""Turn the cells that a reader found into a table of numbers with its description."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from narxis.core.arrays import Floats
from narxis.core.data.clock import read_clock
from narxis.core.errors import InvalidInput
from narxis.tables.columns import dates
from narxis.tables.columns.axis import axes_among, axis_named, like_serial_dates, unit_in
from narxis.tables.columns.cells import Cells, Column, named_columns
from narxis.tables.columns.numbers import decimal_mark, groups_thousands, numbers_of
from narxis.tables.columns.spelling import missing_marks, some
from narxis.tables.options import NO_TIME, ReadOptions, listed
from narxis.tables.table import (
    ColumnDescription,
    Reading,
    Role,
    Table,
    TableDescription,
    TimeAxis,
)


def table_of(cells: Cells, options: ReadOptions) -> Table:
    typed = _with_dates_joined(cells, _typed(cells, named_columns(cells, options), options))
    if not any(column.values.count() for column in typed):
        raise InvalidInput(" ".join(["The file holds no numbers.", *cells.notes[:5]]))
    columns: dict[str, Floats] = {}
    units = {column.name: column.unit or unit_in(column.name) for column in typed}
    axes = []
    for column in typed:
        if column.values.dtype.is_temporal() and column.values.count():
            columns[column.name], seconds, origin = dates.counted(column.values)
            units[column.name] = "month" if seconds == dates.MONTH else "s"
            start = origin and origin.isoformat()
            axes.append(TimeAxis(column=column.name, seconds_per_unit=seconds, origin=start))
        else:
            columns[column.name] = _floats(cells, column, options)
    axes = _axes(columns, units, axes, options)
    if axes and options.time != NO_TIME and not options.blank_rows:
        columns = _without_empty_rows(columns, axes[0], cells.notes)
    time, period = _timing(columns, axes[0] if axes else None, options)
    roles: dict[str, Role] = {axis.column: "index" for axis in axes}
    if time and time.seconds_per_unit:
        roles[time.column] = "time"
        assumed = time.seconds_per_unit == 1 and not units[time.column]
        if assumed and like_serial_dates(columns[time.column]):
            cells.notes.append(
                f"Column {time.column!r} was read as seconds. If it holds a spreadsheet's serial "
                "dates, call it 'time (d)', in the file or with the option 'names'."
            )
    described = [
        ColumnDescription(
            name=name,
            unit=units[name],
            role=roles.get(name, "signal"),
            missing=int(np.count_nonzero(np.isnan(values))),
            min=np.fmin.reduce(values),
            max=np.fmax.reduce(values),
        )
        for name, values in columns.items()
    ]
    reading = Reading(**cells.reading, notes=cells.notes)
    description = TableDescription(
        rows=columns[typed[0].name].size,
        columns=described,
        time=None if options.time == NO_TIME else time,
        sample_period=period,
        reading=reading,
    )
    return Table(description, columns)


def _typed(cells: Cells, columns: list[Column], options: ReadOptions) -> list[Column]:
    """Every column as numbers or stamps, without those that hold only words."""
    marks = list(missing_marks(options))
    texts = {}
    for column in columns:
        patterned = options.time_format and column.name == options.time
        if column.values.dtype == pl.String or (patterned and column.values.dtype.is_numeric()):
            text = column.values.cast(pl.String).str.strip_chars()
            text = text.str.strip_suffix(".0") if column.values.dtype.is_float() else text
            absent = text.is_in(marks)
            text = text.set(absent, None) if absent.any() else text
            texts[column.name] = replace(column, values=text)
    stamped = [name for name, text in texts.items() if dates.holds_stamps(text.values)]
    if options.time_format and (options.time in texts or not stamped):
        stamped = [options.time] if options.time in texts else list(texts)[:1]
    converted: dict[str, pl.Series | None] = {
        name: dates.temporal(cells, texts.pop(name), options.time_format)
        for name in map(str, stamped)
    }
    if texts:
        decimal = decimal_mark(cells, list(texts.values()), options)
        grouped = bool(options.decimal) or groups_thousands(list(texts.values()), decimal)
        converted |= {name: numbers_of(cells, texts[name], decimal, grouped) for name in texts}
        if cells.reading.get("decimal") == "point":
            cells.reading["decimal"] = decimal
    typed = []
    for column in columns:
        values = converted.get(column.name, column.values)
        if values is None:
            example = texts[column.name].values.drop_nulls().head(1)
            cells.notes.append(f"Column {column.name!r} was left out: it is text, {some(example)}.")
        else:
            typed.append(replace(column, values=values))
    return typed


def _with_dates_joined(cells: Cells, columns: list[Column]) -> list[Column]:
    stamped = [column for column in columns if column.values.dtype.is_temporal()]
    for date, clock in (stamped, stamped[::-1]) if len(stamped) == 2 else ():
        if (whole := dates.joined(date.values, clock.values)) is not None:
            cells.notes.append(f"The times in {clock.name!r} were added to {date.name!r}.")
            kept = [column for column in columns if column is not clock]
            return [replace(c, values=whole) if c is date else c for c in kept]
    return columns


def _floats(cells: Cells, column: Column, options: ReadOptions) -> Floats:
    values: Floats = column.values.cast(pl.Float64).to_numpy()
    for mark in listed(options.missing):
        with suppress(ValueError):
            values = np.where(values == float(mark), np.nan, values)
    if (infinite := np.isinf(values)).any():
        remedy = "Mend the cell, or set the option 'missing' to inf,-inf."
        raise cells.refusal(column, int(infinite.argmax()), "is not a finite number", remedy)
    return values


def _axes(
    columns: dict[str, Floats],
    units: dict[str, str | None],
    dated: list[TimeAxis],
    options: ReadOptions,
) -> list[TimeAxis]:
    """Every column that tells the time or counts rows. The first is the table's axis."""
    axes = {axis.column: axis for axis in dated}
    if len(columns) > 1 and options.time != NO_TIME:
        numeric = {name: values for name, values in columns.items() if name not in axes}
        axes |= {axis.column: axis for axis in axes_among(numeric, units)}
    if options.time is None or options.time == NO_TIME:
        # A wall clock is often too coarse, and stands beside a finer count of seconds.
        return sorted(axes.values(), key=lambda axis: len(axes) > 1 and _stalls(columns, axis))
    if options.time not in columns:
        raise InvalidInput(
            f"There is no column {options.time!r}. The columns are {some(columns, 50)}.", "time"
        )
    known = axes.pop(options.time, None)
    chosen = known if known in dated else None
    return [chosen or axis_named(options.time, units[options.time]), *axes.values()]


def _without_empty_rows(
    columns: dict[str, Floats], axis: TimeAxis, notes: list[str]
) -> dict[str, Floats]:
    """Where a sample was really lost, the stamps on either side show it."""
    empty = np.flatnonzero(np.isnan(columns[axis.column]))
    for values in columns.values():
        empty = empty[np.isnan(values[empty])]
    if not empty.size:
        return columns
    notes.append(f"The stamps show any gap, so the {empty.size} empty rows were then left out.")
    return {name: np.delete(values, empty) for name, values in columns.items()}


def _stalls(columns: dict[str, Floats], axis: TimeAxis) -> bool:
    return axis.seconds_per_unit is None or bool((np.diff(columns[axis.column][:1000]) == 0).any())


def _timing(
    columns: dict[str, Floats], axis: TimeAxis | None, options: ReadOptions
) -> tuple[TimeAxis | None, float | None]:
    if axis is None or options.time == NO_TIME:
        return None, options.sample_period
    clock = read_clock(columns[axis.column], np.empty(0, np.int64))
    gaps = 0 if clock.problem else clock.jumps.size
    axis = axis.model_copy(update={"gaps": gaps, "problem": clock.problem})
    if axis.seconds_per_unit is None:
        return axis, options.sample_period
    if options.sample_period:
        raise InvalidInput(
            f"Column {axis.column!r} already tells the time. To overrule it, also set 'time' to "
            f"{NO_TIME}.",
            "sample_period",
        )
    return axis, clock.period and float(f"{clock.period * axis.seconds_per_unit:.9g}")
