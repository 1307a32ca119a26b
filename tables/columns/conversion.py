"""Turn each column's cells into numbers or stamps. Columns of words stay text."""

from dataclasses import replace

import polars as pl

from narxis.tables.columns import dates
from narxis.tables.columns.cells import Cells, Column
from narxis.tables.columns.numbered_dates import (
    dates_from_parts,
    dates_in,
    may_be_date,
    named_as_date,
    part_names,
)
from narxis.tables.columns.numbers import decimal_mark, groups_thousands, numbers_of
from narxis.tables.columns.spelling import missing_marks, some
from narxis.tables.columns.units import seconds_in
from narxis.tables.options import NO_TIME, ReadOptions

_ASSEMBLED = "date"
_ROWS_JUDGED = 10


def converted(cells: Cells, columns: list[Column], options: ReadOptions) -> list[Column]:
    columns = _typed(cells, columns, options)
    # A column alone is the signal, whatever it looks like.
    if options.time != NO_TIME and len(columns) > 1:
        columns = [_as_dates(cells, column, at == 0, options) for at, column in enumerate(columns)]
    if any(column.clock for column in columns):
        return columns
    columns = _with_dates_joined(cells, columns)
    if options.time is None and not any(column.values.dtype.is_temporal() for column in columns):
        columns = _with_dates_assembled(cells, columns)
    return columns if options.time == NO_TIME else _oldest_first(cells, columns)


def _typed(cells: Cells, columns: list[Column], options: ReadOptions) -> list[Column]:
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
    found: dict[str, pl.Series | None] = {
        name: dates.temporal(cells, texts.pop(name), options.time_format)
        for name in map(str, stamped)
    }
    if texts:
        decimal = decimal_mark(cells, list(texts.values()), options)
        grouped = bool(options.decimal) or groups_thousands(list(texts.values()), decimal)
        found |= {name: numbers_of(cells, texts[name], decimal, grouped) for name in texts}
        if cells.reading.get("decimal") == "point":
            cells.reading["decimal"] = decimal
    typed = {name: texts[name].values if made is None else made for name, made in found.items()}
    return [replace(column, values=typed.get(column.name, column.values)) for column in columns]


def _as_dates(cells: Cells, column: Column, first: bool, options: ReadOptions) -> Column:
    if not column.values.dtype.is_numeric() or seconds_in(column.unit):
        return column
    likely = column.name == options.time if options.time else first or named_as_date(column.name)
    if not likely or not may_be_date(column.values.head(_ROWS_JUDGED).max()):
        return column
    if not (dated := dates_in(column.name, column.values.cast(pl.Float64).to_numpy())):
        return column
    cells.notes.append(
        f"Column {column.name!r} was read as dates, written as {dated.spelling}. If it holds "
        "seconds, call it 'time (s)', in the file or with the option 'names'."
    )
    return replace(column, values=pl.Series(dated.moments.astype("M8[us]")))


def _with_dates_joined(cells: Cells, columns: list[Column]) -> list[Column]:
    stamped = [column for column in columns if column.values.dtype.is_temporal()]
    hours = [column for column in columns if _holds_hours(column)]
    if len(stamped) == len(hours) == 1 and _repeats(stamped[0].values):
        elapsed = (hours[0].values * 3600e6).cast(pl.Int64).cast(pl.Duration("us"))
        if (whole := dates.joined(stamped[0].values, elapsed)) is not None:
            cells.notes.append(f"The hours in {hours[0].name!r} were added to {stamped[0].name!r}.")
            cells.counters.add(hours[0].name)
            return [replace(c, values=whole) if c is stamped[0] else c for c in columns]
    for date, clock in (stamped, stamped[::-1]) if len(stamped) == 2 else ():
        if (whole := dates.joined(date.values, clock.values)) is not None:
            cells.notes.append(f"The times in {clock.name!r} were added to {date.name!r}.")
            kept = [column for column in columns if column is not clock]
            return [replace(c, values=whole) if c is date else c for c in kept]
    return columns


def _repeats(stamps: pl.Series) -> bool:
    return stamps.head(_ROWS_JUDGED).is_duplicated().any()


def _holds_hours(column: Column) -> bool:
    named = column.name.lower() in ("hour", "hr", "stunde") and column.values.dtype.is_numeric()
    return named and column.values.is_between(0, 24).all()


def _with_dates_assembled(cells: Cells, columns: list[Column]) -> list[Column]:
    """A column of dates from those of the year and its parts, which then only count."""
    numeric = {c.name: c.values for c in columns if c.values.dtype.is_numeric()}
    names = part_names(list(numeric))
    moments = dates_from_parts({name: numeric[name].cast(pl.Float64).to_numpy() for name in names})
    if moments is None or any(column.name == _ASSEMBLED for column in columns):
        return columns
    cells.notes.append(f"Column {_ASSEMBLED!r} was made from {some(names)}.")
    cells.counters |= set(names)
    return [*columns, Column(_ASSEMBLED, pl.Series(moments.astype("M8[us]")))]


def _oldest_first(cells: Cells, columns: list[Column]) -> list[Column]:
    dated = next((column.values for column in columns if dates.is_dated(column.values)), None)
    if dated is None or len(dated) < 3 or not (dated.head(3).reverse().is_sorted()):
        return columns
    if dated.n_unique() < len(dated) or not dated.is_sorted(descending=True):
        return columns
    cells.notes.append("The newest row came first, so the rows were reversed.")
    return [replace(column, values=column.values.reverse()) for column in columns]
