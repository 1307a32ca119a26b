"""Small regressions, by which the checks tell what a record's signals do to each other."""

import math

import numpy as np
from scipy.linalg.lapack import dposv

from narxis.core.arrays import Floats, Ints

EVIDENT = 30.0
"""A fall in N ln RSS that chance does not give, even among a thousand lags."""
_RIDGE = 1e-11
_ROUNDING = 1e-12
"""Smaller shares of a sum of squares are lost in the normal equations."""
_REWEIGHTINGS = 8


def lagged(values: Floats, rows: Ints, first: int, last: int) -> Floats:
    """Lags x rows, for the lags from `first` to `last`."""
    return np.take(values, rows - np.arange(first, last + 1)[:, np.newaxis])


def delayed(values: Floats, delay: int) -> Floats:
    """As if the signal had rested at its first value before the record."""
    return np.concatenate((np.full(delay, values[0]), values[:-delay])) if delay else values


def bridged(values: Floats) -> Floats:
    """With a straight line across each gap."""
    missing = np.isnan(values)
    if not missing.any() or missing.all():
        return values
    filled, present = values.copy(), np.flatnonzero(~missing)
    filled[missing] = np.interp(np.flatnonzero(missing), present, values[present])
    return filled


def solved(columns: Floats, target: Floats, weights: Floats | None = None) -> Floats:
    """Least squares for columns x rows. Dependent columns share their coefficient."""
    weighted = columns if weights is None else columns * weights
    gram = weighted @ columns.T
    gram.flat[:: len(gram) + 1] += _RIDGE * gram.diagonal() + 1e-100
    _, coefficients, failed = dposv(gram, weighted @ target)
    return np.zeros(len(gram)) if failed else np.asarray(coefficients)


def left_by(columns: Floats, target: Floats) -> Floats:
    return np.asarray(target - solved(columns, target) @ columns)


def least_absolute(columns: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Coefficients and residuals of a fit that a few large errors do not move."""
    weights = None
    for _ in range(_REWEIGHTINGS):
        coefficients = solved(columns, target, weights)
        sizes = np.abs(residuals := target - coefficients @ columns)
        weights = 1 / (sizes + 1e-3 * sizes.mean() + _ROUNDING)
    return coefficients, residuals


def evidence(before: Floats, after: Floats) -> float:
    """The fall in N ln RSS between two residuals of a signal in standard deviations."""
    floor = _ROUNDING * before.size
    return before.size * math.log((before @ before + floor) / (after @ after + floor))
