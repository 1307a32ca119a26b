"""One net on every fold as it is trained further, and its errors on the held-out blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.engine.frame import Frame
from narxis.core.engine.network import Network, Wiring, order_of
from narxis.core.judging.choice import Entry
from narxis.core.judging.folds import SEARCH_ROWS, thinned
from narxis.core.judging.held_out import Trial
from narxis.core.kernels.network import Net
from narxis.core.statespace.descent import Stop, descended, settled
from narxis.core.statespace.finish import finished, run_error, step_error
from narxis.core.statespace.linear_start import LinearStarts
from narxis.core.statespace.samples import Samples, typical_moves
from narxis.core.statespace.trained import Trained, is_affine, unbounded

MOST_SLOPES = 32_000_000
"""Rows x outputs x parameters in one fit. It bounds the memory, and the wait for a stop."""
FINAL_ROWS = 100_000
"""The most that a winner is fitted on."""
_FEWEST_SEARCHED_ROWS = 2_000
"""Several outputs share the rows of a search, down to this many."""
_ROWS_PER_ROW = 4
_FAR_MORE, _LONGEST_FIT = 4, 40
"""With so many times the rows that it was chosen on, a net can afford half as many units again."""
_LOST = 10.0
"""One long run has gone astray if its squared error is so many times that of short ones."""
_RUNS_AWAY = 2.0
"""A net whose squared error grows by more than this without its bounds has left their reach."""


class Stage(NamedTuple):
    added: int
    """Units."""
    strength: float
    """Of the prior."""
    iterations: int


@dataclass(frozen=True, eq=False)
class Course:
    """What the tracks with one wiring share."""

    frame: Frame
    trial: Trial
    wiring: Wiring
    window: int
    predicts: bool
    """Whether nets are fitted to their one-step errors, where a free run would mislead."""
    effort: float
    charge: float
    stop: Stop

    @cached_property
    def moves(self) -> Floats:
        return typical_moves(self.frame, self.wiring)

    def sampled(self, frame: Frame, rows: float) -> Samples:
        history = self.wiring.longest_lag + self.window
        return Samples.of(thinned(frame, history, int(rows)), self.wiring, self.moves)

    @cached_property
    def samples(self) -> list[Samples]:
        """Of each fold that holds something out."""
        rows = max(SEARCH_ROWS * self.effort / self.wiring.outputs, _FEWEST_SEARCHED_ROWS)
        return [self.sampled(fold.training, rows) for fold in self.trial.folds if fold.held_out]

    @cached_property
    def starts(self) -> list[LinearStarts]:
        return [LinearStarts(samples, self.predicts) for samples in self.samples]

    def advanced(self, trained: Trained, stage: Stage) -> Trained:
        return descended(trained, stage.strength, stage.iterations, self.predicts, self.stop)

    def carried_over(self, net: Net, samples: Samples, stage: Stage) -> Trained:
        """A net with bounds, on samples that it has not seen. It keeps the bounds if it needs them.

        A run that falls into a false resting place gives no slope that leads out of it. Short runs
        do, so then it is first trained on those.
        """
        held = settled(Trained.from_rest(net, samples), self.stop)
        pieces = settled(Trained.from_rest(net, samples.in_pieces()), self.stop)
        if held.squares > _LOST * pieces.squares:
            mended = self.advanced(pieces.whitened(), stage).net
            mended_run = settled(Trained.from_rest(mended, samples), self.stop)
            held = min(held, mended_run, key=lambda one: one.squares)
        free = replace(held, net=unbounded(held.net))
        return free if free.squares <= _RUNS_AWAY * held.squares else held

    def on_all_data(self, trained: Trained, stage: Stage) -> Network:
        """Trained further, unless that makes its run from a warm-up worse."""
        before, net = finished(trained, self.window, tracking=True), trained.bounded()
        if self.stop():
            return before
        size = (net.weights.size + net.ridges.size + net.gain.size) * self.wiring.outputs
        samples = self.sampled(self.frame, min(MOST_SLOPES / size, FINAL_ROWS))
        further = self.advanced(self.carried_over(net, samples, stage).whitened(), stage)
        units = len(net.ridges)
        if units and samples.rows >= _FAR_MORE * trained.samples.rows:
            more = Stage(0, stage.strength / _FAR_MORE, _LONGEST_FIT)
            rng = np.random.default_rng(units)
            grown = further.whitened().grown(
                net.shapes[: (units + 1) // 2].tolist(), rng, is_affine(net)
            )
            further = self.advanced(grown, more)
        after = finished(further, self.window, tracking=True)
        error = step_error if self.predicts else run_error
        return min(after, before, key=lambda network: error(network, samples.frame))

    @property
    def work_in_rows(self) -> int:
        """The rows of a regression that take as long as one iteration of a small net."""
        return self.samples[0].targets.size * _ROWS_PER_ROW


class Snapshot(NamedTuple):
    """A track after one stage. Each fold has a net and the starts of its segments."""

    track: "Track"
    stage: Stage
    folds: list[tuple[Net, Floats]]

    @property
    def order(self) -> int:
        return order_of(self.folds[0][0])

    @property
    def units(self) -> int:
        return len(self.folds[0][0].ridges)

    def trained(self) -> list[Trained]:
        pairs = zip(self.folds, self.track.course.samples, strict=True)
        return [Trained(net, samples, starts) for (net, starts), samples in pairs]

    def networks(self, tracking: bool) -> list[Network]:
        return [finished(one, self.track.course.window, tracking) for one in self.trained()]

    def entrant(self, fold: int) -> Network:
        """From that fold's net."""
        network = self.track.course.on_all_data(self.trained()[fold % len(self.folds)], self.stage)
        return replace(network, prior=self.stage.strength)


