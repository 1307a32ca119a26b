"""Turn dates and times of day into numbers that count from the first of them."""

import re
from datetime import datetime
from typing import NamedTuple

import numpy as np
import polars as pl

from narxis.core.arrays import Floats
from narxis.core.errors import InvalidInput
from narxis.tables.columns.cells import Cells, Column
from narxis.tables.columns.spelling import CLOCK, STAMP

_DAY = 86_400.0
MONTH = 365.2425 * _DAY / 12
_CLOCKS = ("", "T%H:%M:%S%.f", " %H:%M:%S%.f", " %H:%M", " %I:%M:%S%.f %p", " %I:%M %p")
_ZONED_CLOCKS = ("T%H:%M:%S%.f%#z", " %H:%M:%S%.f%#z", " %H:%M%#z")
_REMEDY = "Mend the cell, or give the stamps' pattern as the option 'time_format'."


class Stamps(NamedTuple):
    values: Floats
    seconds_per_unit: float = 1.0
    origin: datetime | None = None


def holds_stamps(text: pl.Series) -> bool:
    first = text.drop_nulls().head(3)
    return any(STAMP.fullmatch(cell) for cell in first if len(cell) < 100)


def temporal(cells: Cells, text: Column, pattern: str | None) -> pl.Series:
    """The text as datetimes, or as durations where it has no date."""
    if pattern:
        return _with_pattern(cells, text, pattern)
    first = text.values.drop_nulls()[0]
    if re.fullmatch(CLOCK, first):
        return _durations(cells, text)
    readings = _readings(text.values, first)
    if _fewest_unread(readings) > text.values.null_count():
        readings = _readings(_respelled(text.values), first)
    fewest = _fewest_unread(readings)
    best, *rivals = (item for item in readings.items() if item[1].null_count() == fewest)
    _require_parsed(cells, text, best[1])
    for rival, reading in rivals:
        if not reading.diff().equals(best[1].diff()):
            raise cells.refusal(
                text,
                (reading != best[1]).arg_true()[0],
                "could have the day or the month first",
                f"Set the option 'time_format', starting with {best[0]} or {rival}.",
            )
        cells.notes.append(f"Dates in {text.name!r} were read as {best[0]}; the steps are alike.")
    return best[1]


def _readings(values: pl.Series, first: str) -> dict[str, pl.Series]:
    """The stamps under each pattern that the first date may have."""
    return {date: _with_any_clock(values, date) for date in _date_patterns(first)}


def _fewest_unread(readings: dict[str, pl.Series]) -> int:
    return min(reading.null_count() for reading in readings.values())


def _respelled(values: pl.Series) -> pl.Series:
    """Rarer spellings as the usual one. This costs more than the parsing does."""
    return (
        values.str.replace(r"(\d),?[T ]+(\d+:)", "$1 $2")
        .str.replace(r"(:\d\d),(\d)", "$1.$2")
        .str.replace(r" ?(?:UTC|Z)$", "Z")
        .str.replace(r" ([-+]\d)", "$1")
    )


def _date_patterns(first: str) -> list[str]:
    if found := re.match(r"(\d+)([-/.])\d+\2(\d+)", first):
        mark, year = found[2], "%Y" if len(found[3]) == 4 else "%y"
        if len(found[1]) == 4:
            return [mark.join(("%Y", "%m", "%d"))]
        orders = [("%d", "%m", year)] + [("%m", "%d", year)] * (mark != ".")
        return [mark.join(order) for order in orders]
    if found := re.match(r"\d+([- ])[A-Za-z]+[- ](\d+)", first):
        return [found[1].join(("%d", "%B", "%Y" if len(found[2]) == 4 else "%y"))]
    return ["%B %d, %Y", "%B %d %Y"] if first[0].isalpha() else ["%Y-%m", "%Y/%m"]


def _parsed(values: pl.Series, pattern: str) -> pl.Series:
    stamps = values.str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
    return stamps.dt.replace_time_zone(None)


def _with_any_clock(values: pl.Series, date: str) -> pl.Series:
    """Writers leave out a time of midnight, or seconds of zero, from one row to the next."""
    stamps = pl.repeat(None, len(values), dtype=pl.Datetime("us"), eager=True)
    clocks = [*_CLOCKS, *_ZONED_CLOCKS]
    while (pending := values.filter(stamps.is_null()).drop_nulls().head(1)).len():
        clock = next((c for c in clocks if _parsed(pending, date + c).count()), None)
        if clock is None:
            break
        # Stamps with and without a zone cannot be compared.
        clocks = [other for other in clocks if other != clock and ("z" in other) == ("z" in clock)]
        parsed = _parsed(values, date + clock)
        stamps = stamps.fill_null(parsed)
    return stamps


