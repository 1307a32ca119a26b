"""Run the routes for one output, giving more work to those that do well on held-out blocks."""

import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.auto.anchor import Anchor, Anchored
from narxis.core.auto.entrants import challengers, linear_orders
from narxis.core.auto.routes import FromFamily, Grown, Linear, Route
from narxis.core.auto.scope import Scope
from narxis.core.auto.track import Track
from narxis.core.engine.threads import in_parallel
from narxis.core.judging.folds import Fold
from narxis.core.progress.monitor import Monitor

EXACT_ERROR = 1e-9
_COST_PER_TERM = 0.005
_ANCHOR_BONUS = 0.12
_FREE_RUN_COST = 1.01
_FULL_LINEAR_FREE_RUN_COST = 1.1
"""With every lag present, the free run leaves poles and zeros free to cancel by luck."""
_SHAPE_COST = 1.03
_PATIENCE = 6
_REPEATABLE = 0.9
_SHORT = 8
_ROUNDS = ((14, math.inf), (24, 6), (40, 3), (64, 2), (100, 1), (150, 1))
"""The size that each round may reach, and how many routes go on to it at effort 1."""


class Entry(NamedTuple):
    """One step of one route."""

    merit: float
    """The held-out error with allowances for size and route. Lowest wins."""
    error: float
    track: Track
    step: int


def repeatability(track: Track) -> float:
    """How far the floating search found the same terms in every fold; 0 for other routes."""
    return track.route.anchor.repeatability if isinstance(track.route, Anchored) else 0.0


def looks_true(track: Track) -> bool:
    """Every fold found the same few terms. Many would be a series for some other function."""
    return repeatability(track) >= _REPEATABLE and track.sizes[0] <= _SHORT


def size_allowance(size: float, rows: int, effort: float) -> float:
    """What a model's error is multiplied by for its size. Rows and effort both lower it."""
    return float((1 + _COST_PER_TERM * (min(1000 / rows, 1) / max(effort, 1)) ** 0.5) ** size)


