"""A QR factorisation of chosen terms that grows and shrinks a term at a time."""

import copy
import math
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dtrtri

from narxis.core.arrays import Floats
from narxis.core.engine.regression import Regression
from narxis.core.engine.threads import sum_over_rows
from narxis.core.kernels.orthogonal import absorb, dot, project_out, rotate_out
from narxis.core.kernels.subsets import DEPENDENT, EXACT

_ORTHOGONAL = 1e-28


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
        return np.asarray(dtrtri(self.factor)[0]) if self.factor.size else self.factor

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


class Projection(NamedTuple):
    """A column against the basis."""

    overlap: Floats
    remaining: float
    """The squared norm of what the basis leaves of it; 0 for a dependent column."""
    correlation: float
    """The product of that remainder with the residual."""


class Basis:
    """Orthonormal vectors that span the chosen terms, by Gram-Schmidt repeated where needed."""

    def __init__(self, regression: Regression, capacity: int) -> None:
        self.regression = regression
        self.capacity = capacity
        self.chosen: list[int] = []
        self.residual = regression.target.copy()
        self.rss = dot(self.residual, self.residual)
        # A part of a record may be all zeros, and shares of the total must still be defined.
        self.total = self.rss or 1e-280
        self.vectors = np.empty((capacity + 1, self.residual.size))
        self.factor = np.zeros((capacity, capacity))
        self.projections = np.zeros(capacity)

    @property
    def exact(self) -> bool:
        return self.rss <= EXACT * self.total

    @property
    def triangle(self) -> Triangle:
        size = len(self.chosen)
        factor, projections = self.factor[:size, :size].copy(), self.projections[:size].copy()
        return Triangle(factor, projections, self.rss, self.total, self.residual.size)

    def project(self, index: int, estimate: Floats | None = None) -> Projection:
        """Orthogonalise a term into the spare vector, from an `estimate` of its overlaps."""
        size = len(self.chosen)
        column = self.vectors[size]
        self.regression.write_column(index, column)
        step = np.zeros(size) if estimate is None else estimate
        overlap = step
        for _ in range(4):
            sums = self._sweep(step, column)
            step, remaining = sums[:size], sums[size]
            if not remaining > DEPENDENT * dot(overlap, overlap):
                return Projection(overlap, 0.0, 0.0)
            if dot(step, step) <= _ORTHOGONAL * remaining:
                break
            overlap = overlap + step
        return Projection(overlap, remaining, sums[size + 1])

    def _sweep(self, step: Floats, column: Floats) -> Floats:
        def part(start: int, stop: int) -> Floats:
            return project_out(self.vectors, step, column, self.residual, start, stop)

        return sum_over_rows(part, column.size, 8 * step.size)

    def add(self, index: int, estimate: Floats | None = None) -> bool:
        """Append a term. Returns False, and changes nothing, if it is dependent on the others."""
        size = len(self.chosen)
        overlap, remaining, correlation = self.project(index, estimate)
        if remaining == 0:
            return False
        norm = math.sqrt(remaining)
        self.factor[:size, size], self.factor[size, size] = overlap, norm
        self.projections[size] = correlation / norm
        self.rss = absorb(self.vectors[size], norm, correlation / norm, self.residual)
        self.chosen.append(index)
        return True

    def branch(self, regression: Regression) -> "Basis":
        """A copy that grows by another regression's terms. It takes over the spare vectors."""
        other = copy.copy(self)
        other.regression, other.chosen = regression, list(self.chosen)
        other.residual = self.residual.copy()
        return other

    def drop(self, position: int, companion: Floats) -> None:
        """Remove a term, leaving the direction that only it spanned in the spare vector.

        The rows of `companion` are rotated along with the vectors.
        """
        size = len(self.chosen)
        rotate_out(self.factor, self.projections, self.vectors, companion, position, size)
        self.rss = absorb(self.vectors[size - 1], 1.0, -self.projections[size - 1], self.residual)
        del self.chosen[position]
