"""From the end of the races to the proposal: the winner, its runners-up, and why it won."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from narxis.core.auto.anchor import Anchor
from narxis.core.auto.findings import failed_probe, search_findings
from narxis.core.auto.race import Race, steps_of
from narxis.core.auto.routes import Linear, Model, Stop
from narxis.core.auto.scope import Scope
from narxis.core.auto.track import Step
from narxis.core.engine.design import Design
from narxis.core.engine.frame import Frame
from narxis.core.engine.prediction import process_part, residuals
from narxis.core.engine.terms import Polynomial, longest_lag
from narxis.core.estimators.base import Estimate, Estimator
from narxis.core.estimators.least_squares import LeastSquares
from narxis.core.estimators.simulation_error import SimulationError
from narxis.core.judging.choice import chosen
from narxis.core.judging.folds import thinned
from narxis.core.judging.held_out import WORST, Trial
from narxis.core.judging.horizon import measure_text
from narxis.core.limits import MOST_SENSITIVITIES
from narxis.core.progress.monitor import Monitor
from narxis.core.search.dynamics import Dynamics, Unseen
from narxis.core.search.haste import ordered_in_time
from narxis.core.search.narmax import noise_terms_for
from narxis.core.search.task import Contender, Evidence, Fit, Judged, Proposal, Task

FITTED_AFTER = 0.9
"""The share of a job's work that is done before the final fit."""
_TOLERANCE = 1e-3
"""Of the last descent, as in the routes: a closer fit would not be the one that was judged."""
_RUNNERS_UP = 5
_CLEARLY = 0.9
"""A larger runner-up is worth showing if it has this share of a smaller one's error."""
_STEP_TEST = (
    "The inputs change too seldom for any part to be held out. Of the models up to third order, "
    "this one had the lowest BIC on the free run."
)


class Finalist(NamedTuple):
    """One equation for every output."""

    route: str
    model: Model
    by_free_run: list[bool]
    error: float

    @classmethod
    def of(cls, steps: Sequence[Step], stop: Stop) -> "Finalist":
        parts = []
        for one in steps:
            track, step = one.source
            model = track.entrant(step, stop)
            parts.append(
                cls(track.route.name, model, [track.route.by_free_run] * len(model), one.error)
            )
        return cls.joined(parts)

    @classmethod
    def joined(cls, parts: Sequence["Finalist"]) -> "Finalist":
        return cls(
            " | ".join(dict.fromkeys(part.route for part in parts)),
            [equation for part in parts for equation in part.model],
            [flag for part in parts for flag in part.by_free_run],
            float(np.mean([part.error for part in parts])),
        )

    @property
    def structure(self) -> tuple[frozenset[object], ...]:
        return tuple(frozenset(equation.terms) for equation in self.model)


