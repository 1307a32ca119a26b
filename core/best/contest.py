"""An equation, the best network, the networks' median and a mean of both, on the same blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from narxis.core.engine.network import Network
from narxis.core.judging.choice import EXACT_ERROR, Entry, chosen
from narxis.core.judging.held_out import Trial
from narxis.core.search.blend import Blend
from narxis.core.search.dynamics import Dynamics
from narxis.core.statespace.algorithm import route_of
from narxis.core.statespace.track import Step

_SHARPNESS = 3
"""Weights fall as this power of the held-out error. Independent errors would call for 2, but much
of each family's error is the same noise."""
_SMALLEST_SHARE = 0.1
"""A family with less would add its whole size to the model for nothing."""


class Lineup(NamedTuple):
    """The first so many networks, and the equation's share."""

    route: str
    networks: int
    share: float


@dataclass(frozen=True)
class Contest:
    trial: Trial
    equations: Sequence[Dynamics]
    """One for each fold; none where the lineups give them no share."""
    steps: Sequence[Step]
    """Best first."""

    @cached_property
    def _networks(self) -> list[tuple[Network, ...]]:
        return list(zip(*(step.source.networks(tracking=True) for step in self.steps), strict=True))

    def models(self, lineup: Lineup) -> Sequence[Dynamics]:
        """Each fold's."""
        if not lineup.networks:
            return self.equations
        return [
            Blend(own[: lineup.networks], lineup.share).dynamics(
                self.equations[fold] if lineup.share else None
            )
            for fold, own in enumerate(self._networks)
        ]

    def entry(self, lineup: Lineup) -> Entry[Lineup]:
        return Entry(lineup, self.trial.all_errors(self.models(lineup)), 0, 0)

    def ranked(self, route: str, is_established: bool) -> list[Entry[Lineup]]:
        """The winner, then the equation if it is not that, then the others.

        Averaging gains more on new records than on held-out blocks, so the broadest ensemble is
        established. An equation whose terms come back in every fold takes that place from it.
        """
        equation, count = self.entry(Lineup(route, 0, 1.0)), len(self.steps)
        entries = [self.entry(Lineup(route_of(self.steps[0]), 1, 0.0))]
        if count > 1:
            entries.append(self.entry(Lineup("median of state-space models", count, 0.0)))
        odds = ((entries[-1].error + EXACT_ERROR) / (equation.error + EXACT_ERROR)) ** _SHARPNESS
        share = round(odds / (1 + odds), 2)
        if _SMALLEST_SHARE <= share <= 1 - _SMALLEST_SHARE:
            entries.append(self.entry(Lineup("equation and state-space models", count, share)))
        holder = equation if is_established or share > 1 - _SMALLEST_SHARE else entries[-1]
        entries = [replace(one, established=one is holder) for one in [equation, *entries]]
        winner = chosen(entries)
        return [winner, *(one for one in entries if one is not winner)]
