"""The loops of the diagnosis."""

import numpy as np

from narxis.core.arrays import Floats, Ints
from narxis.core.kernels.jit import kernel

EXCURSION, CODE, FROZEN = 1, 2, 3
_LONGEST_EXCURSION = 3
_DEPENDENT = 1e-10


@kernel
def suspect_runs(values: Floats, leap: float, low: float, high: float, frozen: int) -> Ints:
    """The start, stop and kind of each run of rows that looks like a fault of the log.

    An excursion leaps away and soon back. A code is a stay at 0 between two leaps, or outside
    `low` to `high` beside one. A value that stays for `frozen` rows is frozen.
    """
    runs, count, start, size = np.empty((64, 3), np.int64), 0, 0, values.size
    while start < size:
        value, stop, kind = values[start], start + 1, 0
        while stop < size and values[stop] == value:
            stop += 1
        entry = value - values[start - 1] if start else 0.0
        if value == 0 or value < low or value > high:
            leaving = values[stop] - value if stop < size else 0.0
            leaps = int(abs(entry) > leap) + int(abs(leaving) > leap)
            sudden = leaps > (low <= value <= high)
            if sudden and (stop > start + 1 or not abs(entry) > 0 or not abs(leaving) > 0):
                kind = CODE
        if not kind and abs(entry) > leap:
            for end in range(stop, min(start + _LONGEST_EXCURSION + 1, size)):
                back = values[end] - values[end - 1]
                nearer = abs(values[end] - values[start - 1]) < abs(entry)
                if back * entry < 0 and abs(back) > leap and nearer:
                    stop, kind = end, EXCURSION
                    break
        if not kind and stop - start >= frozen and start:
            start, kind = start + 1, FROZEN
        if kind:
            if count == len(runs):
                runs = np.concatenate((runs, runs))
            runs[count, 0], runs[count, 1], runs[count, 2] = start, stop, kind
            count += 1
        start = stop
    return runs[:count]


@kernel
def lagging(values: Floats, time_constants: Floats) -> Floats:
    """The signal through a first-order lag for each time constant, from rest at its first value."""
    lagged = np.empty((time_constants.size, values.size))
    for row in range(time_constants.size):
        share, state = 1 - np.exp(-1 / time_constants[row]), values[0]
        for k in range(values.size):
            state += share * (values[k] - state)
            lagged[row, k] = state
    return lagged


@kernel
def explained_by_delay(bank: Floats, spans: Ints, products: Floats) -> Floats:
    """For each delay d, how much of a residual the columns `bank[:, row - d]` explain.

    The rows are those of `spans`. `products[c, j, d]` is column c's product with the residual for
    j = 0, and with each orthonormal vector that has been taken out of it after that.
    """
    width, vectors, delays = products.shape
    gram, left = np.zeros((width, width)), np.empty((width, width + 1))
    for span in range(len(spans)):
        for a in range(width):
            for b in range(a, width):
                total = 0.0
                for k in range(np.uint64(spans[span, 0]), np.uint64(spans[span, 1])):
                    total += bank[a, k] * bank[b, k]
                gram[a, b] += total
    explained = np.zeros(delays)
    for delay in range(delays):
        for span in range(len(spans) if delay else 0):
            gained, lost = spans[span, 0] - delay, spans[span, 1] - delay
            for a in range(width):
                for b in range(a, width):
                    gram[a, b] += bank[a, gained] * bank[b, gained] - bank[a, lost] * bank[b, lost]
        for a in range(width):
            left[a, width] = products[a, 0, delay]
            for b in range(a, width):
                total = gram[a, b]
                for j in range(1, vectors):
                    total -= products[a, j, delay] * products[b, j, delay]
                left[a, b] = total
        for a in range(width):
            if left[a, a] > _DEPENDENT * (gram[a, a] + 1):
                explained[delay] += left[a, width] ** 2 / left[a, a]
                for b in range(a + 1, width):
                    factor = left[a, b] / left[a, a]
                    for c in range(b, width + 1):
                        left[b, c] -= factor * left[a, c]
    return explained
