"""Rewrite a workbook's one table as tab-separated text."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum

from narxis.core.errors import InvalidInput
from narxis.tables.binary.converters import Conversion, Details
from narxis.tables.limits import MAX_SHEET_CELLS, require_at_most

_ROWS_JUDGED = 1_000
_DAY_ZERO = datetime(1899, 12, 31)
# A date's serial has about 16 digits, which tell no finer a time than this many microseconds.
_FINEST_DATE = 10
_MICROSECONDS_A_DAY = 86_400e6


def convert(conversion: Conversion) -> Details:
    sheet = conversion.sheet
    with Path(conversion.source).open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    names = [found.name for found in book.sheets_metadata if found.typ == SheetTypeEnum.WorkSheet]
    if sheet is not None and sheet not in names:
        raise InvalidInput(f"There is no sheet {sheet!r}. The sheets are {names}.", "sheet")
    filled = {}
    for name in [sheet] if sheet else names:
        cells = book.get_sheet_by_name(name, load_merged_cells=False)
        require_at_most(cells.height * cells.width, MAX_SHEET_CELLS, f"cells in sheet {name!r}")
        if cells.start:
            filled[name] = cells
    numeric = [name for name, cells in filled.items() if _holds_table(cells.iter_rows())]
    choices = numeric or list(filled)
    if len(choices) != 1:
        raise InvalidInput(
            f"The sheets {choices} all hold data. Choose one with the option 'sheet'."
            if choices
            else "The workbook is empty.",
            "sheet",
        )
    with conversion.plain.open("w", encoding="utf-8", newline="") as text:
        writer = csv.writer(text, delimiter="\t", lineterminator="\n")
        for row in _rows(conversion.source, filled[choices[0]]):
            writer.writerow([_written(cell, conversion.decimal) for cell in row])
    others = [name for name in filled if name != choices[0]]
    notes = [f"Sheets with no table of numbers were passed over: {others}."] if others else []
    return {"sheet": choices[0], "notes": notes}


def _holds_table(rows: Iterator[list[Any]]) -> bool:
    """Whether three rows start without a label, as a list of settings does not."""
    count = 0
    for row in rows:
        filled = [cell for cell in row if cell != ""]
        count += bool(filled) and not (isinstance(filled[0], str) and filled[0][0].isalpha())
        if count == 3:
            return True
    return False


def _rows(source: str, sheet: CalamineSheet) -> Iterable[list[Any]]:
    """Calamine rounds times to the millisecond, and wraps those outside a day. Serials do not."""
    head = [item for row in islice(sheet.iter_rows(), _ROWS_JUDGED) for item in enumerate(row)]
    clocks = {at for at, cell in head if isinstance(cell, time | timedelta)}
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    if not clocks and not any(isinstance(cell, datetime) and cell.microsecond for _, cell in head):
        return rows
    # Only its style makes a number a time, and a name in a zip archive has no checksum.
    unstyled = Path(source).read_bytes().replace(b"xl/styles.xml", b"xl/unused.xml")
    book = CalamineWorkbook.from_filelike(io.BytesIO(unstyled))
    serials = book.get_sheet_by_name(sheet.name, load_merged_cells=False).iter_rows()
    return (
        [_exact(cell, numbers[at], at in clocks) for at, cell in enumerate(row)]
        for row, numbers in zip(rows, serials, strict=True)
    )


def _exact(cell: object, serial: object, among_times: bool) -> object:
    """An old workbook has no serials to give."""
    if not isinstance(cell, date | time | timedelta):
        return cell
    if not isinstance(cell, date):
        return timedelta(days=serial) if isinstance(serial, float) else cell
    moment = cell if isinstance(cell, datetime) else datetime.combine(cell, time())
    # A time of day that passes midnight becomes the first days of the spreadsheet's calendar.
    if among_times and moment.year <= 1904:
        return timedelta(days=serial) if isinstance(serial, float) else moment - _DAY_ZERO
    if not isinstance(serial, float):
        return moment
    midnight = datetime.combine(moment - timedelta(days=serial % 1 - 0.5), time())
    ticks = round(serial % 1 * _MICROSECONDS_A_DAY / _FINEST_DATE)
    return midnight + timedelta(microseconds=ticks * _FINEST_DATE)


def _written(cell: object, decimal: str | None) -> str | float:
    if type(cell) is float:
        if cell.is_integer() and abs(cell) < 2**53:
            # As 3.0 it would not fit among text cells with decimal commas.
            return int(cell)
        # Told that the mark is a comma, the text reader would take 1.125 for a thousand and more.
        return repr(cell).replace(".", ",") if decimal == "comma" else cell
    if isinstance(cell, timedelta):
        sign = "-" * (cell < timedelta(0))
        minutes, seconds = divmod(abs(cell).total_seconds(), 60)
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(cell, CellError):
        return cell.value
    return " ".join(str(cell).split())
