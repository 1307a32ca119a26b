"""Signs that new data is unlike the data that a model was trained on."""

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.data.record import Record
from narxis.core.schema.model import Model

_RANGE_MARGIN = 0.02
_FEWEST_ROWS = 50
_COVERAGE_SLACK = 0.15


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


def coverage_notices(
    record: Record, outputs: dict[str, Floats], half_widths: dict[str, Floats], level: float
) -> list[str]:
    """A warning for each output whose measured values fall outside its interval far too often."""
    warnings = []
    for name, half in half_widths.items():
        room = half[: record.rows] - np.abs(outputs[name][: record.rows] - record.columns[name])
        inside, outside = np.count_nonzero(room >= 0), np.count_nonzero(room < 0)
        rows = inside + outside
        if rows >= _FEWEST_ROWS and inside / rows < level - _COVERAGE_SLACK:
            warnings.append(
                f"Only {inside / rows:.0%} of the measured {name!r} lies inside the "
                f"{100 * level:g}% interval. The errors here are larger than in training."
            )
    return warnings
