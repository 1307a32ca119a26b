"""The whole of `auto`: a race for each output, then one against coupled equations."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from narxis.core.auto.anchor import Anchor, Anchored
from narxis.core.auto.entrants import challengers, linear_orders
from narxis.core.auto.finish import Finish
from narxis.core.auto.joint import Coupled, Separate
from narxis.core.auto.lags import LONGEST_ORDER
from narxis.core.auto.race import Race, lowest, steps_of
from narxis.core.auto.routes import Linear, Model, linear_model, refined
from narxis.core.auto.scope import Scope
from narxis.core.auto.standings import Standings
from narxis.core.auto.step_test import simple_model
from narxis.core.auto.track import Step
from narxis.core.engine.equations import Equations, TamedOnDemand
from narxis.core.engine.taming import box_of
from narxis.core.estimators.simulation_error import SimulationError
from narxis.core.judging.choice import EXACT_ERROR, chosen
from narxis.core.judging.folds import folds, thinned
from narxis.core.judging.held_out import Trial
from narxis.core.judging.horizon import LOST, is_sensitive, tracking_horizon, usual_horizon
from narxis.core.judging.probes import Failures, Probes
from narxis.core.progress.monitor import Monitor
from narxis.core.search.dynamics import Dynamics
from narxis.core.search.task import Proposal, Task

FIT_ROWS = 250_000
"""The rows that the winner's coefficients are fitted on."""
_ESTABLISHED = 0.75
"""The repeatability at which a sparse structure counts as the plant's own."""
_FITTING = 0.4
"""Below this repeatability, a model's faults outweigh the bias that feedback gives a free run."""
_INTEGRATOR_RUNS, _SHORTEST_RUN = 25, 60
"""An integrator is judged on runs of this share of the record, and no fewer rows."""
_MOST_PROBED = 60
"""Nonlinear models. If so many fail the probes, a linear one wins."""
_RACES = 0.9
"""Their share of the work."""


