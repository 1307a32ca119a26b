"""Fit and prune one subset of the candidates on the compressed problem.

`columns` has a row of unit norm for each candidate and, last, one for the output.
"""

import numpy as np

from narxis.core.arrays import Bools, Floats, Ints
from narxis.core.kernels.jit import kernel
from narxis.core.kernels.orthogonal import DEPENDENT, EXACT, dot, subtract_multiple


@kernel
def _whole_vectors(length: int) -> np.uint64:
    """Short loops run several times faster when they leave the vector unit no remainder."""
    return np.uint64((length + 15) // 16 * 16)


@kernel
def factorise(columns: Floats, gram: Floats, members: Ints) -> tuple[int, Floats, Floats, float]:
    """Eliminate the members one by one from each other and from the output.

    On the columns that is modified Gram-Schmidt. Where `gram` is not empty, its lower triangle
    holds their inner products, and the same steps on those are Cholesky's. Moves the independent
    members to the front. Returns their number, the inverse of their R factor, Q'y and the RSS.
    """
    target, count, squared_up = columns.shape[0] - 1, members.size, gram.size > 0
    length = count + 1 if squared_up else columns.shape[1]
    # The first `width` entries of a row say how the rest of it is made from the members.
    width = _whole_vectors(count)
    work = np.zeros((count + 1, int(width + _whole_vectors(length))))
    for i in range(count + 1):
        own = members[i] if i < count else target
        if squared_up:
            for place in range(i + 1):
                other = members[place] if place < count else target
                product = gram[max(own, other), min(own, other)]
                work[i, int(width) + place] = work[place, int(width) + i] = product
        else:
            for row in range(np.uint64(length)):
                work[i, width + row] = columns[own, row]
    inverse, projections = np.zeros((count, int(width))), np.zeros(int(width))
    # A square `columns` is triangular: it has only zeros past the diagonal.
    triangular = length == target + 1 and not squared_up
    end, rank = width if triangular else width + _whole_vectors(length), 0
    for i in range(count):
        if triangular:
            end = max(end, width + _whole_vectors(members[i] + 1))
        pivot = int(width) + i
        squared = work[i, pivot] if squared_up else dot(work[i, width:end], work[i, width:])
        if not squared > DEPENDENT:
            continue
        work[i, rank] = 1.0
        share, scale = 0.0, 1 / squared
        for later in range(i + 1, count + 1):
            # Written out, because a slice or a call costs as much as these short loops.
            share = work[later, pivot] if squared_up else 0.0
            for row in range(end if squared_up else width, end):
                share += work[i, row] * work[later, row]
            share *= scale
            for row in range(end):
                work[later, row] -= share * work[i, row]
        norm = np.sqrt(squared)
        projections[rank] = share * norm
        for place in range(rank + 1):
            inverse[place, rank] = work[i, place] / norm
        members[rank] = members[i]
        rank += 1
    left = work[count, width:]
    return rank, inverse, projections, left[count] if squared_up else dot(left, left)


@kernel
def prune(
    members: Ints,
    fit: tuple[int, Floats, Floats, float],
    forced: Bools,
    rows: int,
    critical: Floats,
) -> int:
    """Backward elimination on a factorisation, which it spoils. Returns how many members stay.

    The least significant term goes while its squared t is below `critical[size]`, or while the
    fit is exact without it. Those that stay are moved to the front.
    """
    size, inverse, projections, rss = fit
    width = projections.size
    direction = np.zeros(width)
    while size > 1:
        # Dropping a term projects its row out of all the others, so nothing is refactored.
        weakest, least = -1, np.inf
        for i in range(size):
            share = variance = value = 0.0
            for place in range(width):
                share += inverse[i, place] * direction[place]
            for place in range(width):
                entry = inverse[i, place] - share * direction[place]
                inverse[i, place] = entry
                variance += entry * entry
                value += entry * projections[place]
            if not forced[members[i]] and value * value < least * variance:
                weakest, least = i, value * value / variance
        if not (least * (rows - size) < critical[size] * rss or rss + least <= EXACT):
            break
        size -= 1
        scale = 1 / np.sqrt(dot(inverse[weakest], inverse[weakest]))
        for place in range(width):
            direction[place] = inverse[weakest, place] * scale
            inverse[weakest, place] = inverse[size, place]
        subtract_multiple(projections, dot(projections, direction), direction)
        rss += least
        members[weakest] = members[size]
    return size
