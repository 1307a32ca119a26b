"""Judge a long record from some of its rows, without missing what is rare or regular."""

from functools import lru_cache

import numpy as np

from narxis.core.arrays import Floats, Ints

FEW_LEVELS = 12
"""A signal with no more is taken to switch between levels, and not to vary freely."""
HIGHEST_POWER = 7


@lru_cache(maxsize=8)
def sampled_rows(rows: int, most: int) -> Ints:
    """Every row, or one at random from each of `most` equal parts. Do not write to the result.

    A fixed stride falls in step with any signal whose period shares a factor with it.
    """
    if rows <= most:
        return np.arange(rows)
    edges = np.arange(most + 1) * rows // most
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def sorted_sample(values: Floats, most: int) -> Floats:
    """The present values of some rows, ascending. Where those show few levels, it has the rest."""
    ordered = np.sort(values[sampled_rows(values.size, most)])
    ordered = ordered[: ordered.searchsorted(np.nan)]
    if values.size > most and np.count_nonzero(np.diff(ordered)) < FEW_LEVELS:
        others = values[~np.isin(values, np.unique(ordered)) & ~np.isnan(values)]
        ordered = np.sort(np.append(ordered, others[sampled_rows(others.size, most)]))
    return ordered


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
