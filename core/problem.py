"""A job's data and options, and all that can be known about them before the search."""

import math
import secrets
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from narxis.core.engine.frame import Frame
from narxis.core.errors import InvalidInput, TooLarge
from narxis.core.kernels.summaries import extremes
from narxis.core.limits import MAX_OUTPUTS, MAX_SEED
from narxis.core.options import JobOptions
from narxis.core.preparation import prepare_for_training
from narxis.core.record import Record
from narxis.core.signals import choose_signals, require_columns
from narxis.core.task import Cost, Task


@dataclass(frozen=True)
class Problem:
    """`test_data` is only scored; it never steers a choice."""

    data: Record
    options: JobOptions
    test_data: Record | None = None


class Checked(NamedTuple):
    """A problem that will not fail for anything its author did."""

    options: JobOptions
    """With the signals, the seed and the defaults filled in. Checking again changes nothing."""
    task: Task
    training: Record
    test: Record | None

    @property
    def cost(self) -> Cost:
        return self.options.algorithm.cost(self.task)


def check(problem: Problem) -> Checked:
    """Prepare the data and resolve the options, or raise `InvalidInput`."""
    given = problem.options
    outputs, inputs = choose_signals(list(problem.data.columns), given.outputs, given.inputs)
    if len(outputs) > MAX_OUTPUTS:
        raise TooLarge(f"A model has at most {MAX_OUTPUTS} outputs. Name fewer.", "outputs")
    seed = secrets.randbelow(MAX_SEED + 1) if given.seed is None else given.seed
    candidates = given.algorithm.resolved_candidates(given.candidates)
    options = given.model_copy(
        update={"inputs": inputs, "outputs": outputs, "seed": seed, "candidates": candidates}
    )
    names = [*outputs, *inputs]
    data = signals_of(problem.data, names, "data")
    test_data = problem.test_data and signals_of(problem.test_data, names, "test_data")
    training, test = prepare_for_training(data, test_data, options.preparation)
    task = Task(Frame.of(training, outputs, inputs), candidates, options.estimator, seed)
    options.algorithm.check(task)
    if options.estimator is not None:
        options.estimator.check(task.frame)
    return Checked(options, task, training, test)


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
    return Record(columns, record.breaks, record.sample_period, record.time, record.counted)
