"""Prediction intervals, from the errors that each horizon gave on the training data.

Measuring the errors assumes nothing about where the noise enters, so it serves equation noise,
output noise and plain model error alike.
"""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from narxis.core.arrays import Floats, Ints
from narxis.core.assessment.scoring import Assessment
from narxis.core.kernels.summaries import extremes
from narxis.core.schema.model import ErrorGrowth

_EDGES = np.array([0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512, 1024, 2048])
_FEWEST_RUNS, _MOST_RUNS = 256, 4096
_SHORT_RUN = 4
_FEWEST_LONG_RUNS = 8
_WIDEST_MISS = 2
"""In ranges of the output."""
_GOLDEN = (math.sqrt(5) - 1) / 2


@lru_cache(maxsize=8)
def _plan(runs: int) -> tuple[Floats, Ints]:
    """Each run's place in the record, from 0 to 1, and its length.

    Half the runs go on to twice the length, and so on, so each doubling of the horizon costs the
    same. The golden ratio spreads the runs of every length evenly.
    """
    rank = np.arange(runs)
    doublings = np.log2(runs / np.maximum(rank + 1, _FEWEST_LONG_RUNS)).astype(np.int64)
    return np.asarray(rank * _GOLDEN % 1, np.float64), _SHORT_RUN << doublings


def error_growth(training: Assessment) -> list[ErrorGrowth | None]:
    """For each output, the error against the horizon; None where the residuals blow up."""
    frame, spans = training.frame, training.spans
    errors = [own for own in training.residuals if own is not None]
    if len(errors) < frame.outputs or not len(spans):
        return [None] * frame.outputs
    sizes = spans[:, 1] - spans[:, 0]
    ends = sizes.cumsum()
    rows = int(ends[-1])
    places, lengths = _plan(min(max(_FEWEST_RUNS, 1 << (rows // 64).bit_length()), _MOST_RUNS))
    positions = (places * rows).astype(np.int64)
    span = ends.searchsorted(positions, side="right")
    remaining = ends[span] - positions
    # Horizons near the length of the record have too few different runs to tell anything.
    lengths = np.minimum(np.minimum(lengths, remaining), max(rows // 4, 1))
    measured = frame.series[: frame.outputs]
    # A rare run that diverges counts as a wide miss, and does not swamp the others.
    miss = np.array([_WIDEST_MISS * (high - low) for low, high, _ in map(extremes, measured)])
    runs = spans[span, 1] - remaining, lengths
    squares = training.model.squared_errors(frame, errors, runs, miss)
    counts = np.bincount(lengths)[:0:-1].cumsum()[::-1]
    edges = _EDGES[: _EDGES.searchsorted(counts.size)]
    pooled = np.sqrt(np.add.reduceat(squares, edges, axis=1) / np.add.reduceat(counts, edges))
    steps = [*edges[1:].tolist(), counts.size]
    return [
        _growth(steps, pooled[output].tolist(), training, output, rows)
        for output in range(frame.outputs)
    ]


def _growth(
    steps: list[int], pooled: list[float], training: Assessment, output: int, rows: int
) -> ErrorGrowth:
    scores, terms = training.scores[output], training.model.sizes[output]
    pooled[0] = scores.one_step.rmse or 0.0
    # Errors on new data exceed those on the fitted rows by about Akaike's final prediction factor.
    optimism = math.sqrt((rows + terms) / max(rows - terms, 1))
    free_run = scores.free_run.rmse
    return ErrorGrowth(
        steps=steps,
        rmse=[optimism * rmse for rmse in pooled],
        beyond=None if free_run is None else optimism * max(free_run, pooled[-1]),
    )


def half_widths(growth: ErrorGrowth, horizons: Ints, level: float) -> Floats:
    """Half the interval at each horizon; NaN where the spread is not known."""
    spreads = np.array([*growth.rmse, math.nan if growth.beyond is None else growth.beyond])
    widths = -NormalDist().inv_cdf((1 - level) / 2) * spreads
    return np.asarray(widths[np.searchsorted(growth.steps, horizons)])
