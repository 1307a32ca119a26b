"""Read JSON: an object of columns, a list of records or rows, or one record a line."""

import json
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from narxis.core.errors import InvalidInput, TooLarge
from narxis.tables.columns.cells import Cells, Column
from narxis.tables.columns.spelling import some
from narxis.tables.limits import MAX_JSON_VALUES, require_at_most, require_size
from narxis.tables.options import ReadOptions
from narxis.tables.text.content import occurrences

_SHAPES = 'Send {"columns": {"u": [1, 2], "y": [3, 4]}} or [{"u": 1, "y": 3}, {"u": 2, "y": 4}].'
_NUMERIC = {float, int, type(None)}


def read_json(data: bytes, options: ReadOptions) -> Cells:
    # Each list or object costs several times the memory of a number.
    values = occurrences(data, ",") + 2 * (occurrences(data, "[") + occurrences(data, "{"))
    require_at_most(values, MAX_JSON_VALUES, "JSON values")
    document = _parsed(data.decode())
    cells = Cells([], only_signals=isinstance(document, dict) and list(document) == ["columns"])
    named = _columns(_unwrapped(document, cells.notes))
    lengths = {len(values): name for name, values in named}
    if len(lengths) > 1:
        found = ", ".join(f"{name!r} has {rows}" for rows, name in list(lengths.items())[:5])
        raise InvalidInput(f"Columns must have the same number of rows, but {found}.", "columns")
    require_size(max(lengths, default=0), len(named))
    cells.columns = [Column(name, _series(name, values, options.decimal)) for name, values in named]
    return cells


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen: set[str] = set()
        key = next(key for key, _ in pairs if key in seen or seen.add(key))  # type: ignore[func-returns-value]
        raise InvalidInput(f"The key {key[:80]!r} appears twice in one JSON object. Rename one.")
    return found


def _parsed(text: str) -> Any:
    decode = json.JSONDecoder(object_pairs_hook=_unique).decode
    try:
        try:
            return decode(text)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            return decode("[" + ",\n".join(filter(str.strip, text.splitlines())) + "]")
    except RecursionError:
        raise TooLarge(f"The JSON is nested too deeply. {_SHAPES}") from None
    except json.JSONDecodeError as error:
        found = error.doc[error.pos : error.pos + 20]
        raise InvalidInput(f"The JSON cannot be read at {found!r}. {error}.") from None


def _unwrapped(document: Any, notes: list[str]) -> Any:
    """The table inside an envelope, as this service, pandas and most APIs write one."""
    if not isinstance(document, dict):
        return document
    names, rows = document.get("columns"), document.get("data")
    if isinstance(names, dict):
        if extra := set(document) - {"columns"}:
            raise InvalidInput(f"Unknown field {some(extra)} beside 'columns'.", min(extra))
        return names
    tables = [key for key, value in document.items() if isinstance(value, list | dict)]
    if isinstance(names, list) and isinstance(rows, list):
        columns = _transposed(rows)
        if len(columns) != len(names):
            raise InvalidInput(f"'data' has {len(columns)} columns for {len(names)} names.")
        used, table = ["columns", "data"], _unique(list(zip(map(str, names), columns, strict=True)))
    elif records := [key for key in tables if _all(document[key], dict)][:2]:
        if len(records) > 1:
            raise InvalidInput(f"The JSON holds several tables: {some(records)}. Send one.")
        used, table = records, document[records[0]]
    else:
        used, table = tables, {key: document[key] for key in tables}
    if unused := [key for key in document if key not in used]:
        notes.append(f"Left out, because they are not columns: {some(unused)}.")
    return table


def _all(items: Any, kind: type) -> bool:
    return isinstance(items, list) and set(map(type, items)) == {kind}


def _columns(table: Any) -> list[tuple[str, list[Any]]]:
    if _all(table, dict):
        names = dict.fromkeys(chain.from_iterable(table))
        require_size(len(table), len(names))
        return [(name, [record.get(name) for record in table]) for name in names]
    if isinstance(table, list):
        return [("", column) for column in (_transposed(table) if _all(table, list) else [table])]
    if isinstance(table, dict) and _all(list(table.values()), list):
        return list(table.items())
    if isinstance(table, dict) and _all(list(table.values()), dict):
        rows = dict.fromkeys(chain.from_iterable(table.values()))
        require_size(len(rows), len(table))
        return [(name, [column.get(row) for row in rows]) for name, column in table.items()]
    raise InvalidInput(f"The JSON is not a table. {_SHAPES}", "columns")


def _transposed(rows: list[Any]) -> list[list[Any]]:
    for number, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != len(rows[0]):
            raise InvalidInput(f"Row {number} is not a list as long as the first row.")
    require_size(len(rows), len(rows[0]) if rows else 0)
    return [[row[at] for row in rows] for at in range(len(rows[0]) if rows else 0)]


def _series(name: str, values: list[Any], decimal: str | None) -> pl.Series:
    kinds = set(map(type, values))
    try:
        if kinds <= _NUMERIC:
            return pl.Series(np.array(values, np.float64), nan_to_null=True)
        if kinds & {list, dict}:
            row = next(at for at, value in enumerate(values) if isinstance(value, list | dict))
            raise InvalidInput(f"Row {row}, column {name!r}: a cell holds a list or object.", name)
        if decimal == "comma":
            # Beside text such as "2,5", the number 1.125 must not be read as 1125.
            values = [repr(v).replace(".", ",") if type(v) is float else v for v in values]
        return pl.Series([None if value is None else str(value) for value in values])
    except (OverflowError, UnicodeError, TypeError):
        raise InvalidInput(f"Column {name!r} holds a value that is out of range.", name) from None
