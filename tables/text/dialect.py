"""Tell how a text's lines are divided into cells, and divide them."""

import csv
import re
from collections.abc import Iterator

from narxis.tables.columns.spelling import COMMENT, is_comment, is_sample, is_value, missing_marks
from narxis.tables.options import ReadOptions
from narxis.tables.text.header import Row

# In order of precedence. A single column is split at a character that text does not hold.
DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " ", None: "\x1f"}
_CHARACTERS_JUDGED = 8_000
_MOST_LINES_JUDGED = 40


def last_data_lines(lines: list[str]) -> list[str]:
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


def rows_in(lines: list[str], delimiter: str | None, start: int) -> Iterator[Row]:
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


def delimiter_of(lines: list[str], options: ReadOptions) -> str | None:
    """The one that leaves the most text standing as values."""
    if options.delimiter:
        return options.delimiter
    # Marks such as a lone point would speak for dividing at anything beside them.
    marks = {mark for mark in missing_marks(options) if mark.strip(".:?")}
    judged = last_data_lines(lines[options.skip_rows :])
    starts = [line[:_CHARACTERS_JUDGED] for line in judged]

    def score(delimiter: str | None) -> int:
        cells = [cell for row in rows_in(starts, delimiter, 0) for cell in row.cells if cell]
        values = [cell for cell in cells if is_sample(cell, marks)]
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
