"""Find the names and the units among the rows above a table's numbers."""

import re
from typing import NamedTuple

from narxis.core.errors import InvalidInput
from narxis.tables.columns.axis import named_as_time, words_of
from narxis.tables.columns.spelling import COMMENT, STAMP, is_name, is_value, some
from narxis.tables.columns.units import is_unit, seconds_in

UNITS_LABEL = re.compile("(?:(?:y|v|vertical|eng|engineering) ?)?units?(?: label)?|uom|einheit")
_NAMES_LABEL = re.compile("(?:trace|channel|tag|signal)(?: ?names?)?|names?")
_WORDS_LABEL = re.compile(
    "desc|descriptions?|descriptor|comments?|(?:data )?type|format|beschreibung"
)
_NUMBERS_LABEL = re.compile("range|scale|offset|gain|span|min(?:imum)?|max(?:imum)?|low|high")
_CHANNEL_NUMBER = re.compile("[0-9]{1,3}")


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

    @property
    def label(self) -> str:
        """The words of the first cell."""
        return words_of(self.cells[0])[0] if self.cells else ""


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
    commented = [row for row in above if row.comment][-2:]
    if commented and not _surely_units(commented[-1], numeric):
        del commented[:-1]
    commented = [row for row in commented if row.width == first.width and not _is_prose(row)]
    rows = [row for row in above if not row.comment or row in commented]
    named = [at for at, row in enumerate(rows) if names_columns(row, numeric)]
    plain = [at for at in named if not rows[at].comment]
    if not plain:
        return _with_units_below(rows[named[0] :], numeric) if named else None
    at = last = plain[-1]
    for lower in range(last, 0, -1):
        if not _annotates(rows[lower], rows[lower - 1], numeric):
            break
        if _numbers_them(rows[lower - 1], numeric) or lower - 1 in named:
            at = at if _holds_pairs(rows[lower - 1]) else lower - 1
    # In a single column, nothing else tells a spoilt first sample from a name under a title.
    spoilt = len(numeric) == 1 and re.search(r"\d[.,]\d", rows[at].cells[numeric[0]])
    if at == last and at - 1 in plain and spoilt:
        at = last = at - 1
    # Among dates, a first cell with no digit is a label, as in `Release date,12-05-2023`.
    dated = bool(first.cells and STAMP.fullmatch(first.cells[0][:100]))
    while dated and last + 1 < len(rows) and re.fullmatch(r"\D{3,}", rows[last + 1].cells[0]):
        last += 1
    return _with_units_below(rows[at:], numeric, last - at)


def header_among_settings(above: list[Row], first: Row) -> Header:
    """Where every row above the data is a label and a value for each channel."""
    names = next(
        (row for row in above if _NAMES_LABEL.fullmatch(row.label)), first._replace(cells=[])
    )
    return Header(names._replace(cells=["", *names.cells[1:]]), None, first.start)


def _annotates(row: Row, over: Row, numeric: list[int]) -> bool:
    """Whether a row that could name the columns only says more about those named over it."""
    timed = over.stop == row.start and seconds_in(row.cells[0]) and _holds_units(row, numeric)
    if (timed or _surely_units(row, numeric)) and _numbers_them(over, numeric):
        return True
    if over.stop != row.start or not (names_columns(over, numeric) or _is_remark(over, numeric)):
        return False
    if _holds_units(row, numeric) or _is_remark(row, numeric):
        return True
    # Such as Avg, Avg, Max below the units.
    cells = row.cells[: row.width]
    if _holds_units(over, numeric) and "" in cells:
        return True
    repeats = len(set(cells[1:])) < len(cells[1:]) and cells[0] not in cells[1:]
    described = named_as_time(over.cells[0]) and not named_as_time(cells[0])
    return row.width == over.width > 2 and all(over.cells[: over.width]) and (repeats or described)


def _numbers_them(row: Row, numeric: list[int]) -> bool:
    """Whether the row names the columns, if channels may be called 1 and 2."""
    cells = ["n" if _CHANNEL_NUMBER.fullmatch(cell) else cell for cell in row.cells]
    distinct = len(set(row.cells[: row.width])) == row.width
    return (
        distinct and row.width > numeric[-1] and names_columns(row._replace(cells=cells), numeric)
    )


def _is_remark(row: Row, numeric: list[int]) -> bool:
    """Whether a row of the header says what it is: by a label, or as `low=0`."""
    worded = UNITS_LABEL.fullmatch(row.label) or _WORDS_LABEL.fullmatch(row.label)
    # Above other names, gain or low is itself a name.
    numbered = (
        _NUMBERS_LABEL.fullmatch(row.label) and row.width > 1 and not is_name(row.cells[1][:2])
    )
    labelled = row.width > 1 and numeric[0] < 2 and (worded or numbered)
    return not row.comment and bool(labelled or _holds_pairs(row))


def _holds_pairs(row: Row) -> bool:
    return 2 * sum("=" in cell[1:] for cell in row.cells) > row.width


def _with_units_below(rows: list[Row], numeric: list[int], known: int = 0) -> Header:
    """The header whose names are the first row. The `known` rows after it belong to it."""
    end = known + 1
    if not known and len(rows) > 1 and _holds_units(rows[1], numeric):
        end += 1
    while end < len(rows) and _is_remark(rows[end], numeric):
        end += 1
    labelled = (row for row in rows[1:end] if UNITS_LABEL.fullmatch(row.label))
    units = next((row._replace(cells=["", *row.cells[1:]]) for row in labelled), None)
    units = units or next((row for row in rows[1:end] if _holds_units(row, numeric)), None)
    for row in rows[1:end]:
        if units is None and seconds_in(row.cells[0]):
            units = row._replace(cells=row.cells[:1])
    return Header(rows[0], units, rows[end - 1].stop)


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


def names_columns(row: Row, numeric: list[int]) -> bool:
    """Whether the row names the columns. A column of row numbers often has no name."""
    if len(row.cells) <= numeric[-1] or not all(is_name(row.cells[at]) for at in numeric):
        return False
    named = sum(bool(row.cells[at]) for at in numeric)
    return 2 * named > len(numeric) or bool(row.cells[numeric[-1]])


def _holds_units(row: Row, numeric: list[int]) -> bool:
    cells = _over_numbers(row, numeric)
    mostly = 0 < len(cells) <= 2 * sum(map(is_unit, cells)) and all(map(is_name, cells))
    return mostly and (not row.comment or _surely_units(row, numeric))


def _surely_units(row: Row, numeric: list[int]) -> bool:
    """V, A and T are names as often as units."""
    cells = _over_numbers(row, numeric)
    unlike_names = any(len(cell) > 2 or cell == "s" for cell in cells) or len(set(cells)) < len(
        cells
    )
    return unlike_names and all(map(is_unit, cells))


def _over_numbers(row: Row, numeric: list[int]) -> list[str]:
    cells = (row.cells[at] for at in numeric if at < len(row.cells))
    return [cell for cell in cells if cell and cell != "1"]
