"""The whole of `auto`: a race for each output, then one model from their winners."""

from itertools import compress

import numpy as np

from narxis.core.auto.anchor import Anchor, Anchored
from narxis.core.auto.assembly import Assembly, reason
from narxis.core.auto.finish import as_it_stands, ordered
from narxis.core.auto.judge import Decision, judge
from narxis.core.auto.race import EXACT_ERROR, Race, size_allowance
from narxis.core.auto.routes import Route, least_squares, refined
from narxis.core.auto.scope import Scope
from narxis.core.engine.equations import Equations
from narxis.core.engine.prediction import process_part
from narxis.core.engine.terms import Polynomial, longest_lag
from narxis.core.estimators.base import Estimator
from narxis.core.estimators.least_squares import LeastSquares
from narxis.core.estimators.simulation_error import SimulationError
from narxis.core.judging.folds import FORECAST_HORIZON, folds, thinned
from narxis.core.judging.held_out import held_out_errors
from narxis.core.judging.probes import Probes
from narxis.core.progress.monitor import Monitor
from narxis.core.search.narmax import noise_terms_for
from narxis.core.search.task import Contender, Evidence, Fit, Outcome, Task

FIT_ROWS = 250_000
"""The rows that the winner's coefficients are fitted on."""
_TOLERANCE = 1e-3
_RISKY = (
    "The model runs away on some reorderings of the training input. No stable model came near "
    "its fit, so the plant may do the same; check any free run for divergence."
)


