"""Gram-Schmidt on long columns, and the triangle that it leaves."""

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.kernels.jit import kernel

_BLOCK = 1024
TIE = 1e-9
"""Scores this close, relatively, are equal. A tighter bound lets units change a selection."""
DEPENDENT = 1e-20
"""A column is dependent on others when they leave less than this share of its squared norm."""
EXACT = 1e-24
"""A fit is exact when the RSS is less than this share of the output's sum of squares."""


@kernel
def dot(left: Floats, right: Floats) -> float:
    """The inner product over the length of `left`."""
    total = 0.0
    for i in range(left.size):
        total += left[i] * right[i]
    return total


@kernel
def subtract_multiple(target: Floats, multiple: float, vector: Floats) -> None:
    """`target -= multiple * vector` over the length of `target`."""
    for i in range(target.size):
        target[i] -= multiple * vector[i]


@kernel
def project_out(
    basis: Floats, overlap: Floats, column: Floats, residual: Floats, start: int, stop: int
) -> Floats:
    """Take `overlap @ basis` from the column, over some of the rows.

    Returns what is left of its overlaps, then its squared norm and its product with `residual`.
    """
    size = overlap.size
    sums = np.zeros(size + 2)
    for first in range(start, stop, _BLOCK):
        part = column[first : min(first + _BLOCK, stop)]
        # Four vectors at a time, so that the column is read and written a quarter as often.
        grouped = size - size % 4
        for j in range(0, grouped, 4):
            a, b = basis[j, first:], basis[j + 1, first:]
            c, d = basis[j + 2, first:], basis[j + 3, first:]
            p, q, r, s = overlap[j], overlap[j + 1], overlap[j + 2], overlap[j + 3]
            for i in range(part.size):
                part[i] -= p * a[i] + q * b[i] + r * c[i] + s * d[i]
        for j in range(grouped, size):
            subtract_multiple(part, overlap[j], basis[j, first:])
        for j in range(0, grouped, 4):
            a, b = basis[j, first:], basis[j + 1, first:]
            c, d = basis[j + 2, first:], basis[j + 3, first:]
            p = q = r = s = 0.0
            for i in range(part.size):
                x = part[i]
                p, q, r, s = p + x * a[i], q + x * b[i], r + x * c[i], s + x * d[i]
            sums[j], sums[j + 1] = sums[j] + p, sums[j + 1] + q
            sums[j + 2], sums[j + 3] = sums[j + 2] + r, sums[j + 3] + s
        for j in range(grouped, size):
            sums[j] += dot(part, basis[j, first:])
        sums[size] += dot(part, part)
        sums[size + 1] += dot(part, residual[first:])
    return sums


@kernel
def absorb(column: Floats, norm: float, projection: float, residual: Floats) -> float:
    """Normalise the column, take its share from the residual, and return the new RSS."""
    scale = 1.0 / norm
    total = 0.0
    for i in range(column.size):
        column[i] *= scale
        residual[i] -= projection * column[i]
        total += residual[i] * residual[i]
    return total


@kernel
def inverted(factor: Floats, size: int) -> Floats:
    """The inverse of the first `size` rows and columns of an upper triangle."""
    inverse = np.zeros((size, size))
    for row in range(size - 1, -1, -1):
        inverse[row, row] = 1.0
        for later in range(row + 1, size):
            weight = factor[row, later]
            for column in range(np.uint64(later), np.uint64(size)):
                inverse[row, column] -= weight * inverse[later, column]
        scale = 1 / factor[row, row]
        for column in range(row, size):
            inverse[row, column] *= scale
    return inverse


@kernel
def _rotate(upper: Floats, lower: Floats, cosine: float, sine: float) -> None:
    for i in range(upper.size):
        above, below = upper[i], lower[i]
        upper[i], lower[i] = cosine * above + sine * below, cosine * below - sine * above


@kernel
def rotate_out(
    factor: Floats, projections: Floats, basis: Floats, companion: Floats, position: int, size: int
) -> None:
    """Delete a column of R and make it triangular again by Givens rotations."""
    for row in range(size):
        for column in range(position, size):
            factor[row, column] = factor[row, column + 1] if column + 1 < size else 0.0
    for row in range(position, size - 1):
        length = np.hypot(factor[row, row], factor[row + 1, row])
        cosine, sine = factor[row, row] / length, factor[row + 1, row] / length
        _rotate(factor[row], factor[row + 1], cosine, sine)
        _rotate(projections[row : row + 1], projections[row + 1 :], cosine, sine)
        _rotate(basis[row], basis[row + 1], cosine, sine)
        _rotate(companion[row], companion[row + 1], cosine, sine)
        factor[row + 1, row] = 0.0


@kernel
def weighted_difference(left: Floats, right: Floats, weights: Floats, out: Floats) -> float:
    """Write `weights * (left - right)` and return its sum of squares."""
    total = 0.0
    for i in range(out.size):
        out[i] = weights[i] * (left[i] - right[i])
        total += out[i] * out[i]
    return total
