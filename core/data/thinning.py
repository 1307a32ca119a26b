"""Shorten a series for display without hiding its peaks."""

import numpy as np

from narxis.core.arrays import Floats, Ints

BUCKETS = 1500


def shown_rows(values: Floats) -> Ints:
    """Every row or, of more than fit on a screen, each bucket's lowest and highest."""
    if values.size <= 2 * BUCKETS:
        return np.arange(values.size)
    width = -(-values.size // BUCKETS)
    starts = np.arange(0, values.size, width)
    rows = [np.array([0, values.size - 1])]
    for extreme in (np.fmin, np.fmax):
        hits = np.zeros(starts.size * width, np.bool_)
        per_bucket = np.repeat(extreme.reduceat(values, starts), width)
        np.equal(values, per_bucket[: values.size], out=hits[: values.size])
        # A bucket with no sample has no hit and yields its first row, which breaks the line.
        rows.append(starts + hits.reshape(-1, width).argmax(axis=1))
    return np.unique(np.concatenate(rows))
