"""Records that are sampled far faster than the plant moves."""

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.data.record import Record
from narxis.core.preparation.check.case import Case
from narxis.core.preparation.check.channel import Channel
from narxis.core.schema.data_check import Finding

_STEPS = (5, 10, 20, 50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000)
_FEWEST_ROWS_LEFT = 100
_LOWEST_CORRELATION = 0.95
_LOWEST_INPUT_CORRELATION = 0.8
_LARGEST_MOVE = 0.4


def oversampling(case: Case) -> list[Finding]:
    """The longest step over which every output changes little and no input is lost."""
    outputs, inputs = (
        [*map(case.channel, case.varying(names))] for names in (case.outputs, case.inputs)
    )
    record, suggested = case.clean, 0
    for step in _STEPS:
        enough = outputs and record.rows >= step * _FEWEST_ROWS_LEFT
        if not (enough and all(_changes_little(record, output, step) for output in outputs)):
            break
        if suggested and not all(
            _correlated(_moves(record, cause, step), cause, _LOWEST_INPUT_CORRELATION)
            for cause in inputs
        ):
            break
        suggested = step
    if not suggested:
        return []
    message = (
        f"The response barely changes within {suggested} samples, so its own past will hide the "
        f"effect of the inputs. Try preparation.decimate = {suggested}."
    )
    names = [output.name for output in outputs]
    return [
        Finding(
            kind="oversampling",
            signals=names,
            message=message,
            action="Nothing.",
            suggested_step=suggested,
        )
    ]


def _changes_little(record: Record, output: Channel, step: int) -> bool:
    """Correlation alone would also blame a fast system whose input is held for long."""
    moves = _moves(record, output, step)
    low, high = output.bulk
    leaps = np.count_nonzero(moves > _LARGEST_MOVE * (high - low)) > moves.size / 1000
    return not leaps and _correlated(moves, output, _LOWEST_CORRELATION)


def _moves(record: Record, channel: Channel, step: int) -> Floats:
    """Those within one experiment."""
    moves = channel.moves(step)
    if not record.breaks.size:
        return moves
    starts = channel.rows[: moves.size]
    parts = record.breaks.searchsorted([starts, starts + step], "right")
    return np.compress(parts[0] == parts[1], moves)


def _correlated(moves: Floats, channel: Channel, lowest: float) -> bool:
    moves = moves[~np.isnan(moves)] / channel.spread
    allowed = 2 * (1 - lowest)
    return bool(moves.size >= _FEWEST_ROWS_LEFT and moves @ moves <= allowed * moves.size)
