"""Pick the settings and the units out of the rows that are not the table's own."""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from narxis.tables.columns.settings import Setting
from narxis.tables.columns.spelling import is_name, is_value
from narxis.tables.text.header import UNITS_LABEL, Header, Row

_PAIR = re.compile(r"([^:=]{1,60}?) ?[:=] ?(.+)")
_SPACED_PAIR = re.compile(r"[#%/ ]*([^:=\d]{1,60}?) ?[:= ] ?([-+]?\d.*)")
_MOST_ROWS_ASIDE = 30


def settings_in(rows: list[Row], lines: list[str], delimiter: str | None) -> list[Setting]:
    """`Rate,100`, `Rate: 100` or `low=0, high=2`."""
    settings = []
    for row in rows:
        if delimiter in ("space", None):
            pairs = [_SPACED_PAIR.fullmatch(" ".join(lines[row.start].split()))]
        else:
            pairs = [_PAIR.fullmatch(cell) for cell in row.cells]
            settings += _labelled(row.cells)
        settings += [Setting(pair[1], [pair[2]]) for pair in pairs if pair]
    return settings


def _labelled(cells: list[str]) -> list[Setting]:
    filled = [cell for cell in cells if cell]
    return [Setting(filled[0].rstrip(":= "), filled[1:])] if len(filled) > 1 else []


def units_in(rows: list[Row], numeric: list[int]) -> list[str]:
    """From a row such as `Vertical Units,V,A`, whose label takes the first column's place."""
    for row in reversed(rows):
        if UNITS_LABEL.fullmatch(row.label):
            one_each = numeric[0] == 0 and row.width == numeric[-1] + 2
            return row.cells[1:] if one_each else ["", *row.cells[1:]]
    return []


def names_and_settings(header: Header, sample: list[list[str]]) -> tuple[list[str], list[Setting]]:
    """A name with a number among the units, and no data below it, is a setting and no column."""
    names, settings = list(header.names.cells), []
    for at, value in enumerate(header.units.cells[: len(names)] if header.units else []):
        if is_value(value) and _is_empty(at, sample):
            settings.append(Setting(names[at], [value]))
            names[at] = ""
    while names and not names[-1] and len(names) > len(sample[-1]):
        names.pop()
    return names, settings


def columns_aside(first: Row, sample: list[list[str]]) -> list[int]:
    """With no header, columns that start with a label and a value and then stay empty."""
    empty = [at for at in range(len(first.cells)) if _is_empty(at, sample)]
    starts = [at for at in empty if at + 1 in empty and first.cells[at] and first.cells[at + 1]]
    return empty if any(is_name(first.cells[at]) for at in starts) else []


def settings_aside(rows: Iterator[Row], aside: list[int]) -> list[Setting]:
    return [
        setting
        for row in islice(rows, _MOST_ROWS_ASIDE)
        for beside, block in groupby(enumerate(row.cells), lambda cell: cell[0] in aside)
        if beside
        for setting in _labelled([cell for _, cell in block])
    ]


def _is_empty(column: int, sample: list[list[str]]) -> bool:
    return not any(cells[column] for cells in sample if column < len(cells))
