"""A model near one operating point, and the search for steady ones that every kind shares."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from narxis.core.arrays import Floats

STARTS = np.array([0.0, -0.25, 0.25, -0.5, 0.5, -1.5, 1.5])
"""Where Newton's method starts, in spans of each output from the level that is wanted."""
ITERATIONS, TOLERANCE = 60, 1e-9


@dataclass(frozen=True, eq=False)
class Local:
    """[next state; outputs] = `on_state` @ state + `on_taps` @ taps, all as deviations."""

    outputs: Floats
    on_state: Floats
    on_taps: Floats
    taps: list[tuple[int, int]]
    """Each is an input's number and a lag."""
    steady: bool
    """Whether it would stay at this point."""

    @property
    def order(self) -> int:
        return len(self.on_state.T)

    @cached_property
    def poles(self) -> NDArray[np.complex128]:
        """Largest first."""
        found = np.linalg.eigvals(self.on_state[: self.order]).astype(np.complex128)
        return found[np.argsort(-np.abs(found), kind="stable")]

    @property
    def radius(self) -> float:
        return float(np.abs(self.poles).max(initial=0))

    def gains(self, number: int) -> Floats:
        """How far each output settles when that input moves by one."""
        order = self.order
        push = self.on_taps[:, [own == number for own, _ in self.taps]].sum(axis=1)
        state = solved(
            (np.eye(order) - self.on_state[:order])[np.newaxis], push[np.newaxis, :order]
        )
        return np.asarray(self.on_state[order:] @ state[0] + push[order:])


def solved(matrices: Floats, sides: Floats) -> Floats:
    """Of a stack of systems; NaN for those that are singular."""
    singular = ~np.isfinite(matrices).all(axis=(1, 2))
    singular |= np.linalg.slogdet(np.nan_to_num(matrices)).sign == 0
    matrices = np.where(singular[:, np.newaxis, np.newaxis], np.eye(sides.shape[1]), matrices)
    found = np.linalg.solve(matrices, sides[..., np.newaxis])[..., 0]
    return np.where(singular[:, np.newaxis], np.nan, found)


def from_every_start(inputs: Floats, near: Floats, width: Floats) -> tuple[Floats, Floats]:
    """Outputs and inputs, with each point's column once for each start."""
    outputs = near[:, np.newaxis] + np.outer(width, np.tile(STARTS, inputs.shape[1]))
    return outputs, inputs.repeat(STARTS.size, axis=1)


def nearest_stable(
    outputs: Floats, near: Floats, width: Floats, local: Callable[[int, bool], Local]
) -> list[Local]:
    """For each point, of the `outputs` found from its starts, the nearest stable, else the nearest.

    `local` takes a column, and whether it is steady. With none, the first start stands.
    """
    distances = np.abs((outputs.T - near) / width).max(axis=1).reshape(-1, STARTS.size)
    points = []
    for point, own in enumerate(distances):
        first, nearest = point * STARTS.size, None
        for start in np.argsort(own, kind="stable")[: np.isfinite(own).sum()].tolist():
            one = local(first + start, True)
            nearest = one if nearest is None or one.radius < 1 else nearest
            if one.radius < 1:
                break
        points.append(nearest or local(first, False))
    return points
