"""Apply a job's preparation to its data, and repeat it on new data."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from narxis.core.arrays import Floats, Ints
from narxis.core.data.clock import on_the_clock, same_period
from narxis.core.data.record import Record
from narxis.core.data.signals import require_columns
from narxis.core.errors import InvalidInput
from narxis.core.kernels.summaries import extremes
from narxis.core.preparation.decimation import decimated, suited_filter
from narxis.core.preparation.resampling import interpolated
from narxis.core.schema.model import Model
from narxis.core.schema.preparation import Preparation


class Prepared(NamedTuple):
    """A record as the model sees it."""

    record: Record
    rows: Ints | None = None
    """For each row, the source row at or just before it. None where they are the same rows."""
    time: Floats | None = None
    """For each row, its time in the source's seconds. None unless the record was resampled."""
    warning: str | None = None


class Parts(NamedTuple):
    """The rows to learn from, the rows to score, and the preparation with nothing left open."""

    training: Record
    test: Record | None
    preparation: Preparation


def prepare_for_training(
    data: Record, test_data: Record | None, preparation: Preparation, inputs: list[str]
) -> Parts:
    if test_data is not None and preparation.test_fraction:
        raise InvalidInput("Give test_data or a test fraction, not both.", "test_data")
    if data.step not in (None, 1):
        preparation = preparation.model_copy(update={"step": data.step})
    even, step = _evenly_spaced(data, preparation, None, "data")
    whole, test = even.record, None
    # Cutting comes first, so that the filter carries nothing of the test rows into training.
    if preparation.test_fraction:
        cut = _first_test_row(whole.rows, preparation.test_fraction)
        whole, test = whole.between(0, cut), whole.between(cut, whole.rows)
    if preparation.filters and preparation.filter is None:
        preparation = preparation.model_copy(update={"filter": suited_filter(whole, inputs, step)})
    training = _thinned(Prepared(whole), step, preparation, inputs).record
    if test is not None:
        test = _thinned(Prepared(test), step, preparation, inputs).record
    elif test_data is not None:
        test = _repeated(test_data, preparation, inputs, training.sample_period, "test_data").record
    return Parts(training, test, preparation)


def prepare_for_prediction(record: Record, model: Model) -> Prepared:
    """The record prepared as the model's training data was."""
    return _repeated(record, model.preparation, model.inputs, model.sample_period, "data")


def _repeated(
    record: Record, preparation: Preparation, inputs: list[str], period: float | None, field: str
) -> Prepared:
    prepared = _thinned(*_evenly_spaced(record, preparation, period, field), preparation, inputs)
    found = prepared.record.sample_period
    if period and found and not same_period(period, found):
        raise InvalidInput(
            f"This data has a sample period of {found / preparation.decimate:.6g} s, but the "
            f"training data had {period / preparation.decimate:.6g} s, and a model holds for one "
            "period only. Match them with the source's step, or train with preparation.resample.",
            field,
        )
    return prepared


def _evenly_spaced(
    record: Record, preparation: Preparation, period: float | None, field: str
) -> tuple[Prepared, int]:
    """The record on an even clock, and the step that remains to be taken through it."""
    if preparation.resample is None:
        raw = period and period / preparation.decimate
        return _in_step(
            on_the_clock(record, field), preparation.step, raw, field
        ), preparation.decimate
    grid = interpolated(
        record, preparation.resample, preparation.max_gap, preparation.anti_alias, field
    )
    return Prepared(grid.record, grid.rows, grid.time), grid.refinement * preparation.decimate


def _thinned(even: Prepared, step: int, preparation: Preparation, inputs: list[str]) -> Prepared:
    if step == 1:
        return even
    # Models of format version 1 name no filter, and were all fitted through this one.
    filter = (preparation.filter or "zero_phase") if preparation.anti_alias else None
    record, kept = decimated(even.record, step, filter, inputs)
    rows = kept if even.rows is None else even.rows[kept]
    return Prepared(record, rows, None if even.time is None else even.time[kept], even.warning)


def _in_step(record: Record, step: int, period: float | None, field: str) -> Prepared:
    """The record at the rate that `step` gave the training data, where it had this `period`."""
    if step == 1:
        return Prepared(record)
    if period and record.sample_period:
        raw = record.step is None and same_period(period, step * record.sample_period)
        return Prepared(*decimated(record, step)) if raw else Prepared(record)
    if record.step is None:
        warning = (
            f"The model was trained with a step of {step}, so one row in {step} was taken here "
            'too. If this data is already at the model\'s rate, give its source "step": 1.'
        )
        return Prepared(*decimated(record, step), warning=warning)
    if record.step not in (1, step):
        raise InvalidInput(
            f"This data has a step of {record.step}, but the model was trained with {step}, and "
            "holds for one rate only. Leave the step out, or give the data its sample period.",
            f"{field}.step",
        )
    return Prepared(record)


def _first_test_row(rows: int, fraction: float) -> int:
    cut = round(rows * (1 - fraction))
    if not 0 < cut < rows:
        raise InvalidInput(
            f"A test fraction of {fraction:g} leaves none of the {rows} rows "
            f"to {'test' if cut else 'learn'} on.",
            "preparation.test_fraction",
        )
    return cut


def signals_of(record: Record, names: list[str], field: str) -> Record:
    """Only these columns, which must exist, be equally long and hold no infinity."""
    require_columns(names, list(record.columns), field)
    columns, rows = {}, record.rows
    for name in names:
        column = np.asarray(record.columns[name], np.float64)
        if column.shape != (rows,):
            raise InvalidInput(
                f"Column {name!r} has {column.size} rows, but the first has {rows}.", field
            )
        # Any other layout, or a read-only one, would have every kernel compiled again.
        columns[name] = column if column.flags.carray else column.copy()
        low, high, _ = extremes(columns[name])
        if low == -math.inf or high == math.inf:
            row = int(np.isinf(column).argmax())
            raise InvalidInput(f"Column {name!r} is infinite at row {row}.", field)
    return replace(record, columns=columns)
