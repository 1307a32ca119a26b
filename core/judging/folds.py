"""Split the training data into blocks to learn from and blocks to be judged on."""

from typing import NamedTuple

import numpy as np

from narxis.core.arrays import Ints
from narxis.core.engine.frame import Frame, cut

SEARCH_ROWS = 16_000
"""The rows of a long record that structures are selected on, at effort 1."""
BLOCKS = 4
ROTATED_UP_TO = 4000
_FORECAST_HORIZON = 12


class Fold(NamedTuple):
    training: Frame
    held_out: list[Frame]


def part(spans: Ints, start: float, stop: float) -> Ints:
    """The spans' rows from one share of their total to another."""
    lengths = spans[:, 1] - spans[:, 0]
    before = np.cumsum(lengths) - lengths
    bounds = np.round(np.array([start, stop]) * lengths.sum()).astype(np.int64)
    clipped = spans[:, :1] + np.clip(bounds - before[:, np.newaxis], 0, lengths[:, np.newaxis])
    return np.asarray(clipped[clipped[:, 1] > clipped[:, 0]])


def _pieces(frame: Frame, warmup: int, shares: list[tuple[float, float]]) -> Frame:
    spans = frame.spans(warmup)
    return frame.pieces(np.vstack([part(spans, *share) for share in shares]), warmup)


def thinned(frame: Frame, warmup: int, most: int) -> Frame:
    """The frame, or evenly spread blocks of it with about `most` rows in all."""
    share = most / frame.rows(warmup).size
    if share >= 1:
        return frame
    return _pieces(frame, warmup, [(block / 8, (block + share) / 8) for block in range(8)])


def in_runs(frame: Frame, warmup: int) -> Frame:
    """A series with no input forgets its start, so it is judged by short forecasts."""
    if len(frame.names) > frame.outputs:
        return frame
    return frame.pieces(cut(frame.spans(warmup), _FORECAST_HORIZON), warmup)


def folds(frame: Frame, warmup: int, effort: float) -> list[Fold]:
    """The last fold's training data gives the models that can win.

    A short record holds out each block in turn, and then trains on everything. A long one trains
    once, on a sample, and holds out blocks that lie between the sampled ones.
    """
    rows, most = frame.rows(warmup).size, int(SEARCH_ROWS * effort)

    def held_out(start: float, stop: float) -> Frame:
        return in_runs(_pieces(frame, warmup, [(start, stop)]), warmup)

    if rows <= ROTATED_UP_TO:
        count = BLOCKS if effort < 2 else BLOCKS + 2
        edges = [(block / count, (block + 1) / count) for block in range(count)]
        rotated = [
            Fold(_pieces(frame, warmup, [(0, start), (stop, 1)]), [held_out(start, stop)])
            for start, stop in edges
        ]
        return [*rotated, Fold(frame, [])]
    learn, judge = min(0.72, most / rows) / BLOCKS, min(0.28, most / rows) / BLOCKS
    starts = [block / BLOCKS for block in range(BLOCKS)]
    training = _pieces(frame, warmup, [(start, start + learn) for start in starts])
    return [Fold(training, [held_out(start + learn, start + learn + judge) for start in starts])]
