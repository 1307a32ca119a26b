"""A prediction as arrays, and as the reply that the service gives."""

from typing import NamedTuple

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.data.record import Record
from narxis.core.preparation.steps import Prepared
from narxis.core.schema.prediction import Forecast, Interval, Prediction, Series
from narxis.core.schema.result import Score


class Predicted(NamedTuple):
    """A prediction as arrays, with NaN for null. Forecast steps follow the rows of the data."""

    data: Prepared
    """The rows that were predicted, with a column for every signal."""
    outputs: dict[str, Floats]
    half_widths: dict[str, Floats] | None
    metrics: dict[str, Score]
    diverged_at: int | None
    out_of_range: dict[str, int]
    warnings: list[str]

    def as_prediction(self) -> Prediction:
        prepared, rows = self.data, self.data.record.rows
        steps = len(next(iter(self.outputs.values()))) - rows
        within = self.part(slice(rows))
        # Constructed without validation, which would cost several times the run itself.
        return Prediction.model_construct(
            outputs=within.outputs,
            metrics=self.metrics,
            diverged_at=self.diverged_at,
            intervals=within.intervals,
            forecast=self.part(slice(rows, None)) if steps else None,
            rows=None if prepared.rows is None else prepared.rows.tolist(),
            time=None if prepared.time is None else prepared.time.tolist(),
            sample_period=prepared.record.sample_period,
            out_of_range=self.out_of_range,
            warnings=self.warnings,
        )

    def times(self, source: Record) -> Floats | None:
        """In seconds, for each row of the data, given the record that it was prepared from."""
        prepared = self.data
        if prepared.time is not None:
            return prepared.time
        rows = np.arange(prepared.record.rows) if prepared.rows is None else prepared.rows
        if source.time is not None and not source.counted:
            return source.time[rows]
        return rows.astype(np.float64) * source.sample_period if source.sample_period else None

    def part(self, rows: slice) -> Forecast:
        intervals = None
        if self.half_widths is not None:
            intervals = {
                name: Interval.model_construct(
                    lower=_series(self.outputs[name][rows] - half[rows]),
                    upper=_series(self.outputs[name][rows] + half[rows]),
                )
                for name, half in self.half_widths.items()
            }
        outputs = {name: _series(values[rows]) for name, values in self.outputs.items()}
        return Forecast.model_construct(outputs=outputs, intervals=intervals)


def _series(values: Floats) -> Series:
    series: Series = values.tolist()
    for row in np.flatnonzero(~np.isfinite(values)).tolist():
        series[row] = None
    return series
