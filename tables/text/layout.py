"""Tell from the first lines of a text where its table starts and how it is divided."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from narxis.core.errors import InvalidInput
from narxis.tables.columns.spelling import COMMENT, TRUTH, is_comment, is_value, missing_marks, some
from narxis.tables.limits import require_size
from narxis.tables.options import ReadOptions
from narxis.tables.text.header import (
    Row,
    likely_header,
    require_title,
    stated_header,
    with_spaced_names,
)

# In order of precedence. A single column is split at a character that text does not hold.
DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " ", None: "\x1f"}
_CHARACTERS_JUDGED = 8_000
_MOST_LINES_JUDGED = 40


@dataclass(frozen=True)
class Layout:
    delimiter: str | None
    first_line: int
    """The first line of data, counted from 0."""
    names: list[str]
    units: list[str]
    sample: list[list[str]]
    """The cells of some rows of data."""
    notes: list[str]


def layout_of(lines: list[str], options: ReadOptions) -> Layout:
    marks = missing_marks(options)
    judged = _last_data_lines(lines[options.skip_rows :])
    delimiter = options.delimiter or _delimiter(judged, lines, marks, options)
    sample = [row.cells for row in _rows(judged, delimiter, 0)]
    sample = [cells for cells in sample if any(map(is_value, cells))]
    if not sample:
        raise InvalidInput(
            f"No rows of numbers were found; the file starts with {some(lines, 3)}. If there are "
            "some further down, set the option 'skip_rows'."
        )
    require_size(0, max(map(len, sample)))
    numeric = _numeric_columns(sample, marks)
    above, first = _split(_rows(lines, delimiter, options.skip_rows), numeric, marks, options)
    if delimiter == "space":
        width = len(first.cells) or numeric[-1] + 1
        above = [with_spaced_names(row, lines[row.start], width) for row in above]
    header = stated_header(above, numeric) if options.header else None
    if options.header is None:
        header = likely_header(above, first, numeric)
    if header:
        first_line = header.stop
    else:
        first_line = _first_unnamed_line(above, lines, numeric, marks, delimiter, options)
    used = {row.start for row in (header.names, header.units) if row} if header else set()
    skipped = [
        lines[row.start].strip()
        for row in above
        if row.start < first_line and row.start not in used
    ]
    notes = [f"Passed over above the table: {some(skipped, 5)}."] if skipped else []
    if header is None:
        if options.header is None and first.cells[:2] == ["0", "1"]:
            notes.append("The first row was read as data. If it numbers the columns, set 'header'.")
        return Layout(delimiter, first_line, [], [], sample, notes)
    units = header.units.cells if header.units else []
    return Layout(delimiter, first_line, header.names.cells, units, sample, notes)


def _split(
    rows: Iterator[Row], numeric: list[int], marks: set[str], options: ReadOptions
) -> tuple[list[Row], Row]:
    """The rows above the first that is surely data, and that row. A lone date may be a title."""
    above: list[Row] = []
    for row in rows:
        stated = options.header and all(earlier.comment for earlier in above)
        if not stated and 2 * _filled(row, numeric, marks) > len(numeric):
            return above, row
        if row.width:
            above.append(row)
    # Each row has a fault, which is named when the columns are converted.
    return above, Row(0, 0, [])


def _first_unnamed_line(
    above: list[Row],
    lines: list[str],
    numeric: list[int],
    marks: set[str],
    delimiter: str | None,
    options: ReadOptions,
) -> int:
    """Where the data starts in a table with no header."""
    titles = [] if options.header is False else list(above)
    while titles and (titles[-1].comment or _filled(titles[-1], numeric, marks)):
        titles.pop()
    if titles:
        require_title(titles[-1], numeric[-1] + 1, delimiter == "space")
    start = titles[-1].stop if titles else options.skip_rows
    # Bare separators below a title set it off; with no title they are a lost sample.
    padding = " \t,;|" if titles else " "
    following = (at for at in range(start, len(lines)) if lines[at].strip(padding))
    return next((at for at in following if not is_comment(lines[at])), start)


def _last_data_lines(lines: list[str]) -> list[str]:
    """The end of the head is the part least likely to be a title."""
    chosen: list[str] = []
    size = 0
    for line in reversed(lines):
        if re.search("[0-9]", line) and not is_comment(line):
            chosen.append(line)
            size += len(line)
        if len(chosen) == _MOST_LINES_JUDGED or (size > _CHARACTERS_JUDGED and len(chosen) > 4):
            break
    return chosen[::-1]


def _rows(lines: list[str], delimiter: str | None, start: int) -> Iterator[Row]:
    def feed(at: int) -> Iterator[str]:
        for line in (lines[number] for number in range(at, len(lines))):
            yield (" ".join(line.split()) if delimiter == "space" else line) + "\n"

    while start < len(lines):
        comment = is_comment(lines[start])
        text = feed(start)
        if comment:
            text = iter([re.sub(COMMENT, "", next(text)).lstrip("#% ")])
        reader = csv.reader(
            text, delimiter=DELIMITERS[delimiter], skipinitialspace=True, strict=True
        )
        try:
            cells, count = next(reader, []), max(reader.line_num, 1)
        except csv.Error:
            # A stray quote is part of its cell.
            cells, count = next(feed(start)).split(DELIMITERS[delimiter]), 1
        yield Row(start, start + count, [cell.strip() for cell in cells], comment)
        start += count


def _delimiter(
    judged: list[str], lines: list[str], marks: set[str], options: ReadOptions
) -> str | None:
    """The one that leaves the most text standing as values."""
    starts = [line[:_CHARACTERS_JUDGED] for line in judged]

    def score(delimiter: str | None) -> int:
        cells = [cell for row in _rows(starts, delimiter, 0) for cell in row.cells if cell]
        values = [cell for cell in cells if _is_sample(cell, marks)]
        # Spaces also stand between words, and between a number and its unit.
        if (
            delimiter == "space"
            and len(present) > 2
            and 2 * (len(cells) - len(values)) > len(starts)
        ):
            return 0
        return sum(len(cell) + 1 for cell in values)

    present = [
        name
        for name, mark in DELIMITERS.items()
        if name is None or 3 * sum(mark in line.strip(" ") for line in judged) > len(judged)
    ]
    best = max(present, key=score) if len(present) > 1 else None
    if best in ("comma", None) and any("," in line for line in judged):
        return None if _one_column_with_decimal_commas(judged, lines, options) else "comma"
    return best


def _one_column_with_decimal_commas(
    judged: list[str], lines: list[str], options: ReadOptions
) -> bool:
    """`12,5` is one number or two."""
    numbers = [line.strip() for line in judged if is_value(line.strip())]
    if len(numbers) < len(judged) - 2 or not any("," in number for number in numbers):
        return False
    if options.decimal:
        return options.decimal == "comma"
    above = []
    for line in (line.strip() for line in lines[options.skip_rows :]):
        if is_value(line):
            break
        above += [line] * bool(line and not is_comment(line))
    if above:
        return "," not in above[-1]
    # No whole number is written as 05 or -0.
    return any(re.search(r",0[0-9]|^-0,|,[0-9]+[eE]", number) for number in numbers)


def _numeric_columns(sample: list[list[str]], marks: set[str]) -> list[int]:
    """The columns that hold a value in most rows, or failing that in any."""
    width = Counter(map(len, sample[::-1])).most_common(1)[0][0]
    sample = [cells for cells in sample if len(cells) == width]
    counts = [
        sum(_is_sample(cell, marks) for cell in column if cell)
        for column in zip_longest(*sample, fillvalue="")
    ]
    most = [at for at, count in enumerate(counts) if 2 * count > len(sample)]
    return most or [at for at, count in enumerate(counts) if count]


def _filled(row: Row, numeric: list[int], marks: set[str]) -> int:
    """How many of the numeric columns the row fills, or 0 if it cannot be a row of data."""
    if row.comment or len(row.cells) <= numeric[-1]:
        return 0
    cells = [row.cells[at] for at in numeric if row.cells[at]]
    return len(cells) if all(_is_sample(cell, marks) for cell in cells) else 0


def _is_sample(cell: str, marks: set[str]) -> bool:
    return cell in marks or cell.lower() in TRUTH or is_value(cell)