def _with_pattern(cells: Cells, text: Column, pattern: str) -> pl.Series:
    pattern = pattern.replace(".%f", "%.f")
    try:
        if re.search("%-?[YyFDsc+]", pattern):
            stamps = _parsed(text.values, pattern)
        else:
            stamps = text.values.str.to_time(pattern, strict=False)
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise InvalidInput(f"{pattern!r} is not a usable pattern: {cause}", "time_format") from None
    return _require_parsed(cells, text, stamps)


def _durations(cells: Cells, text: Column) -> pl.Series:
    parts = text.values.str.extract_groups(f"^{CLOCK}$").struct.unnest()
    first, second, third, fraction = (
        parts[:, at].str.replace(",", ".", literal=True).cast(pl.Float64) for at in range(4)
    )
    half = parts[:, 4].str.to_lowercase()
    hours = (first % 12 + 12 * (half == "pm").cast(pl.Float64)).fill_null(first)
    seconds = hours * 3600 + second * 60 + third.fill_null(0)
    if third.count() == 0:
        # Only seconds take a fraction, and no time of day has an hour past 24.
        in_minutes = fraction.count() > 0 or (first > 24).any()
        seconds = seconds / 60 if in_minutes else seconds
        units = "minutes:seconds" if in_minutes else "hours:minutes"
        cells.notes.append(f"Column {text.name!r} was read as {units}.")
    nanoseconds = ((seconds + fraction.fill_null(0)) * 1e9).round().cast(pl.Int64)
    return _require_parsed(cells, text, nanoseconds.cast(pl.Duration("ns")))


def _require_parsed(cells: Cells, text: Column, stamps: pl.Series) -> pl.Series:
    failed = stamps.is_null() & text.values.is_not_null()
    if failed.any():
        raise cells.refusal(text, failed.arg_true()[0], "is not a date or time", _REMEDY)
    return stamps


def joined(date: pl.Series, clock: pl.Series) -> pl.Series | None:
    """One stamp from a column of dates and a column of times, if that is what these are."""
    if not _dated(date) or _dated(clock):
        return None
    days = date.cast(pl.Datetime("us"))
    whole_days = (days == days.dt.truncate("1d")).all()
    return days + clock.cast(pl.Duration("us")) if whole_days else None


def _dated(stamps: pl.Series) -> bool:
    return stamps.dtype in (pl.Date, pl.Datetime)


def counted(stamps: pl.Series) -> Stamps:
    """Seconds from the first stamp, or months where the stamps keep to the calendar's months."""
    if not _dated(stamps):
        seconds = _seconds(stamps.cast(pl.Duration("ns")))
        if np.fmax.reduce(seconds) < _DAY:
            midnights = np.cumsum(np.diff(seconds, prepend=0) < -_DAY * 0.75)
            seconds = seconds + _DAY * midnights
        return Stamps(seconds)
    if getattr(stamps.dtype, "time_zone", None):
        stamps = stamps.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    stamps = stamps.cast(pl.Datetime("us")) if stamps.dtype == pl.Date else stamps
    present = stamps.drop_nulls()
    extremes = present.gather([present.arg_min() or 0, present.arg_max() or 0])
    if not extremes.dt.year().is_between(1, 9999).fill_null(False).all():
        raise InvalidInput(f"Column {stamps.name!r} has dates outside the years 1 to 9999.")
    if _monthly(present.head(3)) and _monthly(present):
        months = (stamps.dt.year() * 12 + stamps.dt.month()).cast(pl.Float64)
        return Stamps((months - months.drop_nulls()[0]).to_numpy(), MONTH, present[0])
    return Stamps(_seconds(stamps - present.head(1)), 1.0, present[0])


def _seconds(durations: pl.Series) -> Floats:
    per_second = {"ns": 1e9, "us": 1e6, "ms": 1e3}[getattr(durations.dtype, "time_unit", "ns")]
    ticks: Floats = durations.to_physical().cast(pl.Float64).to_numpy()
    return ticks / per_second


def _monthly(stamps: pl.Series) -> bool:
    same_day = stamps.dt.day().n_unique() == 1 or (stamps == stamps.dt.month_end()).all()
    return same_day and stamps.dt.time().n_unique() == 1 and stamps.n_unique() > 1
