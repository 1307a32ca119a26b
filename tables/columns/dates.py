"""Turn dates and times of day into numbers that count from the first of them."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from narxis.core.arrays import Floats
from narxis.core.errors import InvalidInput
from narxis.tables.columns import calendars
from narxis.tables.columns.calendars import DAY, Stamps
from narxis.tables.columns.cells import Cells, Column
from narxis.tables.columns.period_labels import period_dates
from narxis.tables.columns.spelling import CLOCK, DOTTED_CLOCK, STAMP

_CLOCKS = ("", "T%H:%M:%S%.f", " %H:%M:%S%.f", " %H:%M", " %I:%M:%S%.f %p", " %I:%M %p")
_ZONED_CLOCKS = ("T%H:%M:%S%.f%#z", " %H:%M:%S%.f%#z", " %H:%M%#z")
_MISTYPED_DATES = 0.1
_REMEDY = "Mend the cell, or give the stamps' pattern as the option 'time_format'."


def holds_stamps(text: pl.Series) -> bool:
    first = text.drop_nulls().head(3)
    return any(STAMP.fullmatch(cell) for cell in first if len(cell) < 100)


def temporal(cells: Cells, text: Column, pattern: str | None) -> pl.Series:
    """The text as datetimes, or as durations where it has no date."""
    if pattern:
        return _with_pattern(cells, text, pattern)
    first = text.values.drop_nulls()[0]
    periods = period_dates(text.values, first)
    clock = re.fullmatch(f"-?{CLOCK}", first)
    # 1974:01 is a month, unless the column goes on to 1974:13.
    if periods is not None and not (clock and periods.null_count() > text.values.null_count()):
        return _require_parsed(cells, text, periods)
    if clock:
        return _durations(cells, text)
    if re.fullmatch(DOTTED_CLOCK, first) and _is_no_date(text):
        with_colons = text.values.str.replace(f"^{DOTTED_CLOCK}$", "$1:$2:$3$4")
        return _durations(cells, replace(text, values=with_colons))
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


def _is_no_date(text: Column) -> bool:
    """Whether 18.00.00 is a time of day, as 18.01.10 may be."""
    parts = text.values.str.extract_groups(f"^{DOTTED_CLOCK}$").struct.unnest()
    hours, minutes = (parts[:, at].cast(pl.Int64) for at in range(2))
    no_month = ~minutes.is_between(1, 12)
    return bool((hours <= 24).all() and (no_month.mean() or 0) > _MISTYPED_DATES)  # type: ignore[operator]


def _readings(values: pl.Series, first: str) -> dict[str, pl.Series]:
    """The stamps under each pattern that the first date may have."""
    return {date: _with_any_clock(values, date) for date in _date_patterns(first)}


def _fewest_unread(readings: dict[str, pl.Series]) -> int:
    return min(reading.null_count() for reading in readings.values())


def _respelled(values: pl.Series) -> pl.Series:
    """Rarer spellings as the usual one. This costs more than the parsing does."""
    return (
        values.str.replace(f"([T ]){DOTTED_CLOCK}", "$1$2:$3:$4$5")
        .str.replace(r"(\d),?[T ]+(\d+:)", "$1 $2")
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
    parts = text.values.str.extract_groups(f"^-?{CLOCK}$").struct.unnest()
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
    sign = 1 - 2 * text.values.str.starts_with("-").cast(pl.Float64)
    nanoseconds = (sign * (seconds + fraction.fill_null(0)) * 1e9).round().cast(pl.Int64)
    return _require_parsed(cells, text, nanoseconds.cast(pl.Duration("ns")))


def _require_parsed(cells: Cells, text: Column, stamps: pl.Series) -> pl.Series:
    failed = stamps.is_null() & text.values.is_not_null()
    if failed.any():
        raise cells.refusal(text, failed.arg_true()[0], "is not a date or time", _REMEDY)
    return stamps


def joined(date: pl.Series, clock: pl.Series) -> pl.Series | None:
    """One stamp from a column of dates and a column of times, if that is what these are."""
    if not is_dated(date) or is_dated(clock):
        return None
    days = date.cast(pl.Datetime("us"))
    whole_days = (days == days.dt.truncate("1d")).all()
    return days + clock.cast(pl.Duration("us")) if whole_days else None


def is_dated(stamps: pl.Series) -> bool:
    return stamps.dtype in (pl.Date, pl.Datetime)


def counted(stamps: pl.Series) -> Stamps:
    """Durations and times of day in seconds, and dates by their calendar."""
    if not is_dated(stamps):
        seconds: Floats = stamps.cast(pl.Duration("ns")).to_numpy() / np.timedelta64(1, "s")
        if np.fmin.reduce(seconds) >= 0 and np.fmax.reduce(seconds) < DAY:
            midnights = np.cumsum(np.diff(seconds, prepend=0) < -DAY * 0.75)
            seconds = seconds + DAY * midnights
        return Stamps(seconds)
    present = stamps.drop_nulls()
    extremes = present.gather([present.arg_min() or 0, present.arg_max() or 0])
    if not extremes.dt.year().is_between(1, 9999).fill_null(False).all():
        raise InvalidInput(f"Column {stamps.name!r} has dates outside the years 1 to 9999.")
    zoned = getattr(stamps.dtype, "time_zone", None)
    on_the_wall = stamps.dt.replace_time_zone(None).to_numpy() if zoned else None
    return calendars.counted(stamps.to_numpy(), on_the_wall)
