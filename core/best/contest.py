"""An equation, the networks' median and a mean of both, on the same held-out blocks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.engine.frame import Frame
from narxis.core.engine.network import Network
from narxis.core.judging.choice import EXACT_ERROR, Entry, chosen
from narxis.core.judging.held_out import Trial
from narxis.core.search.blend import Blend
from narxis.core.search.dynamics import Dynamics
from narxis.core.statespace.algorithm import route_of
from narxis.core.statespace.search import NEAR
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


class Member(NamedTuple):
    step: Step
    network: Network
    """Fitted on to all the data."""


@dataclass(frozen=True)
class Contest:
    trial: Trial
    frame: Frame
    """The training data, or as much of it as the networks were fitted on."""
    equations: Sequence[Dynamics]
    """One for each fold that holds something out, and then the one fitted to all the data."""
    members: Sequence[Member]

    def shortlisted(self) -> "Contest":
        """With the members that come near the best, best first."""
        errors = [self._floored(one.step.charged, one.network).mean() for one in self.members]
        near = [place for place in np.argsort(errors) if errors[place] <= NEAR * min(errors)]
        return replace(self, members=[self.members[place] for place in near])

    @cached_property
    def _networks(self) -> list[tuple[Network, ...]]:
        steps = {member.step for member in self.members}
        folds = {step: step.source.networks(tracking=True) for step in steps}
        own = ([*folds[member.step], member.network] for member in self.members)
        return list(zip(*own, strict=True))

    def models(self, lineup: Lineup) -> Sequence[Dynamics]:
        """Each fold's, and then the one fitted to all the data."""
        _, count, share = lineup
        if not count:
            return self.equations
        return [
            Blend(own[:count], share).dynamics(self.equations[fold] if share else None)
            for fold, own in enumerate(self._networks)
        ]

    @cached_property
    def _on_all(self) -> Trial:
        return self.trial.on_itself(self.frame)

    def _floored(self, errors: Floats, final: Dynamics) -> Floats:
        """No lower than the error of one run over the training data.

        A block is too short to show that a model drifts away, as one with a false integrator does.
        """
        if self.trial.horizon is not None:
            return errors
        whole = self._on_all.errors(0, final).mean()
        return errors * max(float(whole) / (float(errors.mean()) + EXACT_ERROR), 1)

    def _entry(self, lineup: Lineup) -> Entry[Lineup]:
        *folds, final = self.models(lineup)
        return Entry(lineup, self._floored(self.trial.all_errors(folds), final), 0, 0)

    def ranked(self, route: str, is_established: bool) -> list[Entry[Lineup]]:
        """The winner, then the equation if it is not that, then the others.

        Averaging gains more on new records than on held-out blocks, so the broadest ensemble is
        established. An equation whose terms come back in every fold takes that place from it. The
        best single network owes its error partly to luck, and so cannot beat its own ensemble.
        """
        equation, count = self._entry(Lineup(route, 0, 1.0)), len(self.members)
        single = self._entry(Lineup(route_of(self.members[0].step), 1, 0.0))
        entries = [
            self._entry(Lineup("median of state-space models", count, 0.0)) if count > 1 else single
        ]
        odds = ((entries[0].error + EXACT_ERROR) / (equation.error + EXACT_ERROR)) ** _SHARPNESS
        share = round(odds / (1 + odds), 2)
        if _SMALLEST_SHARE <= share <= 1 - _SMALLEST_SHARE:
            entries.append(self._entry(Lineup("equation and state-space models", count, share)))
        holder = equation if is_established or share > 1 - _SMALLEST_SHARE else entries[-1]
        entries = [replace(one, established=one is holder) for one in [equation, *entries]]
        winner = chosen(entries)
        return [winner, *(one for one in entries if one is not winner), *[single] * (count > 1)]
