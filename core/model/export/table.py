"""A prediction as CSV."""

import csv
import io
from collections.abc import Sequence

from narxis.core.schema.prediction import Forecast, Prediction, Series


def prediction_csv(prediction: Prediction) -> str:
    """One line per row and then per forecast step; null is an empty cell.

    `row` counts the rows of the data, so that no line is blank.
    """
    # Polars prints numbers many times faster than `csv`, but is slow to import.
    import polars

    columns = _columns(prediction)
    rows = len(columns[0][1])
    if prediction.forecast:
        later = _columns(prediction.forecast)
        columns = [
            (name, own + more) for (name, own), (_, more) in zip(columns, later, strict=True)
        ]
    total = len(columns[0][1])
    numbers = _continued(prediction.rows or range(rows), total)
    series = [polars.Series(numbers, dtype=polars.Int64)]
    if prediction.time:
        columns.insert(0, ("time", _continued(prediction.time, total, prediction.sample_period)))
    series += [polars.Series(values, dtype=polars.Float64) for _, values in columns]
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(["row", *(_inert(n) for n, _ in columns)])
    body = polars.DataFrame({str(index): values for index, values in enumerate(series)})
    return header.getvalue() + body.write_csv(include_header=False)


def _columns(part: Prediction | Forecast) -> list[tuple[str, Series]]:
    columns = []
    for name, values in part.outputs.items():
        columns.append((name, values))
        if part.intervals:
            interval = part.intervals[name]
            columns += [(f"{name} lower", interval.lower), (f"{name} upper", interval.upper)]
    return columns


def _continued(axis: Sequence[float], total: int, step: float | None = None) -> Series:
    """The axis, carried on through the forecast at its last spacing."""
    step = step or (axis[-1] - axis[-2] if len(axis) > 1 else 1)
    return [*axis, *(axis[-1] + step * ahead for ahead in range(1, total - len(axis) + 1))]


def _inert(name: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
