"""A prediction as CSV."""

import csv
import io
from collections.abc import Sequence

import numpy as np

from narxis.core.data.record import Record
from narxis.core.model.predicted import Predicted
from narxis.core.schema.prediction import Forecast, Prediction, Series

_Column = tuple[str, Series]


def csv_with_data(predicted: Predicted, source: Record) -> str:
    """The same table with the time, and then the measured outputs and inputs that the model saw."""
    times = predicted.times(source)
    time = None if times is None else times.tolist()
    beside = [
        (f"{name} measured" if name in predicted.outputs else name, values.tolist())
        for name, values in predicted.data.record.columns.items()
        if not np.isnan(values).all()
    ]
    return prediction_csv(predicted.as_prediction().model_copy(update={"time": time}), beside)


def prediction_csv(prediction: Prediction, beside: Sequence[_Column] = ()) -> str:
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
    columns += [(name, values + [None] * (total - rows)) for name, values in beside]
    numbers = _continued(prediction.rows or range(rows), total)
    series = [polars.Series(numbers, dtype=polars.Int64)]
    if prediction.time:
        columns.insert(0, ("time", _continued(prediction.time, total, prediction.sample_period)))
    series += [polars.Series(values, dtype=polars.Float64).fill_nan(None) for _, values in columns]
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(["row", *(_inert(n) for n, _ in columns)])
    body = polars.DataFrame({str(index): values for index, values in enumerate(series)})
    return header.getvalue() + body.write_csv(include_header=False)


def _columns(part: Prediction | Forecast) -> list[_Column]:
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
