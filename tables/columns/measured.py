"""Columns as arrays of floats, with dates counted from their first."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from narxis.core.arrays import Floats
from narxis.core.errors import InvalidInput
from narxis.tables.columns import dates
from narxis.tables.columns.cells import Cells, Column, note_missing
from narxis.tables.columns.spelling import some
from narxis.tables.columns.units import tidy_unit, unit_in
from narxis.tables.options import ReadOptions, listed
from narxis.tables.table import TimeAxis


@dataclass(frozen=True, eq=False)
class Measured:
    """NaN is a missing sample."""

    name: str
    values: Floats
    unit: str | None = None
    axis: TimeAxis | None = None
    """For a column that held dates or times."""
    time: Floats | None = None
    """For a signal with stamps of its own."""

    @cached_property
    def extremes(self) -> tuple[float, float]:
        if not self.values.size:
            return np.nan, np.nan
        return float(np.fmin.reduce(self.values)), float(np.fmax.reduce(self.values))


def measured_columns(
    cells: Cells, columns: list[Column], options: ReadOptions
) -> dict[str, Measured]:
    clocks = {column.clock for column in columns}
    measured = _counted([column for column in columns if column.name in clocks])
    for column in columns:
        if column.name not in measured:
            measured |= _counted([column]) or {column.name: _numbers(cells, column, options)}
    return {
        c.name: replace(measured[c.name], time=measured[c.clock].values)
        if c.clock in measured
        else measured[c.name]
        for c in columns
    }


def _counted(columns: list[Column]) -> dict[str, Measured]:
    """Stamps, all from one origin. Nothing, if the columns hold numbers."""
    if not any(column.values.dtype.is_temporal() and column.values.count() for column in columns):
        return {}
    if len({column.values.dtype.base_type() for column in columns}) > 1:
        raise InvalidInput(
            f"The stamps in {some(column.name for column in columns)} are not of one kind. Keep "
            "signals that share a clock with the option 'columns'.",
            "columns",
        )
    whole = pl.concat([column.values.cast(columns[0].values.dtype) for column in columns])
    stamps = dates.counted(whole.alias(columns[0].name))
    parts = np.split(stamps.values, np.cumsum([len(column.values) for column in columns])[:-1])
    return {
        column.name: Measured(column.name, values, stamps.unit, stamps.axis(column.name))
        for column, values in zip(columns, parts, strict=True)
    }


def _numbers(cells: Cells, column: Column, options: ReadOptions) -> Measured:
    values: Floats = column.values.cast(pl.Float64).to_numpy()
    for mark in listed(options.missing):
        with suppress(ValueError):
            values = np.where(values == float(mark), np.nan, values)
    measured = Measured(column.name, values, tidy_unit(column.unit) or unit_in(column.name))
    if not np.isinf(measured.extremes).any():
        return measured
    infinite = np.isinf(values)
    note_missing(cells, column.name, pl.Series(values[infinite]))
    return replace(measured, values=np.where(infinite, np.nan, values))
