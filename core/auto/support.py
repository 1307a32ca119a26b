"""What the data can support: how long a lag, how high a power, and which offsets."""

import math
from bisect import bisect_left

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.engine.frame import Frame
from narxis.core.limits import MAX_LAG


def reach(frame: Frame, share: float) -> int:
    """The longest lag that leaves this share of the rows."""
    lengths = np.diff(frame.stretches).ravel()
    lost = bisect_left(
        range(1, MAX_LAG + 1),
        True,
        key=lambda lag: np.maximum(lengths - lag, 0).sum() < share * lengths.sum(),
    )
    return max(lost, 1)


def rounded(value: float, samples: Floats, digits: int = 2) -> float:
    """To so many digits of the signal's spread, so that it reads well in an equation."""
    spread = float(samples.std())
    return round(float(value), digits - 1 - math.floor(math.log10(spread))) + 0.0 if spread else 0.0


def centre(samples: Floats) -> float:
    mean = float(samples.mean())
    return rounded(mean, samples) if abs(mean) > 0.15 * samples.std() else 0.0
