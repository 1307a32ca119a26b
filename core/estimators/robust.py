"""A fit that a few wild rows do not move."""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from narxis.core.engine.design import Design
from narxis.core.estimators.base import Estimate, Estimator

_MAD_TO_STD = 1.4826
_ROUNDS, _SETTLED = 50, 1e-8
_FAR_OUT = 10.0
"""A row with this many times the mean leverage holds a wild value in one of its terms."""
_WORK_AT_ONCE = 1e9
"""Multiplications between two looks for a stop."""


class Robust(Estimator):
    """Least squares reweighted by Tukey's bisquare, from a least-absolute start.

    A spike in the output is also a term of later rows, so the start discounts rows whose terms
    are far out. No clean row loses weight for that in the end.
    """

    name: Literal["robust"] = "robust"
    cutoff: Annotated[float, Field(ge=1, le=1000)] = 4.685
    """Errors of more robust standard deviations get no weight. The default keeps 95% of the
    efficiency of least squares under Gaussian noise."""

    def memory_bytes(self, rows: int, outputs: int, terms: int, lag: int) -> float:
        part = min(rows, _WORK_AT_ONCE / terms**2)
        own = 8 * (rows * (terms + 8) + 2 * part * terms)
        return super().memory_bytes(rows, outputs, terms, lag) + own

    def solve(self, design: Design) -> Estimate:
        triangle, target = design.triangle, design.regression.target
        # In an orthonormal basis the weighted normal equations are well conditioned.
        basis = np.empty((len(design.terms), target.size))
        for part in _parts(design):
            basis[:, part] = triangle.orthonormal(design.regression.columns(part))
        leverage = np.einsum("ij,ij->j", basis, basis)
        near = np.minimum(_FAR_OUT * np.median(leverage) / (leverage + 1e-300), 1)
        # A sample of the rows can be all zeros.
        floor = 1e-12 * (float(np.abs(target).max()) or 1.0)
        weights, along = near, triangle.projections
        for bisquare in (False, True):
            for _ in range(_ROUNDS):
                gram = 1e-14 * np.eye(len(basis))
                for part in _parts(design):
                    gram += (basis[:, part] * weights[part]) @ basis[:, part].T
                before, along = along, np.linalg.solve(gram, basis @ (weights * target))
                sizes = np.abs(target - along @ basis)
                spread = _MAD_TO_STD * float(np.median(sizes)) + floor
                if bisquare:
                    weights = np.maximum(1 - (sizes / (self.cutoff * spread)) ** 2, 0) ** 2
                else:
                    weights = near * spread / np.maximum(sizes, spread / 10)
                if np.abs(along - before).max(initial=0) <= _SETTLED * spread:
                    break
            weights = np.maximum(1 - (sizes / (self.cutoff * spread)) ** 2, 0) ** 2
        covariance = triangle.inverse @ np.linalg.solve(gram, triangle.inverse.T)
        return Estimate(triangle.inverse @ along, spread * np.sqrt(covariance.diagonal()))


def _parts(design: Design) -> Iterator[slice]:
    length = int(_WORK_AT_ONCE / max(len(design.terms), 1) ** 2)
    for start in range(0, design.rows.size, length):
        design.check_in()
        yield slice(start, start + length)
