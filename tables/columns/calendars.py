"""Count dates in the steps of their own calendar: months, working days, or else seconds."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narxis.core.arrays import Floats
from narxis.tables.table import TimeAxis

Moments = NDArray[np.datetime64]

DAY = 86_400.0
MONTH = 365.2425 * DAY / 12
_DAY_NAMES = np.array(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"])
_A_MONDAY = np.datetime64("2024-01-01")
_ROWS_JUDGED = 50
# The first or last working day of a month is at most this far from its first or last day.
_MONTHLY_SPREAD = np.timedelta64(3, "D")
_FEWEST_WORKING_DAYS = 5
# One absent weekend may be an outage.
_FEWEST_WEEKENDS = 2


class Stamps(NamedTuple):
    values: Floats
    seconds_per_unit: float = 1.0
    origin: datetime | None = None
    weekdays: str | None = None

    @property
    def unit(self) -> str:
        return "month" if self.seconds_per_unit == MONTH else "d" if self.weekdays else "s"

    def axis(self, column: str) -> TimeAxis:
        return TimeAxis(
            column=column,
            seconds_per_unit=self.seconds_per_unit,
            origin=self.origin and self.origin.isoformat(),
            weekdays=self.weekdays,
        )


def counted(moments: Moments, on_the_wall: Moments | None = None) -> Stamps:
    """From the first moment. Calendars go by the local clock, where that is given."""
    local = moments if on_the_wall is None else on_the_wall
    known = ~np.isnat(moments)
    first = int(known.argmax())
    if _daily_at_most(local[:_ROWS_JUDGED]) and _daily_at_most(local):
        days = local.astype("M8[D]")
        distinct = np.unique(days[known])
        origin = local[first].astype("M8[us]").item()
        if _monthly(distinct):
            months = local.astype("M8[M]")
            return Stamps((months - months[first]) / np.timedelta64(1, "M"), MONTH, origin)
        if weekdays := _working_days(distinct):
            values = np.full(days.size, np.nan)
            values[known] = np.busday_count(days[first], days[known], weekdays)
            return Stamps(values, DAY, origin, weekdays)
    moments = moments.astype(np.promote_types(moments.dtype, "M8[s]"), copy=False)
    seconds = (moments - moments[first]) / np.timedelta64(1, "s")
    return Stamps(seconds, 1.0, moments[first].astype("M8[us]").item())


def _daily_at_most(moments: Moments) -> bool:
    distinct = np.unique(moments[~np.isnat(moments)])
    return bool(np.diff(distinct.astype("M8[D]")).all())


def _monthly(days: Moments) -> bool:
    months = days.astype("M8[M]")
    if days.size < 2 or not np.diff(months).all():
        return False
    ends = months + np.timedelta64(1, "M")
    spread = min(np.ptp(days - months), np.ptp(ends - days))
    # Every fourth week also falls on nearly the same day for a while.
    return bool(not spread or (spread <= _MONTHLY_SPREAD and np.ptp(np.diff(days))))


def _working_days(days: Moments) -> str | None:
    """The days of the week that daily data keeps to, unless it has all seven."""
    worked = np.unique((days - _A_MONDAY).astype(np.int64) % 7)
    if not _FEWEST_WORKING_DAYS <= worked.size < 7:
        return None
    weekdays = " ".join(_DAY_NAMES[worked])
    steps = np.diff(days).astype(np.int64)
    days_off = steps.sum() - np.busday_count(days[0], days[-1], weekdays)
    daily = np.median(steps) == 1
    return weekdays if daily and days_off >= _FEWEST_WEEKENDS * (7 - worked.size) else None


def from_one_origin(clocks: list[tuple[TimeAxis, Floats]]) -> list[Floats]:
    """Dated columns of several tables, each in seconds, as seconds from the earliest origin."""
    origins = [np.datetime64(str(axis.origin)) for axis, _ in clocks]
    first = min(origins, default=_A_MONDAY)
    one_calendar = len({(axis.seconds_per_unit, axis.weekdays) for axis, _ in clocks}) == 1
    shifted = []
    for (axis, seconds), origin in zip(clocks, origins, strict=True):
        start, day = first.astype("M8[D]"), origin.astype("M8[D]")
        offset = (origin - first) / np.timedelta64(1, "s")
        if axis.weekdays and one_calendar:
            offset = DAY * np.busday_count(start, day, axis.weekdays)
        elif axis.weekdays:
            steps = np.nan_to_num(seconds / DAY).round().astype(np.int64)
            days = np.busday_offset(day, steps, weekmask=axis.weekdays) - day
            seconds = np.where(np.isnan(seconds), np.nan, days / np.timedelta64(1, "s"))
        elif axis.seconds_per_unit == MONTH and one_calendar:
            offset = MONTH * (origin.astype("M8[M]") - first.astype("M8[M]")).astype(np.int64)
        shifted.append(seconds + offset if offset else seconds)
    return shifted


def period_starts(years: Floats, periods: Floats, per_year: int) -> Moments:
    """The first day of numbered half years, quarters or months. NaT where there is none such."""
    valid = (periods >= 1) & (periods <= per_year)
    months = np.where(valid, (years - 1970) * 12 + (periods - 1) * (12 // per_year), np.nan)
    starts: Moments = np.datetime64("1970-01") + months.astype("m8[M]")
    return starts


def week_starts(years: Floats, weeks: Floats) -> Moments:
    """A year has a week 53 only where the data shows one: offices number their weeks unalike."""
    valid = (weeks >= 1) & (weeks <= 53)
    if not valid.any():
        return np.full(years.size, np.datetime64("NaT", "D"))
    first = int(years[valid].min())
    long_years = np.unique(years[weeks == 53])
    count = (years - first) * 52 + np.searchsorted(long_years, years) + weeks - 1
    monday = np.datetime64(datetime.fromisocalendar(first, 1, 1), "D")
    starts: Moments = monday + np.where(valid, 7 * count, np.nan).astype("m8[D]")
    return starts


def moments_of(years: Floats, months: Floats, *finer: Floats) -> Moments:
    """From a year, a month, and any of day, hour, minute and second. NaT where there is none."""
    starts = period_starts(years, months, 12)
    moments = starts.astype("M8[us]")
    parts = ((DAY, 1, 31), (3600, 0, 24), (60, 0, 59), (1, 0, 60))
    for part, (seconds, low, high) in zip(finer, parts, strict=False):
        inside = np.where((part >= low) & (part <= high), part - low, np.nan)
        moments = moments + (inside * seconds * 1e6).round().astype("m8[us]")
        if seconds == DAY:
            moments[moments.astype("M8[M]") != starts] = np.datetime64("NaT", "us")
    return moments
