"""What every reader hands on: columns as the file has them, before they become numbers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from narxis.core.errors import InvalidInput
from narxis.tables.columns.settings import Setting
from narxis.tables.columns.spelling import some


@dataclass(frozen=True)
class Column:
    """`name` is empty where the file gives none."""

    name: str
    values: pl.Series
    unit: str | None = None
    clock: str | None = None
    """The column that holds this one's stamps, where signals have their own."""


@dataclass
class Cells:
    columns: list[Column]
    reading: dict[str, Any] = field(default_factory=dict)
    """Fields of `Reading`."""
    notes: list[str] = field(default_factory=list)
    settings: list[Setting] = field(default_factory=list)
    period: float | None = None
    """Seconds between rows, where the format has a place for that."""
    counters: set[str] = field(default_factory=set)
    """Columns that only number the rows, whatever their names and steps."""
    only_signals: bool = False
    """Whether a column of words is an error, rather than a label to leave out."""
    place: Callable[[int], str] = "Row {}".format
    """Where a row is in the file, in the terms of whoever will open it to mend it."""

    def refusal(self, column: Column, row: int, fault: str, remedy: str) -> InvalidInput:
        shown = repr(column.values[row])[:80]
        return InvalidInput(
            f"{self.place(row)}, column {column.name!r}: {shown} {fault}. {remedy}", column.name
        )


def note_missing(cells: Cells, name: str, found: pl.Series) -> None:
    cells.notes.append(
        f"In column {name!r}, {some(found.unique(maintain_order=True), 3)} is no measurement. "
        f"Samples read as missing: {len(found):,}."
    )
