"""A window of a signal, as the page draws it."""

from narxis.core.arrays import Floats
from narxis.core.data.thinning import shown_rows
from narxis.core.schema.base import Figure, Report


class Series(Report):
    """Some rows of a signal. Null is a missing sample."""

    x: list[int]
    y: list[Figure]


def thinned(values: Floats, start: int = 0, stop: int | None = None) -> Series:
    """Rows `start` to `stop`, or as many of them as fit on a screen."""
    window = values[start:stop]
    rows = shown_rows(window)
    return Series(x=[start + row for row in rows.tolist()], y=window[rows].tolist())
