"""`best`: the most accurate simulation model, of whatever kind."""

import math
from dataclasses import replace
from typing import Literal

from narxis.core.auto.algorithm import Auto
from narxis.core.best.contest import Contest, Lineup
from narxis.core.engine.equations import TamedOnDemand
from narxis.core.engine.frame import Frame
from narxis.core.engine.taming import box_of
from narxis.core.errors import InvalidInput
from narxis.core.judging.choice import EXACT_ERROR, Entry
from narxis.core.judging.horizon import TRACKING, measure_text
from narxis.core.preparation.check.integrator import unpinned_findings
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

_EQUATION, _RACES = 0.35, 0.85
"""How much of the work is done after the equation, and after the networks' races."""
_MEMBERS, _MEMBERS_ON_LONG_RECORDS = 9, 5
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

    def search(self, task: Task, monitor: Monitor) -> Proposal:
        if self.start:
            return self._refitted(task, blend_of(self.start, task.frame.names), monitor)
        return self._searched(task, monitor)

    def _searched(self, task: Task, monitor: Monitor) -> Proposal:
        equation = self._equation(task, monitor.part("equation", 0, _EQUATION))
        judged, unseen = equation.choice, equation.unseen
        assert judged
        if monitor.stopped() or unseen is None or judged.held_out_rrse <= EXACT_ERROR:
            return _scored(equation, judged.held_out_rrse)
        trial = trial_of(task, max(unseen.warmup, 1), self.effort, equation.horizon)
        folds = sum(bool(fold.held_out) for fold in trial.folds)
        equations, frame = [model for _, model in unseen.runs[:folds]], task.frame
        # An integrator that cannot follow even one block strays without limit on a longer run.
        if (
            frame.integrating
            and not task.treatments.integrator
            and trial.all_errors(equations).mean() > TRACKING
        ):
            unpinned = replace(task, frame=replace(frame, integrating=frozenset()))
            proposal = self._searched(unpinned, monitor.part("unpinned", _EQUATION, 1))
            outputs = [frame.names[output] for output in sorted(frame.integrating)]
            return proposal._replace(findings=(*proposal.findings, *unpinned_findings(outputs)))
        field = Field.raced(task, trial, self.effort, monitor.part("race", _EQUATION, _RACES))
        most = _MEMBERS if len(trial.folds) > 1 else _MEMBERS_ON_LONG_RECORDS
        contest = Contest(trial, equations, field.members(most))
        return _decided(task, equation, field, contest, monitor.part("final", _RACES, 1))

    def _equation(self, task: Task, monitor: Monitor) -> Proposal:
        proposal = self._auto.search(task, monitor)
        return proposal._replace(fits=proposal.fitted(monitor.part("fit", proposal.share, 1)))

    def _refitted(self, task: Task, given: Blend, monitor: Monitor) -> Proposal:
        equation = self._equation(task, monitor.part("equation", 0, 0.1)) if given.share else None
        designs = equation.designs if equation else []
        trial = own_trial(task, self.effort, max([given.history, *(one.warmup for one in designs)]))

        def without_its_block(fold: int, training: Frame) -> Dynamics:
            part = monitor.part(f"fold {fold}", 0.1, 0.1)
            fits = self._equation(replace(task, frame=training), part).fitted(part)
            polynomials = [fit.design.polynomial(fit.estimate.coefficients) for fit in fits]
            return TamedOnDemand(training, box_of(training), polynomials)

        folds = [fold.training for fold in trial.folds if fold.held_out and equation]
        equations = [without_its_block(*pair) for pair in enumerate(folds)]
        field = Field.refitted(
            task, trial, given.networks, self.effort, monitor.part("race", 0.1, _RACES)
        )
        models = Contest(trial, equations, field.steps).models(
            Lineup("", len(field.steps), given.share)
        )
        return Proposal(
            [],
            field.evidence(task.frame.outputs, math.nan),
            1.0,
            equation and equation.estimator,
            horizon=trial.horizon,
            unseen=None if task.facts.step_test else trial.unseen(models, "fit"),
            blend=Blend(entrants(field.steps, monitor.part("final", _RACES, 1)), given.share),
            fits=equation.fitted(monitor) if equation else [],
        )


def _decided(
    task: Task, equation: Proposal, field: Field, contest: Contest, monitor: Monitor
) -> Proposal:
    judged, trial = equation.choice, contest.trial
    assert judged
    winner, *others = contest.ranked(judged.route, judged.established)
    needed = contest.steps[: max(winner.source.networks, 1)]
    networks = entrants(needed, monitor)

    def contender(entry: Entry[Lineup]) -> Contender:
        route, count, share = entry.source
        blend = Blend(networks[:count], share) if count else None
        fits, estimator = (equation.fitted(monitor), equation.estimator) if share else ([], None)
        unseen = trial.unseen(contest.models(entry.source), "selection")
        return Contender(route, entry.error, fits, estimator, blend, unseen)

    won = contender(winner)
    runners_up = [contender(one) for one in others if one.source.networks <= len(networks)]
    reason = _reason(winner, others, len(field.steps), trial.horizon)
    if won.blend is None:
        both = [*judged.runners_up, *runners_up]
        choice = Judged(won.route, won.held_out_rrse, f"{reason} {judged.reason}", both)
        return _scored(equation._replace(choice=choice), winner.error)
    return Proposal(
        [],
        field.evidence(task.frame.outputs, winner.error),
        1.0,
        won.estimator,
        Judged(won.route, won.held_out_rrse, reason, runners_up),
        _findings(task, equation, won.blend),
        trial.horizon,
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


def _reason(
    winner: Entry[Lineup], others: list[Entry[Lineup]], count: int, horizon: int | None
) -> str:
    opening = (
        f"An equation, {count} state-space models and their ensembles ran on the same held-out "
        f"blocks of the training data, {measure_text(horizon)}."
    )
    if not winner.source.networks:
        return (
            f"{opening} The equation had an RRSE of {winner.error:.3g}, and none did clearly "
            f"better: the lowest was {min(one.error for one in others):.3g}."
        )
    equation = others[0].error
    gain = 1 - winner.error / equation
    return (
        f"{opening} This model had an RRSE of {winner.error:.3g}, {abs(gain):.0%} "
        f"{'below' if gain >= 0 else 'above'} the equation's {equation:.3g}"
        f"{'' if gain >= 0 else ', which is too little to outweigh the gain from averaging'}. "
        "The equation is the first runner-up."
    )
