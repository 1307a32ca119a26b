"""Findings about how signals move in time."""

from itertools import islice, product

import numpy as np
from scipy.linalg.lapack import dpotrf

from narxis.core.arrays import Floats
from narxis.core.data.record import Record
from narxis.core.engine.frame import rows_of
from narxis.core.preparation.check.values import Channel
from narxis.core.schema.data_check import Finding

_STEPS = (5, 10, 20, 50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000)
_FEWEST_ROWS_LEFT = 100
_LOWEST_CORRELATION = 0.95
_LOWEST_INPUT_CORRELATION = 0.8
_LARGEST_MOVE = 0.4

_REGRESSION_ROWS = 2_000
_OUTPUT_LAGS = 4
_LONGEST_DELAY = 40
_SHORTEST_REPORTED = 3
_MOST_PAIRS = 8
_NOTICEABLE = 9.0
_CERTAIN = 30.0


def oversampling(record: Record, outputs: list[Channel], inputs: list[Channel]) -> list[Finding]:
    """The longest step over which every output changes little and no input is lost."""
    suggested = 0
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
    return [Finding(kind="oversampling", signals=names, message=message, suggested_step=suggested)]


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
    moves = moves[~np.isnan(moves)]
    allowed = 2 * (1 - lowest) * channel.ordered.var()
    return bool(moves.size >= _FEWEST_ROWS_LEFT and moves @ moves <= allowed * moves.size)


def dead_times(record: Record, outputs: list[str], inputs: list[str]) -> list[Finding]:
    """Inputs whose effect, in a long linear model, starts later than the usual lags reach."""
    head = record if record.rows <= _REGRESSION_ROWS else record.between(0, _REGRESSION_ROWS)
    reach = min(_LONGEST_DELAY, head.rows // 25)
    if reach < _OUTPUT_LAGS:
        return []
    findings = []
    for output, cause in islice(product(outputs, inputs), _MOST_PAIRS):
        delay = _first_lag(_lagged(head, output, cause, reach), reach)
        if delay >= _SHORTEST_REPORTED:
            message = (
                f"{output!r} first responds to {cause!r} after {delay} samples. Let the lags of "
                f"{cause!r} reach past that, to {delay + 2} or so."
            )
            findings.append(
                Finding(kind="dead_time", signals=[cause, output], message=message, delay=delay)
            )
    return findings


def _lagged(record: Record, output: str, cause: str, reach: int) -> Floats:
    """Rows for 1, the past outputs, the input from lag `reach` down to 0, and the output."""
    count = record.rows - reach
    lagged = np.empty((_OUTPUT_LAGS + reach + 3, count))
    response, drive = record.columns[output], record.columns[cause]
    total = response.sum(), drive.sum()
    whole = not (record.breaks.size or np.isnan(total[0] + total[1]))
    means = np.divide(total, record.rows) if whole else (np.nanmean(response), np.nanmean(drive))
    past_outputs, past_inputs = (
        np.ndarray((reach + 1, count), np.float64, values - mean, strides=(8, 8))
        for values, mean in zip((response, drive), means, strict=True)
    )
    lagged[0] = 1
    lagged[1 : 1 + _OUTPUT_LAGS] = past_outputs[-1 - _OUTPUT_LAGS : -1]
    lagged[1 + _OUTPUT_LAGS : -1] = past_inputs
    lagged[-1] = past_outputs[-1]
    if whole:
        return lagged
    spans = record.stretches([output, cause]) - np.array([0, reach])
    return lagged[:, rows_of(spans[spans[:, 1] > spans[:, 0]])]


def _first_lag(lagged: Floats, reach: int) -> int:
    """The shortest lag that adds to all longer ones, or 0 where the evidence is weak.

    The last row of the Cholesky factor holds what each regressor adds to those before it.
    """
    regressors, rows = lagged.shape
    if rows < 3 * regressors:
        return 0
    gram = lagged @ lagged.T
    gram.flat[:: regressors + 1] *= 1 + 1e-10
    factor, failed = dpotrf(gram, lower=True)
    if failed:
        return 0
    gains = factor[-1, -2 : -3 - reach : -1] ** 2 * ((rows - regressors) / factor[-1, -1] ** 2)
    first = int((gains > _NOTICEABLE).argmax())
    return first if gains[first : first + 2].max() > _CERTAIN else 0
