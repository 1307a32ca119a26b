"""How numbers, stamps, gaps, comments and units are written in people's files.

The patterns are read by both `re` and polars, so they keep to the syntax that the two share.
"""

import re
from collections.abc import Iterable

from narxis.tables.options import ReadOptions, listed

_MISSING = ("", "NA", "N/A", "NaN", "-NaN", "null", "None", "#N/A", "#NV", "<NA>", "NaT")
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
STAMP = re.compile(f"(?:{_DATE})(?:,?[ T]+{CLOCK}(?:{_ZONE})?)?|{CLOCK}")
# A mark with no digit after it is more likely a separator.
_NUMBER = re.compile(
    f"{number_pattern('point')}|(?!.*,$){number_pattern('comma')}|[-+]?inf(?:inity)?$",
    re.IGNORECASE,
)

COMMENT = r"^\s*(?:#|%|//|```)"
SPREADSHEET_ERROR = r"^\s*#(?:N/A|NV|[A-Z/0]+[!?]|#{3,}[,;\t|])"

_BASE_UNITS = (
    "s|m|g|A|K|V|W|J|N|Pa|Hz|bar|mol|[lL]|Wh|Ah|VA|N[.·]?m|rad|Ω|[Oo]hms?|T|F|H|S"
    "|[°º] ?[CFK]?|[Dd]eg ?[CF]?|C|%|‰|-+|min|h|psi|rpm|RPM|ppm|pH|dB|mmHg|lbf?|ft|gpm|pu"
    "|(?i:sec|seconds?|volts?|amps?|amperes?|watts?|degrees?|celsius|kelvin|percent|counts?)"
)
_UNIT = f"(?:[pnuµμmchkMG]?(?:{_BASE_UNITS})|1)(?:\\^?-?[23²³])?"
UNIT = re.compile(rf"\(.*\)|\[.*\]|{_UNIT}(?:[/*· ]{_UNIT})*")


def missing_marks(options: ReadOptions) -> set[str]:
    spelled = (form for mark in _MISSING for form in (mark, mark.lower(), mark.upper()))
    return {*spelled, *listed(options.missing)}


def is_value(cell: str) -> bool:
    """Whether the text is a number or a stamp, in any spelling."""
    return len(cell) < 400 and bool(_NUMBER.match(cell) or STAMP.fullmatch(cell))


def is_name(cell: str) -> bool:
    """Whether the text could head a column. A mistyped number or a formula's error could not."""
    lettered = any(map(str.isalpha, cell)) or not any(map(str.isdigit, cell))
    return lettered and not is_value(cell) and not re.match(SPREADSHEET_ERROR, cell)


def is_comment(line: str) -> bool:
    return bool(re.match(COMMENT, line) and not re.match(SPREADSHEET_ERROR, line))


def some(items: Iterable[object], most: int = 10) -> str:
    """The first few items, for a message."""
    shown = [repr(item)[:80] for item in items]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" * (len(shown) > most))
