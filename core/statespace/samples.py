"""The training data as a net sees it: standardised, with each input after its dead time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from narxis.core.arrays import Floats, Ints
from narxis.core.engine.frame import Frame, cut, rows_of
from narxis.core.engine.network import Wiring
from narxis.core.search.task import Task

_EARLIER = 2
"""A slow start can pass for a dead time, so an input comes in this much before it."""
_BRIDGED = 4
"""Dead times of one input that lie this close share a lag, and the states make up the rest."""
_MOST_PIECES, _SHORTEST_PIECE = 50, 50


def wiring_of(task: Task, longest_lag: int) -> Wiring:
    """Every input that varies and repeats no other, with no lag above the given one."""
    frame, facts = task.frame, task.facts
    rows, outputs = frame.rows(0), frame.names[: frame.outputs]
    spreads = np.array([series[rows].std() for series in frame.series[: len(frame.names)]])
    taps: list[tuple[int, int]] = []
    for signal, name in enumerate(frame.names[frame.outputs :], frame.outputs):
        if name in facts.repeated or not np.ptp(frame.series[signal][rows]):
            continue
        first = int(name in facts.answering)
        delays = [facts.delays.get((output, name), 0) - _EARLIER for output in outputs]
        for lag in sorted(max(delay * (delay <= longest_lag), first) for delay in delays):
            if not taps or taps[-1] < (signal, lag - _BRIDGED):
                taps.append((signal, lag))
    signals = np.array([*range(frame.outputs), *(signal for signal, _ in taps)])
    centres = np.array([frame.series[signal][rows].mean() for signal in signals])
    return Wiring(signals, centres, spreads[signals], np.array([lag for _, lag in taps], np.int64))


def typical_moves(frame: Frame, wiring: Wiring) -> Floats:
    """The RMS step of each standardised output that integrates; 1 for the others."""
    rows, moves = frame.rows(1), np.ones(wiring.outputs)
    for output in wiring.integrating:
        steps = frame.series[output][rows] - frame.series[output][rows - 1]
        moves[output] = np.sqrt(np.mean(steps**2)) / wiring.scales[output] or 1.0
    return moves


class Samples(NamedTuple):
    """Arrays are rows x signals. The target for an integrating output is its step.

    A stable model of the steps is far easier to fit than their sum, whose errors never die away.
    """

    frame: Frame
    wiring: Wiring
    moves: Floats
    """What each output's target was divided by."""
    inputs: Floats
    targets: Floats
    edges: Ints
    """Of the segments, each of which has a starting state of its own."""

    @classmethod
    def of(cls, frame: Frame, wiring: Wiring, moves: Floats) -> "Samples":
        spans = frame.spans(max(wiring.longest_lag, bool(wiring.integrating)))
        rows, values = rows_of(spans), wiring.standardised(frame.series)
        targets, summed = values[: wiring.outputs, rows], list(wiring.integrating)
        targets[summed] -= values[summed][:, rows - 1]
        inputs = [
            own[rows - lag] for own, lag in zip(values[wiring.outputs :], wiring.lags, strict=True)
        ]
        return cls(
            frame,
            wiring,
            moves,
            _by_row(inputs, rows.size),
            _by_row(list(targets), rows.size) / moves,
            np.append(0, np.diff(spans).cumsum()),
        )

    @property
    def rows(self) -> int:
        return len(self.targets)

    def in_pieces(self) -> "Samples":
        spans = np.column_stack((self.edges[:-1], self.edges[1:]))
        pieces = cut(spans, max(self.rows // _MOST_PIECES, _SHORTEST_PIECE))
        return self._replace(edges=np.append(pieces[:, 0], self.rows))

    def with_history(self, lags: int) -> Ints:
        """The rows that have so many before them in their segment."""
        spans = np.column_stack((self.edges[:-1] + lags, self.edges[1:]))
        return rows_of(spans[spans[:, 1] > spans[:, 0]])


def _by_row(series: Sequence[Floats], rows: int) -> Floats:
    return np.ascontiguousarray(np.reshape(series, (-1, rows)).T)