class AutoSearch:
    def __init__(self, task: Task, effort: float, monitor: Monitor) -> None:
        self._task, self._effort, self._monitor = task, effort, monitor
        frame = task.frame
        self._outputs = range(frame.outputs)
        self._scopes = [Scope(frame, output, task.candidates, False) for output in self._outputs]
        self._coupled = [
            Scope(frame, output, task.candidates, True)
            for output in self._outputs
            if frame.outputs > 1
        ]
        self._warmup = max(scope.warmup for scope in self._scopes + self._coupled)
        self._folds = folds(frame, self._warmup, effort)
        self._frame = thinned(frame, self._warmup, FIT_ROWS)
        rows = self._frame.rows(0)
        self._spread = np.array([self._frame.series[o][rows].std() for o in self._outputs])
        self._probes = Probes(self._frame, self._warmup, np.random.default_rng(task.seed))
        self._anchors: list[Anchor] = []

    def run(self) -> Outcome:
        share = 0.9 / len(self._scopes + self._coupled[:1])
        parts = [self._monitor.part(str(o), o * share, (o + 1) * share) for o in self._outputs]
        # Forced terms that hold another output leave no choice but to couple.
        separable = not any(
            variable.signal in self._outputs and variable.signal != scope.output
            for scope in self._scopes
            for term in scope.include
            for variable in term
        )
        races = [self._race(*pair) for pair in zip(self._scopes, parts, strict=True)]
        decisions = [decision for decision, _ in races]
        linear = Assembly.of([decision.linear for decision in decisions])
        winner = Assembly.of([decision.winner for decision in decisions])
        others = [
            Assembly.of([(v.others[place:] or [v.winner])[0] for v in decisions])
            for place in range(max(len(decision.others) for decision in decisions))
        ]
        if self._coupled and (coupled := self._couple(linear, share * len(parts))):
            if coupled.merit < winner.merit or not separable:
                winner, coupled = coupled, winner
            others.append(coupled)
        evidence = [evidence for _, evidence in races]
        estimator = self._estimator(winner)
        fits = self._fits(winner, evidence, estimator)
        self._monitor.advance(0.97, "auto", best_score=winner.error)

        rest = {other.structure: other for other in [*others, linear]}
        rest.pop(winner.structure, None)
        sample = self._folds[-1].training
        runners_up = [
            Contender(
                other.route,
                other.error,
                as_it_stands(sample, other.models, 1),
                self._estimator(other),
            )
            for other in sorted(rest.values(), key=lambda other: sum(map(len, other.structure)))
        ]
        contenders = Contender(winner.route, winner.error, fits, estimator), *runners_up
        return Outcome(fits, estimator, contenders, reason(winner, linear, others, decisions))

    def _estimator(self, model: Assembly) -> Estimator:
        names = self._frame.names
        if self._task.estimator or not any(model.by_free_run):
            return self._task.estimator or LeastSquares()
        return SimulationError(
            horizon=FORECAST_HORIZON if len(names) == self._frame.outputs else None,
            tolerance=_TOLERANCE,
            outputs=None if all(model.by_free_run) else [*compress(names, model.by_free_run)],
        )

    def _race(self, scope: Scope, monitor: Monitor) -> tuple[Decision, Evidence]:
        estimator = self._task.estimator
        by_free_run = None if estimator is None else isinstance(estimator, SimulationError)
        anchor = Anchor(scope, self._folds, self._effort, monitor.part("anchor", 0, 0.1, "auto"))
        self._anchors.append(anchor)
        race = Race(
            scope,
            self._folds,
            self._warmup,
            self._spread,
            by_free_run,
            self._effort,
            monitor.part("race", 0.1, 0.9),
        )
        race.run(anchor)
        decision = judge(race, self._probes, self._completed, monitor.stopped)
        offer = anchor.offer(centred=False)
        warnings = [_RISKY] * decision.risky
        return decision, Evidence(len(offer.process), None, race.convergence(), warnings=warnings)

    def _completed(self, model: Polynomial, route: Route) -> Polynomial:
        """A model from a sample of a long record, refitted on all of it."""
        stop = self._monitor.stopped
        if self._folds[-1].training is self._task.frame or stop():
            return model
        if route.by_free_run:
            return refined(self._frame, model, stop)
        if isinstance(route, Anchored):
            return model
        return least_squares(self._frame, model.output, model.terms)

    def _couple(self, linear: Assembly, start: float) -> Assembly | None:
        """Equations that may hold each other's outputs, judged by their joint free run."""
        training, monitor = (
            self._folds[-1].training,
            self._monitor.part("coupled", start, 0.9, "auto"),
        )
        count = len(self._coupled)
        anchors = [
            Anchor(
                scope, self._folds, self._effort, monitor.part(str(o), o / count, (o + 1) / count)
            )
            for o, scope in enumerate(self._coupled)
        ]
        self._anchors += anchors
        errors = [
            error
            for fold in self._folds
            if fold.held_out
            for error in held_out_errors(
                fold.held_out,
                Equations(training, [a.on(fold.training) for a in anchors]),
                self._warmup,
                self._spread,
            )
        ]
        models = [anchor.on(training) for anchor in anchors]
        error = float(np.mean(errors))
        if (
            error > EXACT_ERROR
            and self._probes.failures(
                Equations(training, models), Equations(training, linear.models)
            ).alike
        ):
            return None
        size = float(np.mean([len(model.terms) for model in models]))
        merit = (
            0.95
            * max(error, EXACT_ERROR / 2)
            * size_allowance(size, training.samples, self._effort)
        )
        return Assembly(
            "coupled floating search; one-step fit", models, [False] * count, error, merit
        )

    def _fits(self, winner: Assembly, evidence: list[Evidence], estimator: Estimator) -> list[Fit]:
        """The winner with standard errors and noise terms, from the job's estimator if any."""
        frame, monitor = self._frame, self._monitor.part("fit", 0.9, 0.97, "auto")
        wholes = [
            self._with_noise(model, by_free_run, monitor)
            for model, by_free_run in zip(winner.models, winner.by_free_run, strict=True)
        ]
        warmup = longest_lag(term for model in wholes for term in model.terms)
        designs, models = zip(*(ordered(frame, model, warmup) for model in wholes), strict=True)
        for design, model in zip(designs, models, strict=True):
            design.guess = dict(zip(model.terms, model.coefficients.tolist(), strict=True))
        estimates = estimator.estimate(designs, monitor)
        return [Fit(*parts) for parts in zip(designs, estimates, evidence, strict=True)]

    def _with_noise(self, model: Polynomial, by_free_run: bool, monitor: Monitor) -> Polynomial:
        """New noise terms would move the process terms of a one-step fit, so it gets none."""
        scope, noise = self._scopes[model.output], []
        if not by_free_run:
            model = self._with_found_noise(model)
        elif not monitor.stopped():
            offered = scope.noise_terms(longest_lag(model.terms))
            noise = noise_terms_for(self._folds[-1].training, model, offered, monitor)
        added = [term for term in [*scope.include, *noise] if term not in model.terms]
        coefficients = np.append(model.coefficients, np.zeros(len(added)))
        return Polynomial(model.output, [*model.terms, *added], coefficients)

    def _with_found_noise(self, model: Polynomial) -> Polynomial:
        """The noise terms that were selected along with these process terms, if any were."""
        for anchor in self._anchors:
            whole = anchor.model
            same = process_part(self._frame, whole).terms == model.terms
            if same and whole.output == model.output:
                return whole
        return model
