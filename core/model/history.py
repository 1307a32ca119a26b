"""What a model reads before it can predict a row."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from narxis.core.data.record import Record
from narxis.core.data.signals import listing
from narxis.core.errors import InvalidInput


@dataclass(frozen=True)
class Needs:
    """The signals that a run reads, each with its longest lag."""

    outputs: dict[str, int]
    inputs: dict[str, int]
    noise_lag: int

    @cached_property
    def signals(self) -> dict[str, int]:
        return self.outputs | self.inputs

    @cached_property
    def history(self) -> int:
        return max([self.noise_lag, *self.signals.values()])


def with_initial(record: Record, initial: dict[str, list[float]], needs: Needs) -> Record:
    """The record with the given past samples in front of it."""
    for name in initial.keys() - record.columns.keys():
        known = listing(list(record.columns))
        raise InvalidInput(f"The model has no signal {name!r}. It has {known}.", "initial")
    for name, lag in needs.signals.items():
        if len(initial.get(name, ())) < lag:
            raise InvalidInput(
                f"The model reads {name!r} at lag {lag}, so `initial` must give at least {lag} "
                f"of its past samples; it gives {len(initial.get(name, ()))}.",
                "initial",
            )
    rows = max([needs.history, *map(len, initial.values())])
    columns = {}
    for name, column in record.columns.items():
        given = initial.get(name, [])
        past = np.full(rows, np.nan)
        if name in needs.signals:
            # Filler that is never read, so that the rows of history count as complete.
            past[rows - needs.history :] = 0.0
        past[rows - len(given) :] = given
        columns[name] = np.concatenate((past, column))
    return replace(record, columns=columns, breaks=record.breaks + rows)