Step = Entry[Snapshot]


class Units(NamedTuple):
    """What a track adds to its nets."""

    shapes: Sequence[int] = ()
    """In turn."""
    affine: bool = False


NO_UNITS = Units()


class Track:
    """New units take their directions from `seed`."""

    def __init__(self, course: Course, units: Units = NO_UNITS, seed: Sequence[int] = ()) -> None:
        self.course, self.units, self._seed = course, units, seed
        self.steps: list[Step] = []

    @property
    def best(self) -> Step:
        return min(self.steps, key=lambda step: step.merit)

    def advance(self, stage: Stage, starts: Sequence[Trained] = ()) -> None:
        """From `starts`, one for each fold, or else from the last step."""
        folds = []
        for trained in starts or self.steps[-1].source.trained():
            trained, held = trained.whitened(), len(trained.net.ridges)
            if stage.added:
                shapes = np.resize(self.units.shapes, held + stage.added)[held:].tolist()
                rng = np.random.default_rng([*self._seed, held])
                trained = trained.grown(shapes, rng, self.units.affine)
            trained = self.course.advanced(trained, stage)
            folds.append((trained.net, trained.starts))
        snapshot, trial = Snapshot(self, stage, folds), self.course.trial
        self._record(snapshot, trial.all_errors(snapshot.networks(tracking=False)))

    def _record(self, snapshot: Snapshot, errors: Floats) -> None:
        size = snapshot.order + snapshot.units
        self.steps.append(Entry(snapshot, errors, size, self.course.charge, not snapshot.units))

    def state(self) -> list[Any]:
        return [
            [
                step.source.stage,
                step.errors.tolist(),
                [[part.tolist() for part in (*net, starts)] for net, starts in step.source.folds],
            ]
            for step in list(self.steps)
        ]

    def restore(self, state: list[Any]) -> None:
        for stage, errors, saved in state:
            self._record(
                Snapshot(self, Stage(*stage), list(map(_restored, saved))), np.array(errors)
            )


def _restored(saved: list[Any]) -> tuple[Net, Floats]:
    weights, ridges, shapes, bounds, gain, starts = map(np.array, saved)
    ridges = ridges.reshape(shapes.size, weights.shape[1] - shapes.size)
    return Net(weights, ridges, shapes.astype(np.int64), bounds.reshape(-1, 3), gain), starts
