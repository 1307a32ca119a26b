"""Find the names and the units among the rows above a table's numbers."""

import re
from typing import NamedTuple

from narxis.core.errors import InvalidInput
from narxis.tables.columns.spelling import COMMENT, UNIT, is_name, is_value, some


class Row(NamedTuple):
    """A record of the text, which covers the lines from `start` up to `stop`."""

    start: int
    stop: int
    cells: list[str]
    comment: bool = False

    @property
    def width(self) -> int:
        """The number of cells, without empty ones at the end."""
        return max((at + 1 for at, cell in enumerate(self.cells) if cell), default=0)


class Header(NamedTuple):
    names: Row
    units: Row | None
    stop: int
    """The line after the header."""


def stated_header(above: list[Row], numeric: list[int]) -> Header:
    """The header of a table whose first row is said to hold the names."""
    plain = [row for row in above if not row.comment]
    if not plain:
        raise InvalidInput("There is no row of names above the numbers.", "header")
    return _with_units_below(plain, numeric)


def likely_header(above: list[Row], first: Row, numeric: list[int]) -> Header | None:
    """The last row that names the `numeric` columns. Whatever follows the header is data."""
    if not above and first.width > 2 and first.cells == ["", *map(str, range(first.width - 1))]:
        # pandas numbers the columns that have no names, and leaves its index blank.
        return Header(first._replace(cells=[]), None, first.stop)
    # numpy and MATLAB write the names as a comment.
    commented = [row for row in above if row.comment][-1:]
    commented = [row for row in commented if row.width == first.width and not _is_prose(row)]
    rows = [row for row in above if not row.comment or row in commented]
    named = [at for at, row in enumerate(rows) if _names(row, numeric)]
    plain = [at for at in named if not rows[at].comment]
    if not plain:
        return _with_units_below(rows[named[0] :], numeric) if named else None
    at = plain[-1]
    last = rows[at]
    # Some loggers put a row of remarks, such as Avg, below the units.
    for units in (at, at - 1) if "" in last.cells[: last.width] else (at,):
        adjacent = units - 1 in named and rows[units - 1].stop == rows[units].start
        if adjacent and _holds_units(rows[units], numeric):
            return Header(rows[units - 1], rows[units], last.stop)
    # In a single column, nothing else tells a spoilt first sample from a name under a title.
    if len(numeric) == 1 and at - 1 in plain and re.search(r"\d[.,]\d", last.cells[numeric[0]]):
        at -= 1
    return _with_units_below(rows[at:], numeric)


def _with_units_below(rows: list[Row], numeric: list[int]) -> Header:
    units = rows[1] if len(rows) > 1 and _holds_units(rows[1], numeric) else None
    return Header(rows[0], units, (units or rows[0]).stop)


def _is_prose(row: Row) -> bool:
    return bool(re.search(r"\s\d|[:=]" if row.width > 1 else r"\s|[:=]", ",".join(row.cells)))


def require_title(row: Row, columns: int, spaced: bool) -> None:
    """The row just above a table with no header is passed over only if it cannot belong to it."""
    numbers = [at for at, cell in enumerate(row.cells) if not is_name(cell)]
    several = sum(map(bool, row.cells)) > 1 and not spaced
    if not row.comment and (0 in numbers or (numbers and len(row.cells) >= columns) or several):
        raise InvalidInput(
            f"Line {row.start + 1} has {some(row.cells)}, which is neither a name for each of "
            f"the {columns} columns nor a row of numbers. Mend it, or say what it is with the "
            "options 'header', 'skip_rows', 'delimiter' and 'decimal'.",
            "header",
        )


def with_spaced_names(row: Row, line: str, width: int) -> Row:
    """Between spaces, `Time (s)  Air flow` is two names. A row that fits no way is a title."""
    if len(row.cells) <= width or is_value(row.cells[0]):
        return row
    line = re.sub(COMMENT, "", line).strip()
    for gap in (r"\s+(?![\s(\[])", r"\s{2,}|\t"):
        if len(cells := re.split(gap, line)) == width:
            return row._replace(cells=cells)
    return row._replace(cells=[line])


def _names(row: Row, numeric: list[int]) -> bool:
    """Whether the row names the columns. A column of row numbers often has no name."""
    if len(row.cells) <= numeric[-1] or not all(is_name(row.cells[at]) for at in numeric):
        return False
    named = sum(bool(row.cells[at]) for at in numeric)
    return 2 * named > len(numeric) or bool(row.cells[numeric[-1]])


def _holds_units(row: Row, numeric: list[int]) -> bool:
    cells = [row.cells[at] for at in numeric if at < len(row.cells)]
    cells = [cell for cell in cells if cell and cell != "1"]
    units = sum(len(cell) < 50 and bool(UNIT.fullmatch(cell)) for cell in cells)
    return not row.comment and 0 < len(cells) <= 2 * units and all(map(is_name, cells))
