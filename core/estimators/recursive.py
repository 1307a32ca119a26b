"""Recursive least squares with exponential forgetting."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from narxis.core.engine.design import Design
from narxis.core.estimators.base import Estimate, Estimator
from narxis.core.estimators.least_squares import LeastSquares

_BLOCK = 4096
_FORGOTTEN = 1e-40


class RecursiveLeastSquares(Estimator):
    """The estimate after the last sample.

    The recursion carries the square root of the information matrix, a block of rows at a time.
    Unlike the covariance form, it cannot wind up where the input rests.
    """

    name: Literal["recursive_least_squares"] = "recursive_least_squares"
    forgetting: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Each sample weighs this much less than the next. At 1 the result is least squares."""
    initial_covariance: Annotated[float, Field(ge=1e-12, le=1e30)] | None = None
    """Of the coefficients, from zero, with terms scaled to unit RMS. Left out, it is infinite."""

    def solve(self, design: Design) -> Estimate:
        whole = LeastSquares().solve(design)
        if self.forgetting == 1 and self.initial_covariance is None:
            return whole
        regression, rows, count = design.regression, design.rows.size, len(design.terms)
        scale = np.linalg.norm(design.triangle.factor, axis=0) / math.sqrt(rows)
        # The unknown is the step from the whole record's estimate, so that a coefficient of which
        # the remembered rows say nothing keeps that value.
        origin = whole.coefficients * scale
        root = np.column_stack((np.eye(count), -origin))
        root /= math.sqrt(self.initial_covariance or math.inf)
        decay = math.sqrt(self.forgetting)
        memory = rows if decay == 1 else math.ceil(math.log(_FORGOTTEN, self.forgetting))
        first = max(rows - memory, 0)
        root *= decay**first
        for start in range(first, rows, _BLOCK):
            design.check_in()
            part = slice(start, start + _BLOCK)
            columns = regression.columns(part).T / scale
            block = np.column_stack((columns, regression.target[part] - columns @ origin))
            block *= decay ** np.arange(len(block))[::-1, np.newaxis]
            root = np.asarray(np.linalg.qr(np.vstack((root * decay ** len(block), block)), "r"))
        step = np.linalg.lstsq(root[:, :count], root[:, count], rcond=1e-13)[0]
        return Estimate((origin + step) / scale)