class Race:
    """`by_free_run` limits the routes to one kind of fit."""

    def __init__(
        self,
        scope: Scope,
        folds: list[Fold],
        warmup: int,
        spread: Floats,
        by_free_run: bool | None,
        effort: float,
        monitor: Monitor,
    ) -> None:
        self.scope, self._folds, self._warmup, self._spread = scope, folds, warmup, spread
        self._fits = (False, True) if by_free_run is None else (by_free_run,)
        self._effort, self._monitor = effort, monitor
        self._rows = folds[-1].training.rows(warmup).size
        self._long = len(folds) == 1
        self._saved = monitor.restore() or {}
        self._reporting = threading.Lock()
        self._ceiling: Floats | None = None
        self._settled = False
        """Whether one structure looks true, so that others must soon show promise."""
        self.tracks: list[Track] = []
        self.linear: list[Track] = []
        self.anchored: list[Track] = []

    def run(self, anchor: Anchor) -> None:
        monitor, scope = self._monitor, self.scope
        orders = linear_orders(scope, self._rows)
        linear = self._enter([Linear(scope, fit, orders) for fit in self._fits])
        fixed = self._enter([Anchored(scope, fit, anchor) for fit in self._fits])
        self.linear, self.anchored = linear, fixed
        for track in fixed + linear:
            # Even a job that is stopped at once needs one model.
            while (not track.errors or not monitor.stopped()) and track.advance(monitor.stopped):
                pass
        # One wild block should not hide what a route does on the others.
        baseline = self.best(linear)
        errors = np.minimum(baseline.track.errors[baseline.step], 1e3)
        self._ceiling = 2 * np.maximum(errors, errors.mean())
        self._settled = looks_true(fixed[0])
        if self.best(fixed).error > EXACT_ERROR:
            order = orders[self.best(linear[-1:]).step]
            routes = challengers(scope, order, self._long, self._effort)
            self._rounds(self._enter([route for route in routes if len(route.dictionary)]))
        monitor.keep(self._state())

    def _enter(self, routes: Sequence[Route]) -> list[Track]:
        tracks = []
        for route in {route.name: route for route in routes}.values():
            if route.by_free_run in self._fits:
                tracks.append(Track(route, self._folds, self._warmup, self._spread))
                if route.name in self._saved:
                    tracks[-1].restore(self._saved[route.name])
        self.tracks += tracks
        return tracks

    def _state(self) -> dict[str, object]:
        return self._saved | {track.route.name: track.state() for track in self.tracks}

    def _rounds(self, tracks: list[Track]) -> None:
        largest = min(self._rows / 8, max(40, math.sqrt(self._rows * self._effort) * 0.8))
        rounds = [(size, places) for size, places in _ROUNDS if size < 1.6 * max(largest, 9)]
        # On a long record, a route that starts slowly can still be the best at a hundred terms.
        breadth = math.sqrt(self._effort) * (1.6 if self._long else 1)
        for number, (size, places) in enumerate(rounds):
            ranked = sorted(tracks, key=lambda t: self.best([t]).merit) if number else tracks
            tracks = ranked[: int(min(places * breadth + 0.5, len(ranked)))]
            part = self._monitor.part("", number / len(rounds), (number + 1) / len(rounds))
            going = self._round(tracks, min(size, largest), part)
            tracks = [track for track, on in zip(tracks, going, strict=True) if on]

    def _round(self, tracks: list[Track], size: float, part: Monitor) -> list[bool]:
        """Advance each track to `size` terms; says which are still improving."""
        done = [0.0] * len(tracks)

        def run(index: int) -> bool:
            track, going = tracks[index], True
            while going and (len(track.sizes) < 4 or track.sizes[-1] < size):
                going = not part.stopped() and track.advance(part.stopped) and self._alive(track)
                done[index] = min(track.sizes[-1] / size, 1.0) if going else 1.0
                with self._reporting:
                    steps = sum(len(other.sizes) for other in self.tracks)
                    part.advance(sum(done) / len(done), "auto", steps, self._lowest_error())
                    self._monitor.checkpoint(self._state)
            track.rest()
            return going

        # Short records spend their time in Python, where threads only get in each other's way.
        if self._long:
            return in_parallel(run, len(tracks))
        return [run(index) for index in range(len(tracks))]

    def _lowest_error(self) -> float:
        return min(error for track in self.tracks for error in track.mean_errors[-3:])

    def convergence(self) -> list[float]:
        """The lowest held-out error among the routes' first steps, first two steps, and so on."""
        lowest = np.full(max(len(track.errors) for track in self.tracks), np.inf)
        for track in self.tracks:
            for step, error in enumerate(track.mean_errors):
                lowest[step] = min(lowest[step], error)
        return list(np.minimum.accumulate(lowest).tolist())

    def _alive(self, track: Track) -> bool:
        steps = len(track.errors)
        patience = (
            _PATIENCE * math.sqrt(self._effort) / (1 if isinstance(track.route, Grown) else 2)
        )
        if self._settled and self.best([track]).merit > self.best(self.anchored).merit:
            patience /= 3
        return steps - 1 - self.best([track]).step < patience and steps < 150

    def entries(self, track: Track) -> list[Entry]:
        route = track.route
        errors = np.maximum(np.minimum(track.errors, 1e3), EXACT_ERROR / 2)
        if self._ceiling is not None:
            errors = np.minimum(errors, self._ceiling)
        steady = errors
        if isinstance(route, Grown):
            # A step that is only lucky is seldom followed by another.
            steady = np.sqrt(errors * np.vstack((errors[1:], errors[-1:])))
        allowance = 1 - _ANCHOR_BONUS * repeatability(track) ** 3
        if isinstance(route, FromFamily) and route.family.transforms:
            allowance = _SHAPE_COST
        if route.by_free_run:
            allowance *= _FULL_LINEAR_FREE_RUN_COST if isinstance(route, Linear) else _FREE_RUN_COST
        merits = (
            allowance
            * steady.mean(axis=1)
            * size_allowance(1, self._rows, self._effort) ** np.array(track.sizes)
        )
        return [
            Entry(float(merit), track.mean_errors[step], track, step)
            for step, merit in enumerate(merits)
        ]

    def ranked(self, tracks: list[Track]) -> list[Entry]:
        entries = [entry for track in tracks if track.errors for entry in self.entries(track)]
        return sorted(entries, key=lambda entry: entry.merit)

    def best(self, tracks: list[Track]) -> Entry:
        return self.ranked(tracks)[0]
