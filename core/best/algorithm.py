"""`best`: the most accurate simulation model, of whatever kind."""

import math
from dataclasses import replace
from typing import Literal

from narxis.core.auto.algorithm import Auto
from narxis.core.best.contest import Contest, Lineup, Member
from narxis.core.engine.equations import TamedOnDemand
from narxis.core.engine.frame import Frame
from narxis.core.engine.taming import box_of
from narxis.core.errors import InvalidInput
from narxis.core.judging.choice import EXACT_ERROR
from narxis.core.judging.folds import thinned
from narxis.core.judging.horizon import measure_text, run_error
from narxis.core.progress.monitor import Monitor
from narxis.core.schema.candidates import Candidates
from narxis.core.schema.data_check import Finding
from narxis.core.schema.search import SearchReport
from narxis.core.schema.treatments import Treatments
from narxis.core.search.blend import Blend
from narxis.core.search.dynamics import Dynamics
from narxis.core.search.task import Contender, Cost, Judged, Proposal, Task
from narxis.core.statespace.algorithm import NetworkSearch
from narxis.core.statespace.document import blend_of
from narxis.core.statespace.findings import network_findings
from narxis.core.statespace.search import Field, entrants, own_trial, trial_of
from narxis.core.statespace.track import FINAL_ROWS, Step

_EQUATION, _RACES = 0.35, 0.85
"""How much of the work is done after the equation, and after the networks' races."""
_MEMBERS, _MEMBERS_ON_LONG_RECORDS = 13, 5
_OF_THE_EQUATION = ("unused_input", "failed_probe")
"""Findings that say nothing of a model with networks."""


class Best(NetworkSearch):
    """Compare the equation of `auto` with state-space models and ensembles; keep the winner."""

    name: Literal["best"] = "best"

    @property
    def _auto(self) -> Auto:
        return Auto(effort=self.effort)

    @property
    def _has_equation(self) -> bool:
        return not self.start or bool(self.start.share)

    def resolved_treatments(self, treatments: Treatments, candidates: Candidates) -> Treatments:
        if (candidates.terms is not None) != bool(self.start and self.start.share):
            raise InvalidInput(
                "`best` takes fixed terms only for the equation's share of a `start`, which then "
                "needs them. To fit given terms, use `auto`.",
                "candidates.terms",
            )
        return treatments

    def check(self, task: Task) -> None:
        super().check(task)
        if self._has_equation:
            self._auto.check(task)
        elif task.estimator:
            raise InvalidInput("This ensemble has no equation to fit with it.", "estimator")

    def cost(self, task: Task) -> Cost:
        own, equation = super().cost(task), self._auto.cost(task)
        return Cost(
            max(own.memory_bytes, equation.memory_bytes) * 1.2, own.seconds + equation.seconds
        )

    def _proposal(self, task: Task, monitor: Monitor) -> Proposal:
        if self.start:
            return self._refitted(task, blend_of(self.start, task.frame.names), monitor)
        equation = self._equation(task, monitor.part("equation", 0, _EQUATION))
        judged, unseen = equation.choice, equation.unseen
        assert judged
        if monitor.stopped() or unseen is None:
            return _scored(equation, judged.held_out_rrse)
        trial = trial_of(task, max(unseen.warmup, 1), self.effort, equation.horizon)
        frame = thinned(task.frame, trial.warmup, FINAL_ROWS)
        final = _running(frame, equation)
        if run_error(final, frame, trial.warmup, trial.spread, trial.horizon) <= EXACT_ERROR:
            return _scored(equation, judged.held_out_rrse)
        field = Field.raced(task, trial, self.effort, monitor.part("race", _EQUATION, _RACES))
        steps = field.members(_MEMBERS if len(trial.folds) > 1 else _MEMBERS_ON_LONG_RECORDS)
        folds = sum(bool(fold.held_out) for fold in trial.folds)
        equations = [*(model for _, model in unseen.runs[:folds]), final]
        contest = Contest(trial, frame, equations, _members(steps, monitor)).shortlisted()
        return _decided(task, equation, field, contest)

    def _equation(self, task: Task, monitor: Monitor) -> Proposal:
        proposal = self._auto.search(task, monitor)
        return proposal._replace(fits=proposal.fitted(monitor.part("fit", proposal.share, 1)))

    def _refitted(self, task: Task, given: Blend, monitor: Monitor) -> Proposal:
        equation = self._equation(task, monitor.part("equation", 0, 0)) if given.share else None
        designs = equation.designs if equation else []
        trial = own_trial(task, self.effort, max([given.history, *(one.warmup for one in designs)]))
        equations: list[Dynamics] = []
        if equation:
            for fold in (fold for fold in trial.folds if fold.held_out):
                part = monitor.part(f"fold {len(equations)}", 0, 0)
                own = self._equation(replace(task, frame=fold.training), part)
                equations.append(_running(fold.training, own))
            equations.append(_running(task.frame, equation))
        field = Field.refitted(
            task, trial, given.networks, self.effort, monitor.part("race", 0, _RACES)
        )
        contest = Contest(trial, task.frame, equations, _members(field.steps, monitor))
        won = _contender(contest, equation, Lineup("", len(field.steps), given.share), math.nan)
        return Proposal(
            [],
            field.evidence(task.frame.outputs, math.nan),
            1.0,
            won.estimator,
            horizon=trial.horizon,
            unseen=None
            if task.facts.step_test
            else won.unseen and won.unseen._replace(repeated="fit"),
            blend=won.blend,
            fits=won.fits,
        )


