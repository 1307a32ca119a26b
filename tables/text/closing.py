"""Find the totals and footnotes below a table."""

import re

from narxis.tables.columns.spelling import is_sample, missing_marks, some
from narxis.tables.options import ReadOptions
from narxis.tables.text.dialect import rows_in
from narxis.tables.text.header import Row
from narxis.tables.text.layout import Layout

_SUMMARY = re.compile(
    r"(?:(?:grand |sub)?totals?|sum(?:me)?|gesamt|totale|mean|average|avg|median|mittelwert"
    r"|min(?:imum)?|max(?:imum)?|count|std\.? ?(?:dev)?\.?):?",
    re.IGNORECASE,
)
_TAIL_BYTES = 2**15


def without_closing_rows(
    data: bytes, layout: Layout, notes: list[str], options: ReadOptions
) -> bytes:
    marks = missing_marks(options)
    body = sum(len(line.encode()) + 1 for line in layout.heading)
    closing: list[str] = []
    end = stop = len(data)
    # The first row of data is never looked at, so some row is always left.
    while (start := data.rfind(b"\n", max(body, len(data) - _TAIL_BYTES), stop)) >= 0:
        line = data[start + 1 : stop].decode()
        row = next(rows_in([line], layout.delimiter, 0))
        if row.width and not row.comment:
            if not (_is_summary(row, layout, data, body) or _is_footnote(row, layout, marks)):
                break
            closing.insert(0, line)
            end = start + 1
        stop = start
    if not closing:
        return data
    notes.append(f"Passed over below the table, as no samples: {some(closing, 5)}.")
    return data[:end].rstrip(b"\n")


def _is_summary(row: Row, layout: Layout, data: bytes, body: int) -> bool:
    """In a column of words, a label that other rows have too is a tag."""
    return any(
        _SUMMARY.fullmatch(cell) and (at in layout.numeric or data.count(cell.encode(), body) == 1)
        for at, cell in enumerate(row.cells)
    )


def _is_footnote(row: Row, layout: Layout, marks: set[str]) -> bool:
    at, first = next((at, cell) for at, cell in enumerate(row.cells) if cell)
    out_of_place = at in layout.numeric or len(row.cells) <= layout.numeric[-1]
    if not out_of_place or is_sample(first, marks) or not re.match(r"[^\W\d]|[*(\[©]", first):
        return False
    # In a single column, a word may be a spoilt sample.
    words = len(layout.numeric) > 1 and not any(is_sample(c, marks) for c in row.cells if c)
    return words or bool(re.match(r"[^\W\d][^:]*:(?: |$)", first))
