"""Several models as one: the median of some networks, averaged with equations.

Each member runs on its own outputs, so one that strays cannot take the others with it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from narxis.core.arrays import Floats, Ints
from narxis.core.engine.frame import Frame
from narxis.core.engine.network import Network
from narxis.core.engine.program import Run
from narxis.core.search.dynamics import Dynamics


class Blend(NamedTuple):
    networks: Sequence[Network]
    share: float = 0.0
    """The weight of the equations."""

    @property
    def history(self) -> int:
        return max(network.history for network in self.networks)

    def of(self, values: Sequence[Floats]) -> Floats:
        """From the networks' values, and after them the equations' if they have a share."""
        middle = np.median(values[: len(self.networks)], axis=0)
        return np.asarray(middle + self.share * (values[-1] - middle) if self.share else middle)

    def of_runs(self, runs: Sequence[Run]) -> Run:
        lost = [run.diverged_at for run in runs if run.diverged_at is not None]
        return Run(self.of([run.outputs for run in runs]), min(lost, default=None))

    def dynamics(self, equations: Dynamics | None = None) -> Dynamics:
        members = [*self.networks, *([equations] if equations and self.share else [])]
        return members[0] if len(members) == 1 else _Ensemble(self, members)


@dataclass(frozen=True)
class _Ensemble:
    blend: Blend
    members: Sequence[Dynamics]

    @property
    def outputs(self) -> list[int]:
        return self.members[0].outputs

    def lags(self, place: int) -> set[tuple[int, int]]:
        return {lag for member in self.members for lag in member.lags(place)}

    def free_run(self, frame: Frame, warmup: int, limit: Floats | None = None) -> Run:
        return self.blend.of_runs([one.free_run(frame, warmup, limit) for one in self.members])

    def one_step_errors(
        self, frame: Frame, warmup: int, place: int, noise: bool = True
    ) -> Floats | None:
        errors = [one.one_step_errors(frame, warmup, place, noise) for one in self.members]
        finite = [own for own in errors if own is not None]
        return self.blend.of(finite) if len(finite) == len(errors) else None

    def paths(
        self, frame: Frame, warmup: int, runs: tuple[Ints, Ints], errors: Sequence[Floats] = ()
    ) -> Floats:
        return self.blend.of([one.paths(frame, warmup, runs) for one in self.members])
