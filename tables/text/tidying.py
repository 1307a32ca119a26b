"""Rewrite untidy text as full rows alone, and note each line that is passed over."""

import io
import re

import polars as pl

from narxis.core.errors import InvalidInput
from narxis.tables.columns.spelling import COMMENT, REMARKS, SPREADSHEET_ERROR, is_value, some
from narxis.tables.options import ReadOptions
from narxis.tables.text.dialect import DELIMITERS
from narxis.tables.text.layout import Layout


def tidied(
    data: bytes, layout: Layout, width: int, notes: list[str], options: ReadOptions
) -> tuple[bytes, pl.Series]:
    """The lines that hold data, each with `width` cells, and their numbers."""
    mark, line = DELIMITERS[layout.delimiter], pl.col("line")
    rows = pl.read_lines(data).with_row_index("number", 1)[layout.first_line :]
    rows = _with_restarts_as_gaps(rows, layout, notes)
    rows = rows.with_columns(line.str.strip_chars(None if mark == " " else " \u00a0"))
    if mark == " ":
        rows = rows.with_columns(line.str.extract_all(r"[^ \t]+").list.join(" "))
    comments = rows.filter(line.str.contains(COMMENT)).filter(~line.str.contains(SPREADSHEET_ERROR))
    rows = _without(rows, comments, "Comment", notes)
    rows = rows.with_columns(empty=line.str.strip_chars(f' "\t{mark}') == "")
    if rows["empty"].all():
        raise InvalidInput("The file has a header but no rows of numbers.")
    inside = pl.col("number") < rows["number"].filter(~rows["empty"])[-1]
    double_spaced = any(rows["empty"].gather_every(2, offset).all() for offset in (0, 1))
    # A row of bare separators, or a blank in a single column, is how a lost sample is written,
    # except at the end, where spreadsheets pad a table with them.
    bare = line.str.contains(mark, literal=True) if width > 1 else pl.lit(not double_spaced)
    lost = {None: (bare & inside) | (line == '""'), "missing": pl.lit(True), "skip": pl.lit(False)}[
        options.blank_rows
    ]
    rows = _without(rows, rows.filter("empty").filter(~lost), "Blank", notes)
    if rows["empty"].any():
        notes.append(
            f"Empty lines were read as missing samples: {_numbers(rows.filter('empty'))}. To "
            "pass over them, set 'blank_rows' to skip."
        )
    quoted = b'"' in data
    if quoted:
        for number in rows.filter(line.str.count_matches('"') % 2 == 1)["number"].head(1):
            raise InvalidInput(f"Line {number} opens a quote that it does not close. Mend it.")
        rows = rows.with_columns(line.str.replace_all(f'{re.escape(mark)} +"', f'{mark}"'))
    return _padded(rows, layout, width, quoted), rows["number"]


def _with_restarts_as_gaps(rows: pl.DataFrame, layout: Layout, notes: list[str]) -> pl.DataFrame:
    """A logger that starts again writes its header again. No lag may reach across that."""
    mark, line = DELIMITERS[layout.delimiter], pl.col("line")
    if layout.names_line is None or (again := rows.filter(line == layout.names_line)).is_empty():
        return rows
    notes.append(f"The header comes again, and was read as a missing row: {_numbers(again)}.")
    labels = {text.partition(mark)[0] for text in layout.heading}
    labels = {label for label in labels if label.strip() and not is_value(label.strip(' "'))}
    heading = line.is_in(layout.heading) | line.str.split(mark).list.first().is_in(list(labels))
    names = pl.when(line == layout.names_line).then(pl.col("number").cast(pl.Int64))
    distances = (
        (fill - pl.col("number")).abs() for fill in (names.forward_fill(), names.backward_fill())
    )
    near = pl.min_horizontal(distances) <= len(layout.heading)
    gap = mark.join(["NaN" if mark == " " else '""'] * len(layout.sample[-1]))
    kept = rows.filter(~(heading & near) | (line == layout.names_line))
    return kept.with_columns(line.replace(layout.names_line, gap))


def _without(
    rows: pl.DataFrame, dropped: pl.DataFrame, kind: str, notes: list[str]
) -> pl.DataFrame:
    if dropped.is_empty():
        return rows
    notes.append(f"{kind} lines were passed over: {_numbers(dropped)}.")
    return rows.filter(~pl.col("number").is_in(dropped["number"].implode()))


def _numbers(rows: pl.DataFrame) -> str:
    more = f" and {rows.height - 10:,} more" if rows.height > 10 else ""
    return some(rows["number"].head(10)) + more


def _padded(rows: pl.DataFrame, layout: Layout, width: int, quoted: bool) -> bytes:
    """Lines may differ in trailing separators, but not in where their values stand."""
    mark, line = DELIMITERS[layout.delimiter], pl.col("line")

    def count(text: pl.Expr) -> pl.Expr:
        unquoted = text.str.replace_all('"[^"]*"', "q") if quoted else text
        return unquoted.str.count_matches(mark, literal=True).cast(pl.Int64) + 1

    rows = rows.with_columns(cells=count(line))
    if not (rows["cells"] == width).all():
        trimmed = line.str.strip_chars_end(f" {mark}")
        rows = rows.with_columns(used=count(trimmed))
        # Columns at the end that most rows leave empty may lack their separators too.
        needed = width if mark == " " else int(rows["used"].sort()[rows.height // 2])
        named = sum(bool(name) and not REMARKS.match(name) for name in layout.names)
        if (rows["cells"] < named).all() and (rows["cells"] == rows["used"]).all():
            # No row says which of the named columns it lacks.
            needed = named
        short = (pl.col("cells") < needed) & ~pl.col("empty")
        wrong = rows.filter(short | (pl.col("used") > width))
        _refuse_ragged(wrong, needed)
        padding = pl.lit(mark).repeat_by(width - pl.col("used")).list.join("")
        rows = rows.with_columns(line=trimmed + padding)
    text = io.BytesIO()
    rows.select(line).write_csv(text, include_header=False, quote_style="never")
    return text.getvalue()


def _refuse_ragged(wrong: pl.DataFrame, needed: int) -> None:
    for row in wrong.head(1).iter_rows(named=True):
        raise InvalidInput(
            f"Line {row['number']} should have {needed} cells but has {row['cells']}: "
            f"{row['line'][:80]!r}. Mend or remove it; write a missing sample as NaN."
        )
