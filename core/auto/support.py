"""What the data can support: how long a lag, how high a power, and which offsets."""

import math

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.engine.frame import Frame

LONGEST_DELAY = 100
HIGHEST_POWER = 7


def reach(frame: Frame, share: float) -> int:
    """The longest lag that leaves this share of the rows."""
    lengths = np.diff(frame.stretches).ravel()
    lags = range(1, LONGEST_DELAY + 1)
    left = np.array([np.maximum(lengths - lag, 0).sum() for lag in lags])
    return max(int(np.count_nonzero(left >= share * lengths.sum())), 1)


def rounded(value: float, samples: Floats) -> float:
    """To the second digit of the signal's spread, so that it reads well in an equation."""
    spread = float(samples.std())
    return round(float(value), 1 - math.floor(math.log10(spread))) + 0.0 if spread else 0.0


def centre(samples: Floats) -> float:
    mean = float(samples.mean())
    return rounded(mean, samples) if abs(mean) > 0.15 * samples.std() else 0.0


def distinct_powers(samples: Floats) -> int:
    """The highest power that the signal's levels can tell from the lower ones."""
    if samples.min() == samples.max():
        return 0
    powers = np.vander((samples - samples.mean()) / samples.std(), HIGHEST_POWER + 1, True)
    novelty = np.abs(np.diagonal(np.asarray(np.linalg.qr(powers, mode="r"))))
    novelty /= np.linalg.norm(powers, axis=0)[: novelty.size]
    # Even evenly spread levels tell high powers apart less and less well.
    needed = 0.08 * 0.6 ** np.maximum(np.arange(novelty.size) - 4, 0)
    return max(int(np.argmin(np.append(novelty > needed, False))) - 1, 1)