class AutoSearch:
    def __init__(self, task: Task, effort: float, monitor: Monitor, standings: Standings) -> None:
        self._task, self._effort, self._monitor = task, effort, monitor
        self._standings = standings
        frame = task.frame
        outputs = range(frame.outputs)
        self._scopes = [Scope(task, output, check_in=monitor.check_in) for output in outputs]
        for scope in self._scopes:
            scope.require_linear_terms()
        self._coupled = [
            Scope(task, output, True, monitor.check_in) for output in outputs if frame.outputs > 1
        ]
        self._warmup = max(scope.warmup for scope in self._scopes + self._coupled)
        self._folds = folds(frame, self._warmup, effort)
        self._frame = thinned(frame, self._warmup, FIT_ROWS)
        rows = self._frame.rows(0)
        self._spread = np.array([self._frame.series[o][rows].std() or 1.0 for o in outputs])
        self._boxes = [box_of(fold.training) for fold in self._folds]
        estimator = task.estimator
        self._fits = (
            (False, True) if estimator is None else (isinstance(estimator, SimulationError),)
        )
        self._anchors: list[Anchor] = []

    def run(self) -> Proposal:
        monitor, count = self._monitor, len(self._scopes)
        finish = Finish(
            self._task,
            self._frame,
            self._folds[-1].training,
            self._scopes,
            self._anchors,
            self._running,
            lambda model: not self._failures(model).alike,
            monitor.part("noise", _RACES, _RACES, "auto"),
        )
        if self._task.facts.step_test and True in self._fits:
            return finish.step_test(
                [simple_model(self._frame, scope, monitor.stopped) for scope in self._scopes]
            )
        share = _RACES / (count + bool(self._coupled))
        parts = [monitor.part(str(o), o * share, (o + 1) * share) for o in range(count)]
        for scope, part in zip(self._scopes, parts, strict=True):
            self._anchors.append(
                Anchor(scope, self._folds, self._effort, part.part("anchor", 0, 0.1, "auto"))
            )
        trial = Trial(self._folds, self._warmup, self._spread, self._usual_horizon())
        races = [
            self._race(trial, anchor, part.part("race", 0.1, 1))
            for anchor, part in zip(self._anchors, parts, strict=True)
        ]
        if horizon := self._shorter_horizon(trial, races):
            trial, again = replace(trial, horizon=horizon), monitor.part("again", _RACES, _RACES)
            races = [
                self._race(trial, one, again.part(str(o), 0, 1))
                for o, one in enumerate(self._anchors)
            ]
        winners = tuple(self._winner(trial, race) for race in races)
        self._standings.winners.update(enumerate(winners))
        joint: list[Sequence[Step]] = [winners]
        if self._coupled:
            race = self._couple(
                trial, winners, monitor.part("coupled", share * count, _RACES, "auto")
            )
            if isinstance((best := self._winner(trial, race)).source[0].route, Separate):
                joint.append([lowest([t for t in race.tracks if t is not best.source[0]])])
            else:
                joint.insert(0, [best])
        return finish.race(trial, races, winners, joint)

    def _running(self, fold: int, model: Model) -> Dynamics:
        training = self._folds[fold].training
        if self._task.treatments.continuation is False:
            return Equations(training, model)
        return TamedOnDemand(training, self._boxes[fold], model)

    def _usual_horizon(self) -> int | None:
        if self._task.facts.in_loop and (
            self._task.treatments.feedback
            or min(anchor.repeatability for anchor in self._anchors) >= _FITTING
        ):
            return 1
        if self._task.facts.integrating:
            # Over a whole block, the random walk of its disturbances would outweigh the model.
            return max(self._frame.samples // _INTEGRATOR_RUNS, _SHORTEST_RUN, self._warmup)
        return usual_horizon(self._frame, self._warmup)

    def _shorter_horizon(self, trial: Trial, races: list[Race]) -> int | None:
        """Where no model could track, and the sparse one says that no run could."""
        wanted, training, horizons = self._task.treatments.horizon, self._folds[-1].training, []
        if wanted is False or trial.horizon == 1 or self._monitor.stopped():
            return None
        for anchor, race in zip(self._anchors, races, strict=True):
            model = self._running(len(self._folds) - 1, [anchor.on(training)])
            on = model, training, self._warmup, self._spread
            if wanted or (lowest(race.tracks).error > LOST and is_sensitive(*on)):
                horizons.append(tracking_horizon(*on))
        shortest = min(filter(None, horizons), default=None)
        return shortest if shortest and shortest < (trial.horizon or math.inf) else None

    @cached_property
    def _probes(self) -> Probes:
        return Probes(self._frame, self._warmup, np.random.default_rng(self._task.seed))

    @cached_property
    def _linear(self) -> Model:
        """How far a plausible input takes this model is how far any may go."""
        training, stop = self._folds[-1].training, self._monitor.stopped
        starts = [
            linear_model(training, one, one.linear_terms(2) or one.linear_terms(LONGEST_ORDER))
            for one in self._scopes
        ]
        return [refined(training, start, None, stop) for start in starts]

    def _failures(self, model: Model) -> Failures:
        """Of the terms alone. The continuation bounds a wrong model, but does not make it right."""
        self._monitor.check_in()
        linear = [self._linear[equation.output] for equation in model]
        return self._probes.failures(Equations(self._frame, model), Equations(self._frame, linear))

    def _winner(self, trial: Trial, race: Race) -> Step:
        stop, probed = self._monitor.stopped, itertools.count()

        def passes(entry: Step) -> bool:
            track, step = entry.source
            if not isinstance(track.route, Linear | Separate) and next(probed) >= _MOST_PROBED:
                return False
            return isinstance(track.route, Separate) or not any(
                self._failures(track.entrant(step, stop))
            )

        # A plant that needs a short horizon may well run away with no controller.
        driven = len(self._frame.names) > self._frame.outputs
        return chosen(
            steps_of(race.tracks),
            bool if driven and trial.horizon and not self._task.facts.integrating else passes,
        )

    def _race(self, trial: Trial, anchor: Anchor, monitor: Monitor) -> Race:
        scope, race = anchor.scope, Race(trial, self._running, self._effort, monitor)
        self._standings.races.setdefault(scope.output, []).append(race)
        horizon = None if trial.horizon == 1 else trial.horizon
        orders = linear_orders(scope, self._folds[-1].training.rows(self._warmup).size)
        anchored = race.run_whole(
            [Anchored(fit, horizon, scope, anchor) for fit in self._fits],
            trial.horizon == 1 or anchor.repeatability >= _ESTABLISHED,
        )
        linear = race.run_whole([Linear(fit, horizon, scope, orders) for fit in self._fits])
        if lowest(anchored).error > EXACT_ERROR and not monitor.stopped():
            order = orders[chosen(steps_of(linear[-1:])).source[1]]
            routes = challengers(scope, order, len(self._folds) == 1, self._effort, horizon)
            samples = sum(fold.training.samples for fold in self._folds if fold.held_out)
            race.run_in_rounds(
                [r for r in routes if r.by_free_run in self._fits and r.can_run(samples)]
            )
        return race

    def _couple(self, trial: Trial, winners: tuple[Step, ...], monitor: Monitor) -> Race:
        count, horizon = len(winners), winners[0].source[0].route.horizon
        anchors = tuple(
            Anchor(
                scope, self._folds, self._effort, monitor.part(str(o), o / count, (o + 1) / count)
            )
            for o, scope in enumerate(self._coupled)
        )
        self._anchors += anchors
        race = Race(trial, self._running, self._effort, monitor.part("race", 1, 1))
        separate = all(winner.established for winner in winners)
        race.run_whole([Separate(False, horizon, winners, trial)], separate)
        repeatable = min(anchor.repeatability for anchor in anchors) >= _ESTABLISHED
        race.run_whole([Coupled(fit, horizon, anchors) for fit in self._fits], repeatable)
        return race
