"""Periods as statistics offices label them: 1974Q1, 1974M01, 01/1974, Jan 1974, 2020-W01."""

import re

import numpy as np
import polars as pl

from narxis.tables.columns.calendars import period_starts, week_starts
from narxis.tables.columns.spelling import MONTH_NAMES, PERIOD_LABELS

# Two digits name a year from this one on, as in strptime.
_FIRST_SHORT_YEAR = 1969


def period_dates(labels: pl.Series, first: str) -> pl.Series | None:
    """Each period's first day, or None if `first` labels no period. A misfit is null."""
    fitting = (item for item in PERIOD_LABELS.items() if re.fullmatch(item[0], first))
    pattern, per_year = next(fitting, (None, 0))
    if pattern is None:
        return None
    parts = labels.str.extract_groups(f"^{pattern}$").struct.unnest()
    months = {name: str(number) for number, name in enumerate(MONTH_NAMES, 1)}
    periods = parts["period"].str.to_lowercase().replace(months).cast(pl.Float64).to_numpy()
    years = parts["year"].cast(pl.Float64).to_numpy()
    years = np.where(years < 100, _FIRST_SHORT_YEAR + (years - _FIRST_SHORT_YEAR) % 100, years)
    if per_year == 12 and ":" in first and np.nanmax(periods) <= 4:
        per_year = 4
    with np.errstate(invalid="ignore"):
        weekly = per_year == 52
        starts = week_starts(years, periods) if weekly else period_starts(years, periods, per_year)
    return pl.Series(labels.name, starts.astype("M8[us]"))
