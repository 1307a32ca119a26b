"""Nearest neighbours in the maximum norm, by scanning sorted coordinates."""

import numpy as np

from narxis.core.arrays import Floats, Ints
from narxis.core.kernels.jit import kernel


@kernel
def _first_beyond(ordered: Floats, centre: float, offset: float) -> int:
    """The first place whose value, less `centre`, is above `offset`."""
    low, span = 0, ordered.size
    while span > 1:
        half = span // 2
        low += half * (ordered[low + half - 1] - centre <= offset)
        span -= half
    return int(low + (ordered[low] - centre <= offset))


@kernel
def neighbour_distances(across: Floats, along: Floats, third: Floats, width: int, k: int) -> Floats:
    """The distance from each point to its k-th nearest other point.

    The points lie in strips of `width`, which follow one another `across` and are sorted `along`.
    """
    count, strips = across.size, -(-across.size // width)
    lowest, highest = np.full(strips, np.inf), np.full(strips, -np.inf)
    for i in range(count):
        lowest[i // width] = min(lowest[i // width], across[i])
        highest[i // width] = max(highest[i // width], across[i])
    distances, nearest = np.empty(count), np.empty(k)
    for i in range(count):
        nearest[:] = np.inf
        a, b, c, bound = across[i], along[i], third[i], np.inf
        strip = below = above = i // width
        while True:
            start, stop = strip * width, min(strip * width + width, count)
            middle = i if below == above else start + _first_beyond(along[start:stop], b, 0.0)
            for step, j, end in ((-1, middle - 1, start - 1), (1, middle + (below == above), stop)):
                while j != end and abs(along[np.uint64(j)] - b) < bound:
                    at = np.uint64(j)
                    distance = max(abs(across[at] - a), abs(along[at] - b), abs(third[at] - c))
                    if distance < bound:
                        place = k - 1
                        while place > 0 and nearest[place - 1] > distance:
                            nearest[place] = nearest[place - 1]
                            place -= 1
                        nearest[place] = distance
                        bound = nearest[k - 1]
                    j += step
            down = a - highest[below - 1] if below > 0 else np.inf
            up = lowest[above + 1] - a if above + 1 < strips else np.inf
            if min(down, up) >= bound:
                break
            below, above = (below - 1, above) if down < up else (below, above + 1)
            strip = below if down < up else above
        distances[i] = bound
    return distances


@kernel
def counts_within(ordered: Floats, others: Floats, radii: Floats) -> Ints:
    """How many points lie strictly inside each point's radius, itself included.

    Row 0 counts along `ordered` alone, and row i + 1 along it and `others[i]` together.
    """
    counts = np.empty((others.shape[0] + 1, ordered.size), np.int64)
    for i in range(ordered.size):
        radius = radii[i]
        start = _first_beyond(ordered, ordered[i], -radius)
        stop = _first_beyond(ordered, ordered[i], radius * (1 - 2.0**-52))
        counts[0, i] = stop - start
        for other in range(others.shape[0]):
            centre, inside = others[other, i], 0
            for j in range(np.uint64(start), np.uint64(stop)):
                inside += abs(others[other, j] - centre) < radius
            counts[other + 1, i] = inside
    return counts
