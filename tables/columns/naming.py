"""Give each column its name, pair signals with their own stamps, and keep those asked for."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import polars as pl

from narxis.core.errors import InvalidInput
from narxis.tables.columns.axis import named_as_time, words_of
from narxis.tables.columns.cells import Cells, Column
from narxis.tables.columns.settings import Setting, tells_period
from narxis.tables.columns.spelling import REMARKS, STAMP, some
from narxis.tables.columns.units import one_line
from narxis.tables.options import NO_TIME, ReadOptions, listed

_LONGEST_NAME = 200
_ROWS_JUDGED = 100


def named_columns(cells: Cells, options: ReadOptions) -> list[Column]:
    """The file's columns, each with a name."""
    columns = [
        replace(column, name=one_line(column.name) or f"c{position}")
        for position, column in enumerate(cells.columns, 1)
        # Trailing separators leave columns with neither a name nor a value.
        if column.name or _holds_anything(column.values)
    ]
    if names := [one_line(name) for name in listed(options.names)]:
        if len(names) != len(columns) or not all(names):
            raise InvalidInput(
                f"Give one name for each of the {len(columns)} columns: "
                f"{some(column.name for column in columns)}.",
                "names",
            )
        new = dict(zip((column.name for column in columns), names, strict=True))
        columns = [
            replace(column, name=name, clock=column.clock and new[column.clock])
            for column, name in zip(columns, names, strict=True)
        ]
    if not options.columns:
        columns = [column for column in columns if not _taken_as_setting(cells, column)]
    unused = [column for column in columns if _is_placeholder(column)]
    if unused and not options.columns:
        cells.notes.append(f"Left out, because they are empty: {some(c.name for c in unused)}.")
        columns = [column for column in columns if not _is_placeholder(column)]
    return columns if options.time == NO_TIME else _with_clocks(columns)


def _taken_as_setting(cells: Cells, column: Column) -> bool:
    """A column such as `Ts` with a value in its first row alone."""
    values = column.values
    if len(values) < _ROWS_JUDGED or not tells_period(column.name) or _holds_anything(values[1:]):
        return False
    if values[0] is not None:
        cells.settings.append(Setting(column.name, [str(values[0]).strip()]))
        cells.notes.append(f"Column {column.name!r} was read as a setting: it has one value.")
    return values[0] is not None


def _is_placeholder(column: Column) -> bool:
    """Programs write a heading for remarks or for time whether or not they have any."""
    if column.values.head(1).count() and column.values.dtype != pl.String:
        return False
    heading = REMARKS.match(column.name) or named_as_time(column.name)
    return bool(heading) and not _holds_anything(column.values)


def _with_clocks(columns: list[Column]) -> list[Column]:
    """In `Time, A, Time, B` or `t_A, A, t_B, B`, each signal has the stamps to its left."""

    def stem(at: int) -> set[str]:
        own, signal = (re.findall(r"[^\W\d]+", words_of(c.name)[0]) for c in columns[at : at + 2])
        return set(own).difference(signal)

    if len(columns) < 4 or any(column.clock for column in columns) or not _is_clock(columns[0]):
        return columns
    clocks = [at for at in range(len(columns) - 1) if _is_clock(columns[at])]
    clocks = [at for at in clocks if stem(at) == stem(0)]
    if len(clocks) < 2 or any(at + 1 in clocks for at in clocks):
        return columns
    paired, clock = [], ""
    for at, column in enumerate(columns):
        if at in clocks:
            repeated = any(other.name == column.name for other in columns[:at])
            clock = f"{column.name} {clocks.index(at) + 1}" if repeated else column.name
        paired.append(replace(column, name=clock) if at in clocks else replace(column, clock=clock))
    return paired


def _is_clock(column: Column) -> bool:
    """T1 and T2 are temperatures, and a dwell time does not rise from row to row."""
    name = re.sub(r"[ ._]?\d+$", "", column.name)
    head = column.values.head(_ROWS_JUDGED).drop_nulls()
    if head.dtype == pl.String and len(head) and STAMP.fullmatch(head[0][:100].strip()):
        return True
    if name in ("T", "Ts") or not (named_as_time(name, column.unit) or name.startswith("t_")):
        return False
    return head.dtype == pl.String or head.is_sorted()


def kept_names(present: Collection[str], options: ReadOptions) -> set[str]:
    wanted = listed(options.columns)
    if absent := set(wanted).difference(present):
        raise InvalidInput(
            f"There is no column {some(absent)}. The columns are {some(present, 50)}.", "columns"
        )
    return {*wanted, *filter(None, [options.time, options.tag])} if wanted else set(present)


def chosen_columns(columns: list[Column], options: ReadOptions) -> list[Column]:
    kept = kept_names([column.name for column in columns], options)
    kept |= {column.clock for column in columns if column.clock and column.name in kept}
    return [column for column in columns if column.name in kept]


def require_own_names(names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1 or len(name) > _LONGEST_NAME:
            fault = f"names {count} columns" if count > 1 else f"is over {_LONGEST_NAME} characters"
            raise InvalidInput(
                f"{name[:80]!r} {fault}. Rename it, in the file or with the option 'names'.",
                "names",
            )


def _holds_anything(values: pl.Series) -> bool:
    return (
        (values.str.strip_chars() != "").any() if values.dtype == pl.String else values.count() > 0
    )
