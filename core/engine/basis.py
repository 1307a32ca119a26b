"""Chosen terms as orthonormal vectors, and the triangle that least squares needs."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.engine.regression import Regression
from narxis.core.engine.threads import FEWEST_SHARED_ROWS, sum_over_rows
from narxis.core.kernels.basis import (
    Qr,
    append,
    append_all,
    append_all_compiled,
    first_sweep,
    project,
    remove,
)
from narxis.core.kernels.orthogonal import EXACT, absorb, dot, inverted, project_out

_BRIEF_STEP = 10_000_000
"""In multiplications."""
_BRIEF_FACTORISATION = 1e8
"""Likewise. A longer one takes no further term once it is abandoned."""


class Triangle(NamedTuple):
    """All that least squares needs: R, Q'y, and the RSS after each term."""

    factor: Floats
    projections: Floats
    rss: float
    total: float
    """y'y, uncentred."""
    rows: int

    @property
    def inverse(self) -> Floats:
        return inverted(np.ascontiguousarray(self.factor), len(self.factor))

    def orthonormal(self, columns: Floats) -> Floats:
        """The rows of Q' for some rows of the terms. A dependent term has none, and gets zeros."""
        dependent = (np.abs(self.factor.diagonal()) == 1) & (self.projections == 0)
        return np.asarray((self.inverse * ~dependent).T @ columns)

    @property
    def err(self) -> Floats:
        return self.projections**2 / self.total

    @property
    def rss_path(self) -> Floats:
        """The RSS with one term, two terms, and so on, never below rounding level."""
        # Summed from the explicit residual backwards, so that small values keep their digits.
        steps = np.concatenate(([self.rss], self.projections[:0:-1] ** 2))
        later: Floats = steps.cumsum()[::-1]
        return np.maximum(later[: self.projections.size], EXACT * self.total)

    def spread(self, places: list[int], count: int) -> "Triangle":
        """The factor of `count` terms, with these at `places`. The others get coefficient 0."""
        if places == list(range(count)):
            return self
        joint, rows = np.eye(count, count + 1), sorted(places)
        joint[np.ix_(rows, [*places, count])] = np.column_stack((self.factor, self.projections))
        if places != rows:
            joint = np.asarray(np.linalg.qr(joint, "r"))
        return self._replace(factor=joint[:, :-1].copy(), projections=joint[:, -1].copy())

    def first(self, size: int) -> "Triangle":
        rss = self.rss + dot(self.projections[size:], self.projections[size:])
        return self._replace(
            factor=self.factor[:size, :size], projections=self.projections[:size], rss=rss
        )


class Basis:
    """A `Qr` of a regression's terms, and the `Helper` that spreads its passes over threads."""

    def __init__(
        self, regression: Regression, capacity: int, abandon: Callable[[], bool] = bool
    ) -> None:
        self.regression, self.capacity, self.abandon = regression, capacity, abandon
        self.residual = regression.target.copy()
        rows, rss = self.residual.size, dot(self.residual, self.residual)
        # A part of a record may be all zeros, and shares of the total must still be defined.
        self.total = rss or 1e-280
        self.vectors = np.empty((capacity + 1, rows))
        self.qr = Qr(
            columns=regression.layout,
            vectors=self.vectors,
            factor=np.zeros((capacity, capacity)),
            projections=np.zeros(capacity),
            residual=self.residual,
            chosen=np.zeros(capacity, np.int64),
            size=np.zeros(1, np.int64),
            rss=np.array([rss]),
            total=self.total,
        )
        work = (len(regression.dictionary) + capacity) * (rows + capacity**2)
        self.is_small = rows < FEWEST_SHARED_ROWS and work < _BRIEF_STEP
        """Whether steps need no threads, and are too brief for a stop to be looked for in each."""
        self._is_long = rows * capacity**2 > _BRIEF_FACTORISATION

    @property
    def size(self) -> int:
        return int(self.qr.size[0])

    @property
    def chosen(self) -> list[int]:
        return list(self.qr.chosen[: self.size].tolist())

    @property
    def rss(self) -> float:
        return float(self.qr.rss[0])

    @property
    def exact(self) -> bool:
        return self.rss <= EXACT * self.total

    @property
    def triangle(self) -> Triangle:
        qr, size = self.qr, self.size
        factor, projections = qr.factor[:size, :size].copy(), qr.projections[:size].copy()
        return Triangle(factor, projections, self.rss, self.total, self.residual.size)

    def project(self, index: int) -> tuple[Floats, float, float]:
        return project(self.qr, index, np.zeros(self.size), self)

    def add(self, index: int) -> bool:
        """Append a term. Returns False, and changes nothing, if it is dependent on the others."""
        return append(self.qr, index, np.zeros(self.size), self)

    def add_all(self, indices: Sequence[int]) -> None:
        if self.is_small:
            append_all_compiled(self.qr, np.array(indices, np.int64), None)
        else:
            append_all(self.qr, np.array(indices, np.int64), self)

    def drop(self, position: int) -> None:
        """For a search that has ended: no candidate's sums follow the change."""
        remove(self.qr, position, np.empty((self.size, 0)))

    def branch(self, regression: Regression) -> "Basis":
        """A copy that grows by another regression's terms. It takes over the spare vectors."""
        other, qr = copy.copy(self), self.qr
        other.regression, other.residual = regression, self.residual.copy()
        other.qr = qr._replace(
            columns=regression.layout,
            residual=other.residual,
            size=qr.size.copy(),
            rss=qr.rss.copy(),
        )
        return other

    def first_sweep(self, index: int, estimate: Floats) -> Floats:
        if self._is_long and self.size and self.abandon():
            # With nothing left of it, the term passes for a dependent one.
            return np.zeros(estimate.size + 2)
        return self._over_rows(partial(first_sweep, self.qr, index, estimate))

    def sweep(self, step: Floats) -> Floats:
        column = self.vectors[step.size]
        return self._over_rows(partial(project_out, self.vectors, step, column, self.residual))

    def absorb(self, norm: float, projection: float) -> float:
        column = self.vectors[self.size]

        def part(start: int, stop: int) -> Floats:
            return np.array(absorb(column[start:stop], norm, projection, self.residual[start:stop]))

        return float(sum_over_rows(part, column.size, 4))

    def correlate(self, vector: Floats) -> Floats:
        return self.regression.correlate(vector, self.abandon)

    def _over_rows(self, part: Callable[[int, int], Floats]) -> Floats:
        return sum_over_rows(part, self.residual.size, 8 * self.size + 16)
