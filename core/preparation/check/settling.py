"""How fast an output settles: its move regressed on its level, its earlier moves and the inputs."""

from typing import NamedTuple

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.preparation.check.coarse import Coarse, slow_shapes
from narxis.core.preparation.check.pilot import evidence, lagged

SETTLED = 35.0
"""A record of fewer time constants cannot tell a slow baseline from the plant."""
_LAGS = 5
_BASELINE_DEGREE = 6


class Leak(NamedTuple):
    """How many of its time constants the record lasts: 0 for an integrator."""

    value: float
    standard_error: float


class Settling(NamedTuple):
    leak: Leak
    beside_drift: Leak
    """A drift hides a leak, which shows again beside a slow baseline."""
    drive: float
    """The t value of the strongest input's lasting effect."""
    baseline_evidence: float

    @classmethod
    def of(cls, coarse: Coarse) -> "Settling | None":
        """None where there are too few rows to tell."""
        level, powers = coarse
        rows = np.arange(_LAGS + 1, level.size)
        past = lagged(level, rows, 0, _LAGS + 1)
        whole = ~np.isnan(past.sum(axis=0))
        rows, past = rows[whole], past[:, whole]
        moves = past[:-1] - past[1:]
        drives = [lagged(own[0], rows, 0, _LAGS) for own in powers]
        lasting = [past[1], *(drive[-1] for drive in drives)]
        passing = [drive[:-1] - drive[1:] for drive in drives] + [
            lagged(own[1], rows, 0, 2) for own in powers
        ]
        columns = np.vstack(
            (lasting, moves[1:], *passing, slow_shapes(level.size)[: _BASELINE_DEGREE + 1, rows])
        )
        if not powers or rows.size < 3 * len(columns):
            return None
        gram, products = columns @ columns.T + 1e-9 * np.eye(len(columns)), columns @ moves[0]

        def fitted(count: int) -> tuple[Leak, float, Floats]:
            inverse = np.linalg.inv(gram[:count, :count])
            coefficients = inverse @ products[:count]
            errors = moves[0] - coefficients @ columns[:count]
            spreads = np.sqrt(np.abs(inverse.diagonal()) * (errors @ errors) / (rows.size - count))
            scale = level.size / max(1 - coefficients[len(lasting) :][:_LAGS].sum(), 1e-9)
            drive = np.abs(coefficients / spreads)[1 : len(lasting)].max()
            return Leak(-coefficients[0] * scale, spreads[0] * scale), drive, errors

        leak, drive, errors = fitted(len(columns) - _BASELINE_DEGREE)
        beside_drift, _, fewer = fitted(len(columns))
        return cls(leak, beside_drift, drive, evidence(errors, fewer))