@dataclass(frozen=True)
class Finish:
    task: Task
    frame: Frame
    """What the winner is fitted on."""
    searched: Frame
    scopes: list[Scope]
    anchors: list[Anchor]
    running: Callable[[int, Model], Dynamics]
    is_safe: Callable[[Model], bool]
    monitor: Monitor

    def step_test(self, model: Model) -> Proposal:
        winner = Finalist("step test; free-run fit", model, [True] * len(model), math.nan)
        evidence = [Evidence(len(equation.terms)) for equation in model]
        return self._proposal(
            winner, evidence, Judged(winner.route, math.nan, _STEP_TEST, []), None
        )

    def race(
        self, trial: Trial, races: list[Race], winners: Sequence[Step], joint: list[Sequence[Step]]
    ) -> Proposal:
        """`joint` has the whole models that were compared last, the winner first."""
        stop = self.monitor.stopped
        winner, *others = (Finalist.of(steps, stop) for steps in joint)
        linears = [
            [track for track in race.tracks if isinstance(track.route, Linear)] for race in races
        ]
        linear = Finalist.of([chosen(steps_of(tracks)) for tracks in linears], stop)
        frontiers = [[] if stop() else _frontier(steps_of(race.tracks)) for race in races]
        for place in range(max(map(len, frontiers))):
            steps = [(own[place:] or [one])[0] for own, one in zip(frontiers, winners, strict=True)]
            others.append(Finalist.of(steps, stop))
        rest = {other.structure: other for other in [*others, linear] if other.error < WORST / 2}
        rest.pop(winner.structure, None)
        runners_up = [
            Contender(
                other.route,
                other.error,
                self._as_it_stands(other.model),
                estimator_for(self.task, other, trial.horizon),
            )
            for other in sorted(rest.values(), key=lambda other: sum(map(len, other.structure)))
        ]
        count = sum(len(track.steps) for race in races for track in race.tracks)
        judged = Judged(
            winner.route,
            winner.error,
            _reason(winner, linear, others, count, trial.horizon),
            runners_up,
            all(step.established for step in joint[0]),
        )
        evidence = [
            Evidence(len(anchor.offer(centred=False).process), None, race.convergence())
            for anchor, race in zip(self.anchors, races, strict=False)
        ]
        proposal = self._proposal(winner, evidence, judged, trial.horizon)
        failed = (
            () if trial.horizon == 1 or self.is_safe(winner.model) else (failed_probe(self.frame),)
        )
        return proposal._replace(
            findings=proposal.findings + failed, unseen=self._unseen(trial, joint[0])
        )

    def _unseen(self, trial: Trial, winners: Sequence[Step]) -> Unseen:
        stop, models = self.monitor.stopped, []
        for number in (number for number, fold in enumerate(trial.folds) if fold.held_out):
            parts = [track.model(number, step, stop) for track, step in (w.source for w in winners)]
            models.append(self.running(number, [one for part in parts for one in part or []]))
        return trial.unseen(models, "selection")

    def _proposal(
        self, winner: Finalist, evidence: list[Evidence], judged: Judged, horizon: int | None
    ) -> Proposal:
        model = [
            self._with_noise(*pair) for pair in zip(winner.model, winner.by_free_run, strict=True)
        ]
        estimator = estimator_for(self.task, winner, horizon)
        # An integrator is judged on short runs only to steady the choice.
        horizon = None if self.task.facts.integrating else horizon
        findings = search_findings(self.task, self.scopes, winner.model, horizon)
        frame = self.frame
        if isinstance(estimator, SimulationError):
            terms = [term for equation in model for term in equation.terms]
            most = MOST_SENSITIVITIES // max(len(model) * len(terms), 1)
            frame = thinned(frame, longest_lag(terms), most)
        return Proposal(
            designs_of(frame, model, self.monitor),
            evidence,
            FITTED_AFTER,
            estimator,
            judged,
            findings,
            horizon,
        )

    def _with_noise(self, equation: Polynomial, by_free_run: bool) -> Polynomial:
        """New noise terms would move the process terms of a one-step fit, so it gets none."""
        scope, noise = self.scopes[equation.output], []
        if not by_free_run:
            equation = self._as_found(equation)
        elif not self.monitor.stopped():
            offered = scope.noise_terms(longest_lag(equation.terms))
            noise = noise_terms_for(self.searched, equation, offered, self.monitor)
        added = [term for term in [*scope.include, *noise] if term not in equation.terms]
        coefficients = np.append(equation.coefficients, np.zeros(len(added)))
        return Polynomial(equation.output, [*equation.terms, *added], coefficients)

    def _as_found(self, equation: Polynomial) -> Polynomial:
        """With the noise terms that were selected along with these process terms, if any were."""
        for anchor in self.anchors:
            whole = anchor.model
            if (
                whole.output == equation.output
                and process_part(self.frame, whole).terms == equation.terms
            ):
                return whole
        return equation

    def _as_it_stands(self, model: Model) -> list[Fit]:
        """With the coefficients as they are, and no standard errors."""
        return [
            Fit(
                design,
                Estimate(np.array([design.guess[term] for term in design.terms])),
                Evidence(1),
            )
            for design in designs_of(self.searched, model, self.monitor)
        ]


def estimator_for(task: Task, finalist: Finalist, horizon: int | None) -> Estimator:
    if task.estimator or not any(finalist.by_free_run):
        return task.estimator or LeastSquares(chosen=True)
    some = [*compress(task.frame.names, finalist.by_free_run)]
    return SimulationError(
        chosen=True,
        horizon=None if horizon == 1 else horizon,
        tolerance=_TOLERANCE,
        outputs=None if all(finalist.by_free_run) else some,
    )


def designs_of(frame: Frame, model: Model, monitor: Monitor) -> list[Design]:
    """With the terms in ERR order, the residuals in the frame and the coefficients as the guess."""
    warmup, designs = longest_lag(term for equation in model for term in equation.terms), []
    for equation in model:
        design = ordered_in_time(Design(frame, equation.output, equation.terms, warmup), monitor)
        if design.has_noise and (errors := residuals(design.frame, equation, warmup)) is not None:
            design = design.with_residuals(errors)
        design.guess = dict(zip(equation.terms, equation.coefficients.tolist(), strict=True))
        designs.append(design)
    return designs


def _frontier(steps: list[Step]) -> list[Step]:
    """The lowest error, then some that clearly beat every smaller one, largest first."""
    frontier: list[Step] = []
    for step in sorted(steps, key=lambda step: (step.size, step.error)):
        if not frontier or step.error < _CLEARLY * frontier[-1].error:
            frontier.append(step)
    spread = frontier[:: -max(len(frontier) // _RUNNERS_UP, 1)]
    return [min(steps, key=lambda step: step.error), *spread][:_RUNNERS_UP]


def _reason(
    winner: Finalist, linear: Finalist, others: list[Finalist], count: int, horizon: int | None
) -> str:
    measure = measure_text(horizon)
    sentences = [
        f"Of {count} models, this one best balanced size against the error on held-out blocks "
        f"of the training data, where its RRSE was {winner.error:.3g}, {measure}."
        if winner.error < WORST / 2
        else f"None of {count} models could follow held-out blocks of the training data {measure}."
    ]
    if winner.structure == linear.structure:
        sentences.append("No nonlinear or sparser model did clearly better than this linear one.")
    elif linear.error < WORST / 2:
        sentences.append(f"The best full linear model had {linear.error:.3g}.")
    if level := [other.error for other in others if other.error < winner.error]:
        sentences.append(
            f"A runner-up had {min(level):.3g}, but is larger, less repeatable or less stable."
        )
    return " ".join(sentences)
