"""Turn columns of text into numbers, or say which cell stands in the way."""

from dataclasses import replace

import polars as pl

from narxis.core.errors import InvalidInput
from narxis.tables.columns.cells import Cells, Column, note_missing
from narxis.tables.columns.spelling import FAULT, GROUPING_SPACES, MINUS, TRUTH, number_pattern
from narxis.tables.options import ReadOptions

_OTHER_MARK = {"point": ",", "comma": "."}
_STARTS_AS_NUMBER = rf"^[^\p{{L}}\d]{{0,2}}\d|^{MINUS}"


def decimal_mark(cells: Cells, texts: list[Column], options: ReadOptions) -> str:
    """The mark that most cells leave no doubt about."""
    if options.decimal:
        return options.decimal
    with_commas = [text for text in texts if text.values.str.contains(",", literal=True).any()]
    if not with_commas:
        return "point"
    votes = dict.fromkeys(_OTHER_MARK, 0)
    doubtful = None
    for text in texts:
        point, comma = (text.values.str.contains(number_pattern(mark)) for mark in _OTHER_MARK)
        votes["point"] += int((point & ~comma).sum())
        votes["comma"] += int((comma & ~point).sum())
        either = point & comma & text.values.str.contains(",", literal=True)
        if doubtful is None and either.any():
            doubtful = text, either.arg_true()[0]
    if doubtful is None or any(votes.values()):
        return max(votes, key=votes.__getitem__)
    # Semicolons part the fields because the comma is taken.
    if cells.reading.get("delimiter") == "semicolon":
        return "comma"
    raise _ambiguous(cells, *doubtful)


def _ambiguous(cells: Cells, text: Column, row: int) -> InvalidInput:
    remedy = "Set the option 'decimal' to point or comma."
    return cells.refusal(text, row, "could hold a decimal mark or a thousands mark", remedy)


def groups_thousands(texts: list[Column], decimal: str) -> bool:
    """A lone 1.234 among decimal commas may be a slip of the hand; 1.234,5 is not."""
    opposite = number_pattern("point" if decimal == "comma" else "comma")
    marked = (
        t.values.filter(t.values.str.contains(_OTHER_MARK[decimal], literal=True)) for t in texts
    )
    return any(
        (v.str.contains(number_pattern(decimal)) & ~v.str.contains(opposite)).any() for v in marked
    )


def numbers_of(cells: Cells, text: Column, decimal: str, grouped: bool) -> pl.Series | None:
    """The column as floats, or None if it holds only words."""
    values = text.values
    plain = values.str.replace(",", ".", literal=True) if decimal == "comma" else values
    numbers = plain.cast(pl.Float64, strict=False)
    other = values.str.contains(_OTHER_MARK[decimal], literal=True)
    if numbers.null_count() == values.null_count() and not other.any():
        return numbers
    valid = values.str.contains(number_pattern(decimal)) | numbers.is_infinite().fill_null(False)
    if not valid.any():
        if values.drop_nulls().str.to_lowercase().is_in(list(TRUTH)).all():
            cells.notes.append(f"In column {text.name!r}, true is 1 and false is 0.")
            return values.str.to_lowercase().replace_strict(TRUTH, return_dtype=pl.Float64)
        words = values.str.contains(_STARTS_AS_NUMBER).sum() * 2 <= values.count()
        if words and not cells.only_signals:
            return None
    elif (faults := ~valid & values.str.contains(FAULT)).any():
        note_missing(cells, text.name, values.filter(faults))
        return numbers_of(cells, replace(text, values=values.set(faults, None)), decimal, grouped)
    if not valid.all():
        raise cells.refusal(
            text,
            (~valid).arg_true()[0],
            f"is not a number with a decimal {decimal}",
            "Mend the cell, list its text under the option 'missing', or name the columns to "
            "keep with 'columns'.",
        )
    digits = values.str.replace_all(f"[{_OTHER_MARK[decimal]}]|{GROUPING_SPACES}", "")
    numbers = digits.str.replace_many([",", MINUS, "d", "D"], [".", "-", "e", "e"]).cast(pl.Float64)
    if other.any():
        if not grouped:
            raise _ambiguous(cells, text, other.arg_true()[0])
        cells.notes.append(f"In column {text.name!r}, {_OTHER_MARK[decimal]!r} groups thousands.")
    return numbers
