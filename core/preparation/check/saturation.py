"""Signals that stay at a limit."""

import numpy as np

from narxis.core.preparation.check.case import Case
from narxis.core.preparation.check.channel import Channel
from narxis.core.schema.data_check import Finding


def saturation(case: Case) -> list[Finding]:
    channels = map(case.channel, [*case.outputs, *case.inputs])
    return [found for channel in channels if channel.continuous for found in _limits(channel)]


def _limits(channel: Channel) -> list[Finding]:
    """An extreme that is held far longer than any other level, and reached more than once."""
    ordered, edges, sample = channel.ordered, channel.edges, channel.sample
    findings = []
    for side, at, count in (("lowest", 0, edges[0]), ("highest", -1, ordered.size - edges[-1])):
        if (
            2 * count > ordered.size
            or count < max(5, ordered.size / 50)
            or count < 3 * np.diff(edges).max()
        ):
            continue
        there = sample == ordered[at]
        if np.count_nonzero(there[1:] & ~there[:-1]) >= 2:
            message = (
                f"{channel.name!r} sits at its {side} value, {ordered[at]:g}, in "
                f"{count / ordered.size:.0%} of the rows. If a sensor clips there, mark those "
                "samples as missing; a polynomial follows a hard limit poorly."
            )
            findings.append(
                Finding(
                    kind="saturation", signals=[channel.name], message=message, action="Nothing."
                )
            )
    return findings
