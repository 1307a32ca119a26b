"""Choose among a race's entries: the best that survives the probes, and some runners-up."""

import math
from collections.abc import Callable
from typing import NamedTuple

from narxis.core.auto.race import Entry, Race, looks_true
from narxis.core.auto.routes import Route, Stop
from narxis.core.engine.equations import Equations
from narxis.core.engine.terms import Polynomial
from narxis.core.judging.probes import Probes

_MOST_TRIES = 60
_RUNNERS_UP = 5
_DOUBT = 1.15
_GRAVE_DOUBT = 1.6


class Finalist(NamedTuple):
    model: Polynomial
    route: Route
    error: float
    merit: float
    looks_true: bool


class Decision(NamedTuple):
    winner: Finalist
    linear: Finalist
    others: list[Finalist]
    judged: int
    rejected: int
    """Models with a better held-out error than the winner's that failed the probes."""
    risky: bool
    """Whether the winner itself ran away on an input like the training one."""


def judge(
    race: Race, probes: Probes, completed: Callable[[Polynomial, Route], Polynomial], stop: Stop
) -> Decision:
    """`completed` refits a model on all the data, so that it is that model which is probed."""

    def finalist(entry: Entry) -> Finalist:
        model = entry.track.entrant(entry.step, stop)
        return Finalist(model, entry.track.route, entry.error, entry.merit, looks_true(entry.track))

    def doubt(one: Finalist) -> float:
        """The factor by which the probes weaken a model's claim; infinite rejects it."""
        if not one.model.terms and stop():
            return math.inf
        failures = probes.failures(
            *(Equations(race.scope.frame, [each.model]) for each in (one, reference))
        )
        if one.looks_true:
            # Some true systems do blow up when driven hard, so strong evidence may outweigh that.
            return _GRAVE_DOUBT if failures.alike else _DOUBT if failures.wider else 1.0
        return math.inf if failures.alike or failures.wider else _DOUBT if failures.far else 1.0

    reference = finalist(race.best(race.linear[:1]))
    linears = (finalist(entry) for entry in race.ranked(race.linear))
    linear = next((one for one in linears if math.isfinite(doubt(one))), reference)
    ranked = race.ranked(race.tracks)
    winner, bar, rejected = linear, linear.merit * doubt(linear), 0
    for entry in ranked[:_MOST_TRIES]:
        if entry.merit >= bar:
            break
        one = finalist(entry)
        if math.isfinite(doubt(one)):
            one = one._replace(model=completed(one.model, one.route))
        if (merit := one.merit * doubt(one)) < bar:
            winner, bar = one, merit
        rejected += math.isinf(merit)
    if winner is linear:
        winner = linear._replace(model=completed(linear.model, linear.route))

    others: dict[frozenset[object], Finalist] = {}
    for entry in [] if stop() else _frontier(ranked):
        one = finalist(entry)
        if len(others) < _RUNNERS_UP and doubt(one) <= _DOUBT:
            others.setdefault(frozenset(one.model.terms), one)
    for taken in (winner, linear):
        others.pop(frozenset(taken.model.terms), None)
    risky = doubt(winner) > _DOUBT
    return Decision(winner, linear, list(others.values()), len(ranked), rejected, risky)


def _frontier(ranked: list[Entry]) -> list[Entry]:
    """The two next best, then entries that clearly beat every smaller one, largest first."""
    frontier: list[Entry] = []
    for entry in sorted(ranked, key=lambda entry: (entry.track.sizes[entry.step], entry.error)):
        if not frontier or entry.error < 0.9 * frontier[-1].error:
            frontier.append(entry)
    spread = frontier[:: -max(len(frontier) // _RUNNERS_UP, 1)]
    return [entry for entry in [*ranked[1:3], *spread] if math.isfinite(entry.error)]
