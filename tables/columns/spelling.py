"""How numbers, stamps, gaps and comments are written in people's files.

The patterns are read by both `re` and polars, so they keep to the syntax that the two share.
"""

import re
from collections.abc import Iterable

from narxis.tables.options import ReadOptions, listed

_MISSING = ("", "NA", "N/A", "NaN", "-NaN", "null", "None", "#N/A", "#NV", "<NA>", "NaT")
_MISSING_IN_ANY_CASE = {form for mark in _MISSING for form in (mark, mark.lower(), mark.upper())}
_MISSING_IN_STATISTICS = (".", "..", "...", "…", ":", "?")
_MARKS = {"point": (r"\.", ","), "comma": (",", r"\.")}
GROUPING_SPACES = "[ \u00a0\u202f\u2009'\u2019]"
MINUS = "\u2212"
TRUTH = {"true": 1.0, "false": 0.0}


def number_pattern(decimal: str, grouped: bool = True) -> str:
    mark, other = _MARKS[decimal]
    groups = f"|[1-9][0-9]{{0,2}}(?:(?:{other}|{GROUPING_SPACES})[0-9]{{3}})+" if grouped else ""
    digits = f"(?:(?:[0-9]+{groups})(?:{mark}[0-9]*)?|{mark}[0-9]+)"
    return f"^[-+{MINUS}]?{digits}(?:[eEdD][-+{MINUS}]?[0-9]+)?$"


_DATE = (
    r"[0-9]{4}[-/][0-9]{2}|[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}"
    r"|[0-9]{1,2}[-/.][0-9]{1,2}[-/.](?:[0-9]{2}){1,2}"
    r"|[0-9]{1,2}[- ][A-Za-z]{3,9}[- ][0-9]{2,4}|[A-Za-z]{3,9} [0-9]{1,2},? [0-9]{4}"
)
CLOCK = r"([0-9]{1,6}):([0-9]{2})(?::([0-9]{2}))?([.,][0-9]+)? ?([AaPp][Mm])?"
_ZONE = r" ?(?:Z|UTC|[-+][0-9]{2}:?(?:[0-9]{2})?)"
DOTTED_CLOCK = r"([0-9]{1,2})\.([0-9]{2})\.([0-9]{2})([.,][0-9]+)?"

MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = "(?P<year>(?:1[5-9]|2[01])[0-9]{2})"
_MONTH_NAME = (
    f"(?i:(?P<period>{'|'.join(MONTH_NAMES)})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?)\\.?"
)
PERIOD_LABELS = {
    f"{_YEAR}[-/ .:]?[HS](?P<period>[12])": 2,
    f"{_YEAR}[-/ .:]?[QqT]0?(?P<period>[1-4])": 4,
    f"[QqT](?P<period>[1-4])[-/ ]?{_YEAR}": 4,
    f"(?P<period>[1-4])Q[-/ ]?{_YEAR}": 4,
    f"{_YEAR}(?:[-/ ]?[Mm]|:)(?P<period>0?[1-9]|1[0-2])": 12,
    f"(?P<period>[0-9]{{1,2}})[-/]{_YEAR}": 12,
    f"{_YEAR}[-/ ]?{_MONTH_NAME}": 12,
    f"{_MONTH_NAME}[-/ ]?{_YEAR}": 12,
    f"{_MONTH_NAME}-(?P<year>[0-9]{{2}})": 12,
    f"{_YEAR}[-/ ]?[Ww](?P<period>[0-9]{{1,2}})": 52,
}
"""Each spelling of a period, and how many such a year has."""
_PERIOD = re.sub(r"\?P<\w+>", "?:", "|".join(PERIOD_LABELS))

STAMP = re.compile(
    f"(?:{_DATE})(?:,?[ T]+(?:{CLOCK}|{DOTTED_CLOCK})(?:{_ZONE})?)?"
    f"|-?{CLOCK}|{DOTTED_CLOCK}|{_PERIOD}"
)
# A mark with no digit after it is more likely a separator.
_NUMBER = re.compile(
    f"{number_pattern('point')}|(?!.*,$){number_pattern('comma')}|[-+]?inf(?:inity)?$",
    re.IGNORECASE,
)

COMMENT = r"^\s*(?:#|%|//|```)"
SPREADSHEET_ERROR = r"^\s*#(?:N/A|NV|[A-Z/0]+[!?]|#{3,}[,;\t|])"
FAULT = (
    r"^(?:#[A-Z/0]+[!?]|#{3,}|[-+]?∞|-?1[.,]#[A-Z]+0*|-+|[–—]|\*{2,}"
    r"|(?i:bad(?: input)?|no data|i/o timeout|comm fail|calc failed|shutdown"
    r"|[-+]?(?:over|under)(?: ?(?:range|flow|load))?))$"
)
"""What spreadsheets, historians and meters write in place of a number that they do not have."""
REMARKS = re.compile("comment|remark|note", re.IGNORECASE)


def missing_marks(options: ReadOptions) -> set[str]:
    return {*_MISSING_IN_ANY_CASE, *_MISSING_IN_STATISTICS, *listed(options.missing)}


def is_value(cell: str) -> bool:
    """Whether the text is a number or a stamp, in any spelling."""
    return len(cell) < 400 and bool(_NUMBER.match(cell) or STAMP.fullmatch(cell))


def is_name(cell: str) -> bool:
    """Whether the text could head a column. A mistyped number or a formula's error could not."""
    lettered = any(map(str.isalpha, cell)) or not any(map(str.isdigit, cell))
    return lettered and not is_value(cell) and not re.match(SPREADSHEET_ERROR, cell)


def is_sample(cell: str, marks: set[str]) -> bool:
    """Whether the text could stand in a row of data, in a column of numbers or stamps."""
    error = cell[:1] == "#" and re.match(SPREADSHEET_ERROR, cell)
    return cell in marks or cell.lower() in TRUTH or is_value(cell) or bool(error)


def is_comment(line: str) -> bool:
    return bool(re.match(COMMENT, line) and not re.match(SPREADSHEET_ERROR, line))


def some(items: Iterable[object], most: int = 10) -> str:
    """The first few items, for a message."""
    shown = [repr(item)[:80] for item in items]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" * (len(shown) > most))
