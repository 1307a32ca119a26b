"""Signs that new data is unlike the data that a model was trained on."""

import math
from bisect import bisect_left

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.assessment.intervals import half_widths
from narxis.core.data.record import Record
from narxis.core.kernels.summaries import extremes
from narxis.core.schema.model import ErrorGrowth, Model
from narxis.core.schema.result import Score

_RANGE_MARGIN = 0.02
_FEWEST_ROWS = 50
_LEVEL, _COVERAGE_SLACK = 0.95, 0.15
_ROUNDING = 1e-6


def range_notices(
    model: Model, record: Record, spanned: dict[str, tuple[float, float]]
) -> tuple[dict[str, int], list[str]]:
    """For each of these inputs that leaves its training range: at how many rows, and a warning."""
    counts, warnings = {}, []
    for name, (lowest, highest) in spanned.items():
        (low, high), values = model.ranges.get(name, (lowest, highest)), record.columns[name]
        margin = _RANGE_MARGIN * (high - low)
        if not (lowest < low - margin or highest > high + margin):
            continue
        outside = (values < low - margin) | (values > high + margin)
        if count := int(np.count_nonzero(outside)):
            counts[name] = count
            warnings.append(
                f"{name!r} leaves its training range, {low:.4g} to {high:.4g}, at {count:,} rows "
                f"from row {outside.argmax()} on; it spans {np.nanmin(values):.4g} to "
                f"{np.nanmax(values):.4g}. The model is extrapolating there."
            )
    return counts, warnings


def excess(
    model: Model, growth: ErrorGrowth, signals: dict[str, Floats], rows: int
) -> Floats | float:
    """At each row, how far any signal that it reads has been outside its range, in spans."""
    furthest: Floats | float = 0.0
    for name, values in signals.items() if growth.outside else ():
        low, high = model.ranges.get(name, (0.0, 0.0))
        lowest, highest, _ = extremes(values)
        # An integrator's level has no range.
        if (
            high > low
            and (lowest < low or highest > high)
            and not (growth.per_step and name in model.outputs)
        ):
            beyond = np.zeros(rows)
            beyond[: values.size] = np.fmax(np.maximum(values - high, low - values), 0) / (
                high - low
            )
            furthest = np.maximum(furthest, _recent_peak(beyond, model.max_lag))
    return furthest


def _recent_peak(values: Floats, lags: int) -> Floats:
    """The largest value over each row and so many before it, by doubling the reach."""
    reach = 0
    while reach < min(lags, values.size - 1):
        step = min(reach + 1, lags - reach)
        values[step:], reach = np.maximum(values[step:], values[:-step]), reach + step
    return values


def is_suspect(growth: ErrorGrowth, horizon: int | None, score: Score) -> bool:
    """Whether the error is large enough to be worth comparing row by row."""
    place = bisect_left(growth.steps, horizon or math.inf)
    usual = [*growth.rmse, growth.beyond][place] if horizon else min(growth.rmse[-1:] or [0])
    return bool(score.rmse and score.rrse and score.rrse > _ROUNDING and score.rmse > (usual or 0))


def change_notice(name: str, measured: Floats, predicted: Floats, spreads: Floats) -> list[str]:
    """A warning if the measured output falls outside its 95% interval far too often."""
    errors = predicted - measured
    room = half_widths(spreads, _LEVEL) - np.abs(errors)
    known = ~np.isnan(room)
    if (rows := np.count_nonzero(known)) < _FEWEST_ROWS or (
        inside := np.count_nonzero(room >= 0) / rows
    ) >= _LEVEL - _COVERAGE_SLACK:
        return []
    found, expected = (math.sqrt(np.mean(values[known] ** 2)) for values in (errors, spreads))
    return [
        f"Only {inside:.0%} of the measured {name!r} lies inside the 95% interval: its RMSE is "
        f"{found:.3g}, where {expected:.3g} was expected. The plant has changed, or is run in a "
        "way that the training data did not show. Refit the model on recent data."
    ]