def _members(steps: list[Step], monitor: Monitor) -> list[Member]:
    return list(map(Member, steps, entrants(steps, monitor.part("final", _RACES, 1))))


def _running(frame: Frame, equation: Proposal) -> Dynamics:
    polynomials = [fit.design.polynomial(fit.estimate.coefficients) for fit in equation.fits or []]
    return TamedOnDemand(frame, box_of(frame), polynomials)


def _contender(
    contest: Contest, equation: Proposal | None, lineup: Lineup, error: float
) -> Contender:
    route, count, share = lineup
    return Contender(
        route,
        error,
        equation.fits or [] if equation and share else [],
        equation.estimator if equation and share else None,
        Blend([one.network for one in contest.members[:count]], share) if count else None,
        contest.trial.unseen(contest.models(lineup), "selection"),
    )


def _decided(task: Task, equation: Proposal, field: Field, contest: Contest) -> Proposal:
    judged, horizon = equation.choice, contest.trial.horizon
    assert judged
    entries = contest.ranked(judged.route, judged.established)
    won, *others = (_contender(contest, equation, one.source, one.error) for one in entries)
    reason, error = _reason(won, others, len(field.steps), horizon), won.held_out_rrse
    if won.blend is None:
        choice = Judged(
            won.route, error, f"{reason} {judged.reason}", [*judged.runners_up, *others]
        )
        return _scored(equation._replace(choice=choice), error)
    return Proposal(
        [],
        field.evidence(task.frame.outputs, error),
        1.0,
        won.estimator,
        Judged(won.route, error, reason, others),
        _findings(task, equation, won.blend),
        horizon,
        won.unseen,
        won.blend,
        won.fits,
    )


def _scored(equation: Proposal, error: float) -> Proposal:
    """With the score by which runs are ranked."""
    report = SearchReport(score=error)
    return equation._replace(evidence=[replace(one, report=report) for one in equation.evidence])


def _findings(task: Task, equation: Proposal, blend: Blend) -> tuple[Finding, ...]:
    kept = [one for one in equation.findings if one.kind not in _OF_THE_EQUATION]
    kept = [one for one in kept if blend.share or one.kind == "short_horizon"]
    return (*kept, *network_findings(task, blend.networks))


def _reason(winner: Contender, others: list[Contender], count: int, horizon: int | None) -> str:
    error = winner.held_out_rrse
    opening = (
        f"An equation, {count} state-space models and their ensembles ran on the same held-out "
        f"blocks of the training data, {measure_text(horizon)}."
    )
    if winner.blend is None:
        return (
            f"{opening} The equation had an RRSE of {error:.3g}, and none did clearly "
            f"better: the lowest was {min(one.held_out_rrse for one in others):.3g}."
        )
    equation = others[0].held_out_rrse
    gain = 1 - error / equation
    return (
        f"{opening} This model had an RRSE of {error:.3g}, {abs(gain):.0%} "
        f"{'below' if gain >= 0 else 'above'} the equation's {equation:.3g}"
        f"{'' if gain >= 0 else ', which is too little to outweigh the gain from averaging'}. "
        "The equation is the first runner-up."
    )
