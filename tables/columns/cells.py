"""What every reader hands on: columns as the file has them, before they become numbers."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from narxis.core.errors import InvalidInput
from narxis.tables.columns.spelling import some
from narxis.tables.options import ReadOptions, listed

_LONGEST_NAME = 200


@dataclass(frozen=True)
class Column:
    """`name` is empty where the file gives none."""

    name: str
    values: pl.Series
    unit: str | None = None


@dataclass
class Cells:
    columns: list[Column]
    reading: dict[str, Any] = field(default_factory=dict)
    """Fields of `Reading`."""
    notes: list[str] = field(default_factory=list)
    only_signals: bool = False
    """Whether a column of words is an error, rather than a label to leave out."""
    place: Callable[[int], str] = "Row {}".format
    """Where a row is in the file, in the terms of whoever will open it to mend it."""

    def refusal(self, column: Column, row: int, fault: str, remedy: str) -> InvalidInput:
        shown = repr(column.values[row])[:80]
        return InvalidInput(
            f"{self.place(row)}, column {column.name!r}: {shown} {fault}. {remedy}", column.name
        )


def named_columns(cells: Cells, options: ReadOptions) -> list[Column]:
    """The columns to keep, each with a name of its own."""
    columns = [
        replace(column, name=_tidy(column.name) or f"c{position}")
        for position, column in enumerate(cells.columns, 1)
        # Trailing separators leave columns with neither a name nor a value.
        if column.name or _holds_anything(column.values)
    ]
    if names := [_tidy(name) for name in listed(options.names)]:
        if len(names) != len(columns) or not all(names):
            raise InvalidInput(
                f"Give one name for each of the {len(columns)} columns: "
                f"{some(column.name for column in columns)}.",
                "names",
            )
        columns = [replace(column, name=name) for column, name in zip(columns, names, strict=True)]
    if wanted := listed(options.columns):
        present = [column.name for column in columns]
        if absent := set(wanted).difference(present):
            raise InvalidInput(
                f"There is no column {some(absent)}. The columns are {some(present, 50)}.",
                "columns",
            )
        kept = {*wanted, options.time}
        columns = [column for column in columns if column.name in kept]
    for name, count in Counter(column.name for column in columns).items():
        if count > 1 or len(name) > _LONGEST_NAME:
            fault = f"names {count} columns" if count > 1 else f"is over {_LONGEST_NAME} characters"
            raise InvalidInput(
                f"{name[:80]!r} {fault}. Rename it, in the file or with the option 'names'.",
                "names",
            )
    return columns


def _holds_anything(values: pl.Series) -> bool:
    return (
        (values.str.strip_chars() != "").any() if values.dtype == pl.String else values.count() > 0
    )


def _tidy(name: str) -> str:
    """On one line, with single spaces and nothing invisible."""
    return " ".join("".join(c if c.isprintable() else " " for c in name).split())
