"""Rewrite a workbook, MATLAB or Parquet file in a plain form, in a process of its own.

Their readers are native code that trusts the sizes which a file declares, so a few damaged bytes
can crash them or claim gigabytes. Here that ends only this process, whose memory is capped.
Each converter imports only what it needs, so that the first small file does not wait for all three.
"""

import csv
import json
import math
import os
import resource
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from narxis.core.errors import InvalidInput, TooLarge
from narxis.tables.limits import (
    DISK_FULL,
    MAX_CELLS,
    MAX_SHEET_CELLS,
    require_at_most,
    require_size,
)

Details = dict[str, Any]


class Conversion(NamedTuple):
    """One file to convert, and its limits. What comes of it is left in `folder`."""

    kind: str
    source: str
    folder: str
    sheet: str | None
    decimal: str | None
    memory: int
    seconds: float

    @property
    def plain(self) -> Path:
        return Path(self.folder, "plain")

    @property
    def outcome(self) -> Path:
        return Path(self.folder, "outcome")

    @property
    def log(self) -> Path:
        return Path(self.folder, "log")


def workbook_to_text(conversion: Conversion) -> Details:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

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
        for row in filled[choices[0]].iter_rows():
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


def _written(cell: object, decimal: str | None) -> str | float:
    if type(cell) is float:
        if cell.is_integer() and abs(cell) < 2**53:
            # As 3.0 it would not fit among text cells with decimal commas.
            return int(cell)
        # Told that the mark is a comma, the text reader would take 1.125 for a thousand and more.
        return repr(cell).replace(".", ",") if decimal == "comma" else cell
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return " ".join(str(cell).split())


def matlab_to_npz(conversion: Conversion) -> Details:
    import numpy as np
    from scipy.io.matlab import loadmat, matfile_version, whosmat

    if matfile_version(conversion.source, appendmat=False)[0] == 2:
        raise InvalidInput("MATLAB 7.3 files are not read. Save it again with -v7.")
    sizes = [math.prod(shape) for _, shape, _ in whosmat(conversion.source, appendmat=False)]
    require_at_most(sum(sizes), MAX_CELLS, "values")
    variables = loadmat(conversion.source, appendmat=False, simplify_cells=True)
    arrays: dict[str, Any] = {}
    others = []
    pending = [item for item in variables.items() if not item[0].startswith("__")]
    for name, value in pending:
        if isinstance(value, dict):
            pending += [(f"{name}.{field}", inner) for field, inner in value.items()]
        elif isinstance(value, np.ndarray | int | float) and not np.asarray(value).dtype.hasobject:
            arrays[f"{name}.npy"] = np.asarray(value)
        else:
            others.append(name)
    with zipfile.ZipFile(conversion.plain, "w") as archive:
        for name, array in arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return _left_out(others)


def parquet_to_arrow(conversion: Conversion) -> Details:
    import polars as pl

    table = pl.scan_parquet(conversion.source, glob=False)
    schema = table.collect_schema()
    require_size(table.select(pl.len()).collect().item(), len(schema))
    kept, others = [], []
    for position, (name, kind) in enumerate(schema.items()):
        if kind.is_temporal() or kind == pl.String:
            kept.append(pl.nth(position))
        elif kind.is_numeric() or kind in (pl.Boolean, pl.Null):
            kept.append(pl.nth(position).cast(pl.Float64))
        else:
            others.append(name)
    table.select(kept).collect().write_ipc(conversion.plain)
    return _left_out(others)


def _left_out(others: list[str]) -> Details:
    return {"notes": [f"Left out, because they are not numeric: {others[:20]}."] if others else []}


class Converter(NamedTuple):
    library: str
    """What is worth importing before the fork."""
    run: Callable[[Conversion], Details]


CONVERTERS = {
    "xlsx": Converter("python_calamine", workbook_to_text),
    "mat": Converter("scipy.io.matlab", matlab_to_npz),
    "parquet": Converter("polars", parquet_to_arrow),
}


def convert(conversion: Conversion) -> None:
    """The whole life of a child. If the disk is full, it exits with that error's number."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # A tighter limit is already set.
        resource.setrlimit(resource.RLIMIT_DATA, (conversion.memory, conversion.memory))
    try:
        # Native code reports on the descriptors, and standard output is the fork server's.
        with conversion.log.open("wb") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        conversion.outcome.write_text(json.dumps(_details(conversion)))
    except OSError as error:
        if error.errno in DISK_FULL:
            sys.exit(error.errno)
        raise


def _details(conversion: Conversion) -> Details:
    try:
        return CONVERTERS[conversion.kind].run(conversion)
    except InvalidInput as error:
        large = isinstance(error, TooLarge)
        return {"error": error.message, "field": error.field, "too_large": large}
