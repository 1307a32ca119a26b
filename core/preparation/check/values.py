"""Findings about the values that signals take."""

from typing import NamedTuple

import numpy as np

from narxis.core.arrays import Floats, Ints
from narxis.core.data.record import Record
from narxis.core.data.sampling import FEW_LEVELS, sampled_rows, sorted_sample
from narxis.core.schema.data_check import Finding

_SAMPLED_ROWS = 4_096
_SCANNED_ROWS = 1_000_000
_FEWEST_ROWS = 50
_MOST_COMPARED = 200
_SPIKE_STEPS = 4.0
_SPIKE_SHARE_OF_RANGE = 0.5
_MOST_LISTED = 20


class Channel(NamedTuple):
    """A signal with a sample of its rows, spread over the whole record."""

    name: str
    values: Floats
    rows: Ints
    sample: Floats
    ordered: Floats
    """The sample's present values, ascending."""
    edges: Ints
    """Where each level but the first starts in `ordered`."""

    @classmethod
    def of(cls, name: str, values: Floats) -> "Channel":
        rows, ordered = (
            sampled_rows(values.size, _SAMPLED_ROWS),
            sorted_sample(values, _SAMPLED_ROWS),
        )
        edges = (ordered[1:] != ordered[:-1]).nonzero()[0] + 1
        return cls(name, values, rows, values[rows], ordered, edges)

    def moves(self, step: int) -> Floats:
        """How far the signal gets in `step` samples, from the sampled rows with so many left."""
        starts = self.rows[: self.rows.searchsorted(self.values.size - step)]
        return np.abs(self.values[starts + step] - self.sample[: starts.size])

    @property
    def levels(self) -> int:
        return self.edges.size + (self.ordered.size > 0)

    @property
    def continuous(self) -> bool:
        return self.levels > FEW_LEVELS and self.ordered.size >= _FEWEST_ROWS

    @property
    def bulk(self) -> tuple[float, float]:
        """The range without the outer 2% on each side."""
        outer = self.ordered.size // 50
        return float(self.ordered[outer]), float(self.ordered[-1 - outer])


def value_findings(channel: Channel, record: Record, degree: int) -> list[Finding]:
    """`degree` is the highest power that the signal must be able to excite."""
    name, levels = channel.name, channel.levels
    if levels <= 1:
        state = f"is constant at {channel.ordered[0]:g}" if levels else "has no values"
        message = f"{name!r} {state}, so it tells nothing about the system. Leave it out."
        return [Finding(kind="constant", signals=[name], message=message)]
    if levels <= degree:
        message = (
            f"{name!r} takes only {levels} levels, which fix its powers up to {levels - 1}, not "
            f"{degree}. The model is not to be trusted between those levels; excite with at "
            f"least {degree + 1}."
        )
        return [Finding(kind="few_levels", signals=[name], message=message)]
    return _saturation(channel) + _outliers(channel, record) if channel.continuous else []


def _saturation(channel: Channel) -> list[Finding]:
    """An extreme that is held far longer than any other level, and reached more than once."""
    ordered, edges, sample = channel.ordered, channel.edges, channel.sample
    findings = []
    for side, at, count in (("lowest", 0, edges[0]), ("highest", -1, ordered.size - edges[-1])):
        if count < max(5, ordered.size / 50) or count < 3 * np.diff(edges).max():
            continue
        there = sample == ordered[at]
        if np.count_nonzero(there[1:] & ~there[:-1]) >= 2:
            message = (
                f"{channel.name!r} sits at its {side} value, {ordered[at]:g}, in "
                f"{count / ordered.size:.0%} of the rows. If a sensor clips there, mark those "
                "samples as missing; a polynomial follows a hard limit poorly."
            )
            findings.append(Finding(kind="saturation", signals=[channel.name], message=message))
    return findings


def _outliers(channel: Channel, record: Record) -> list[Finding]:
    """Single samples that leap away from both neighbours by far more than the signal moves."""
    values = channel.values
    low, high = channel.bulk
    moves = np.sort(channel.moves(1))
    usual = moves[int(0.95 * moves.searchsorted(np.nan))]
    leap = max(_SPIKE_STEPS * usual, _SPIKE_SHARE_OF_RANGE * (high - low))
    if channel.rows.size == values.size:
        if moves[-1] <= leap:
            return []
        rows = np.arange(1, values.size - 1)
    else:
        inner, margin = values[1:-1][:_SCANNED_ROWS], (high - low) / 4
        rows = ((inner < low - margin) | (inner > high + margin)).nonzero()[0][:_SAMPLED_ROWS] + 1
    up, down = values[rows] - values[rows - 1], values[rows] - values[rows + 1]
    rows = rows[(np.minimum(up, down) > leap) | (np.maximum(up, down) < -leap)]
    if rows.size and record.breaks.size:
        rows = rows[~np.isin(rows, record.breaks) & ~np.isin(rows + 1, record.breaks)]
    if not (rows.size and usual > 0):
        return []
    message = (
        f"{channel.name!r} leaps and returns within one sample at {rows.size} of its rows, first "
        f"to {values[rows[0]]:g} at row {rows[0]}. If these are faults, mark them as missing."
    )
    listed = rows[:_MOST_LISTED].tolist()
    return [Finding(kind="outliers", signals=[channel.name], message=message, rows=listed)]


def duplicates(channels: list[Channel]) -> list[Finding]:
    """Signals that are an earlier one times a gain, plus an offset."""
    channels = channels[:_MOST_COMPARED]
    if len(channels) < 2:
        return []
    samples = np.array([channel.sample for channel in channels])
    if any(channel.ordered.size != channel.sample.size for channel in channels):
        samples = samples[:, ~np.isnan(samples).any(axis=0)]
    if samples.shape[1] < FEW_LEVELS:
        return []
    samples -= samples.sum(axis=1, keepdims=True) / samples.shape[1]
    products = samples @ samples.T
    sizes = products.diagonal()
    alike = products**2 / sizes / sizes[:, None] > 1 - 1e-9
    findings = []
    for later, earlier in enumerate(alike.argmax(axis=1).tolist()):
        if earlier < later and alike[later, earlier]:
            names = [channels[earlier].name, channels[later].name]
            message = (
                f"{names[1]!r} repeats {names[0]!r}, up to a gain and an offset, so their "
                "effects cannot be told apart. Check that both columns are the ones you meant."
            )
            findings.append(Finding(kind="duplicate", signals=names, message=message))
    return findings
