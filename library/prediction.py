"""A model run in this process, with the fields of the service's prediction as arrays."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.errors import InvalidInput
from narxis.core.model.predict import Predictor
from narxis.core.model.predicted import Predicted
from narxis.core.schema.prediction import PredictOptions
from narxis.library.arguments.plain import validated
from narxis.library.arguments.roles import Roles
from narxis.library.arguments.sources import Data
from narxis.library.data import LocalData
from narxis.library.display.compiling import announcing_compilation
from narxis.library.display.plots import FigurePath, plot_prediction
from narxis.library.display.rendering import Shown
from narxis.library.display.summary import Block, prediction_summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NO_START = " A run starts from the first measured outputs, or from past samples in `initial`."


def predicted_on(predictor: Predictor, data: Data, given: Mapping[str, Any]) -> Predicted:
    model, fields = predictor.model, dict(given)
    local = LocalData(Roles(model.outputs, model.inputs), fields.pop("read", None))
    options = validated(PredictOptions, fields)
    record = local.record(data)
    try:
        with announcing_compilation():
            return predictor.arrays(record, options)
    except InvalidInput as error:
        inputs_alone = record.columns.keys() & {*model.inputs, *model.outputs} == {*model.inputs}
        if inputs_alone and options.initial is None and error.field == "data":
            raise type(error)(error.message + _NO_START, error.field) from None
        raise


class Interval(NamedTuple):
    lower: Floats
    upper: Floats


class Forecast(NamedTuple):
    outputs: dict[str, Floats]
    intervals: dict[str, Interval] | None


class Prediction(Shown):
    """Predicted outputs, aligned with the rows. Warm-up rows are NaN and never scored."""

    def __init__(self, predicted: Predicted, units: Mapping[str, str]) -> None:
        self._predicted, self._units = predicted, units
        prepared, rows = predicted.data, predicted.data.record.rows
        self.outputs, self.intervals = _part(predicted, slice(rows))
        ahead = _part(predicted, slice(rows, None))
        self.forecast = ahead if any(map(len, ahead.outputs.values())) else None
        self.metrics, self.diverged_at = predicted.metrics, predicted.diverged_at
        self.out_of_range, self.warnings = predicted.out_of_range, predicted.warnings
        self.rows, self.time = prepared.rows, prepared.time
        self.sample_period = prepared.record.sample_period

    def __getitem__(self, output: str) -> Floats:
        if output not in self.outputs:
            raise KeyError(f"A prediction holds an array for each of {list(self.outputs)}.")
        return self.outputs[output]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        """The one output, or a column for each."""
        columns = np.stack([*self.outputs.values()], axis=1, dtype=dtype)
        return columns[:, 0] if len(self.outputs) == 1 else columns

    def plot(self, path: FigurePath = None) -> "Figure":
        return plot_prediction(self._predicted, self._units, path)

    def _summary(self) -> list[Block]:
        return prediction_summary(self._predicted, self._units)


def _part(predicted: Predicted, rows: slice) -> Forecast:
    outputs = {name: values[rows] for name, values in predicted.outputs.items()}
    intervals = {
        name: Interval(outputs[name] - half[rows], outputs[name] + half[rows])
        for name, half in (predicted.half_widths or {}).items()
    }
    return Forecast(outputs, intervals or None)
