"""Tell from the first lines of a text where its table starts, and what stands above it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby, islice, zip_longest

from narxis.core.errors import InvalidInput
from narxis.tables.columns.settings import Setting, tells_period
from narxis.tables.columns.spelling import is_comment, is_sample, is_value, missing_marks, some
from narxis.tables.limits import require_size
from narxis.tables.options import ReadOptions
from narxis.tables.text import preamble
from narxis.tables.text.dialect import delimiter_of, last_data_lines, rows_in
from narxis.tables.text.header import (
    Header,
    Row,
    header_among_settings,
    likely_header,
    names_columns,
    require_title,
    stated_header,
    with_spaced_names,
)

# Some programs write a line or two of sizes above the names.
_MOST_NUMERIC_TITLES = 2


@dataclass(frozen=True)
class Layout:
    delimiter: str | None
    first_line: int
    """The first line of data, counted from 0."""
    names: list[str]
    units: list[str]
    sample: list[list[str]]
    """The cells of some rows of data."""
    numeric: list[int]
    """The columns that hold numbers or stamps."""
    aside: list[int]
    """The columns that hold settings beside the first rows of data."""
    settings: list[Setting]
    heading: list[str]
    """The lines above the data."""
    names_line: str | None
    notes: list[str]


def layout_of(lines: list[str], options: ReadOptions) -> Layout:
    marks = missing_marks(options)
    delimiter = delimiter_of(lines, options)
    sample = _sample(lines, delimiter, marks, options)
    numeric = _numeric_columns(sample, marks)
    rows = rows_in(lines, delimiter, options.skip_rows)
    above, first, all_settings = _split(rows, sample, numeric, marks, options)
    if delimiter == "space":
        width = len(first.cells) or numeric[-1] + 1
        above = [with_spaced_names(row, lines[row.start], width) for row in above]
    header = stated_header(above, numeric) if options.header else None
    if options.header is None:
        header = (
            header_among_settings(above, first)
            if all_settings
            else likely_header(above, first, numeric)
        )
    if header:
        first_line = header.stop
    else:
        first_line = _first_unnamed_line(above, lines, numeric, marks, delimiter, options)
    used = {row.start for row in (header.names, header.units) if row} if header else set()
    skipped = [row for row in above if row.start < first_line and row.start not in used]
    notes = []
    if skipped:
        passed = some((lines[row.start].strip() for row in skipped), 5)
        notes.append(f"Passed over above the table: {passed}.")
    settings = preamble.settings_in(skipped, lines, delimiter)
    names: list[str] = []
    aside: list[int] = []
    if header:
        names, beside = preamble.names_and_settings(header, sample)
        settings += beside
    elif aside := preamble.columns_aside(first, sample):
        beside_data = rows_in(lines, delimiter, first_line)
        settings += preamble.settings_aside(beside_data, aside)
        notes.append(f"Settings beside the data were passed over: {some(k for k, _ in settings)}.")
    elif options.header is None and first.cells[:2] == ["0", "1"]:
        notes.append("The first row was read as data. If it numbers the columns, set 'header'.")
    return Layout(
        delimiter=delimiter,
        first_line=first_line,
        names=names,
        units=_units(header, skipped, numeric),
        sample=sample,
        numeric=numeric,
        aside=aside,
        settings=settings,
        heading=lines[:first_line],
        names_line=lines[header.names.start] if header and any(names) else None,
        notes=notes,
    )


def _units(header: Header | None, skipped: list[Row], numeric: list[int]) -> list[str]:
    return header.units.cells if header and header.units else preamble.units_in(skipped, numeric)


def _sample(
    lines: list[str], delimiter: str | None, marks: set[str], options: ReadOptions
) -> list[list[str]]:
    judged = last_data_lines(lines[options.skip_rows :])
    sample = [row.cells for row in rows_in(judged, delimiter, 0)]
    sample = [cells for cells in sample if any(map(is_value, cells))]
    if not sample:
        raise InvalidInput(
            f"No rows of numbers were found; the file starts with {some(lines, 3)}. If there are "
            "some further down, set the option 'skip_rows'."
        )
    require_size(0, max(map(len, sample)))
    return _without_labelled_rows(sample, marks)


def _without_labelled_rows(sample: list[list[str]], marks: set[str]) -> list[list[str]]:
    """In a short file, the sample takes in settings and totals. Only they have labels."""
    runs = groupby(sample, lambda cells: bool(cells[0]) and not is_sample(cells[0], marks))
    plain = [list(run) for labelled, run in runs if not labelled]
    return list(chain(*plain)) if plain and len(plain[-1]) > 1 else sample


def _split(
    rows: Iterator[Row],
    sample: list[list[str]],
    numeric: list[int],
    marks: set[str],
    options: ReadOptions,
) -> tuple[list[Row], Row, bool]:
    """The rows above the first that is surely data, that row, and if no row names them."""

    def is_data(row: Row) -> bool:
        # A lone date may be a title.
        return 2 * _filled(row, numeric, marks) > len(numeric)

    def next_data(rows: Iterator[Row], above: list[Row], labelled: bool = True) -> Row:
        for row in rows:
            stated = options.header and all(earlier.comment for earlier in above)
            if not stated and is_data(row) and (labelled or not row.cells[0]):
                return row
            if row.width:
                above.append(row)
        # Each row has a fault, which is named when the columns are converted.
        return Row(0, 0, [])

    above: list[Row] = []
    first = next_data(rows, above)
    if options.header is not None or not first.cells:
        return above, first, False
    if numeric[0] == 1 and first.cells[0] and not any(cells[0] for cells in sample):
        # A setting for each channel looks like a sample, but for its label.
        more = [*above, first]
        later = next_data(rows, more, labelled=False)
        named = not is_data(more[-1]) and names_columns(more[-1], numeric)
        if later.cells and (named or any(tells_period(row.cells[0]) for row in more)):
            return more, later, not named or len(set(more[-1].cells[1:])) == 1 < len(numeric)
    elif len(numeric) > 1 and not any(names_columns(row, numeric) for row in above):
        ahead = list(islice(rows, _MOST_NUMERIC_TITLES))
        for at, row in enumerate(ahead):
            cells = [row.cells[column] for column in numeric if column < len(row.cells)]
            lettered = all(cell[:1].isalpha() and not is_sample(cell, marks) for cell in cells)
            if not row.comment and lettered and len(set(cells)) == len(numeric):
                more = [*above, first, *(row for row in ahead[: at + 1] if row.width)]
                if (later := next_data(chain(ahead[at + 1 :], rows), more)).cells:
                    return more, later, False
                break
    return above, first, False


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


def _numeric_columns(sample: list[list[str]], marks: set[str]) -> list[int]:
    """The columns that hold a value in most rows, or failing that in any."""
    width = Counter(map(len, sample[::-1])).most_common(1)[0][0]
    sample = [cells for cells in sample if len(cells) == width]
    counts = [
        sum(is_sample(cell, marks) for cell in column if cell)
        for column in zip_longest(*sample, fillvalue="")
    ]
    most = [at for at, count in enumerate(counts) if 2 * count > len(sample)]
    return most or [at for at, count in enumerate(counts) if count]


def _filled(row: Row, numeric: list[int], marks: set[str]) -> int:
    """How many of the numeric columns the row fills, or 0 if it cannot be a row of data."""
    if row.comment or len(row.cells) <= numeric[-1]:
        return 0
    cells = [row.cells[at] for at in numeric if row.cells[at]]
    return len(cells) if all(is_sample(cell, marks) for cell in cells) else 0
