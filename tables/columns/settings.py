"""What a file says about its own table: the sample period, and the code for a missing sample."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from narxis.core.data.clock import same_period
from narxis.tables.columns.axis import words_of
from narxis.tables.columns.units import seconds_in, without_brackets

_SAMPLE = "(?:sampl(?:e|ing)|scan|log(?:ging)?|acquisition|storage) ?"
_PERIOD = re.compile(
    rf"{_SAMPLE}(?:period|interval|time)|delta ?[xt]|dt|ts|(?:[xt] ?|time )?incr(?:ement)?"
    r"|time ?(?:step|interval)|h ?resolution|horizontal interval|abtastzeit"
)
# Without a unit, these could be anything.
_VAGUE_PERIOD = re.compile("interval|period")
_RATE = re.compile(rf"{_SAMPLE}(?:rate|freq(?:uency)?)|fs|abtastrate")
_HERTZ = re.compile(r"([kMG]?)(?:[Hh][Zz]|Sa?/s|[Ss]amples/s|[Ss][Pp][Ss])")
_PREFIXES = {"": 1.0, "k": 1e3, "M": 1e6, "G": 1e9}
_ACROSS = re.compile("x dimension|(?:x|h|horizontal) ?units?(?: label)?")
_MISSING = re.compile(
    r"(?:missing|no ?data|fill|null|invalid|bad)(?: ?(?:data|values?|code|flag|marker))*"
)
_COUNT = r"(?!9{2,}$)\d+"
# 1,000 may be one or a thousand.
_QUANTITY = re.compile(r"(?![1-9]\d{0,2},\d{3}\b)(\+?\d*[.,]?\d+(?:[eE][-+]?\d+)?) ?(\D*)")


class Setting(NamedTuple):
    """A label, and the value or the value for each channel that goes with it."""

    key: str
    values: list[str]


class Period(NamedTuple):
    seconds: float
    key: str


def tells_period(key: str) -> bool:
    words = words_of(key)[0]
    return bool(_PERIOD.fullmatch(words) or _RATE.fullmatch(words))


def declared_periods(settings: list[Setting]) -> list[Period]:
    """One period, or several where one setting gives the channels different ones."""
    for key, values in settings:
        across = _ACROSS.fullmatch(words_of(key)[0])
        if across and values and values[0].lower() != "time" and not seconds_in(values[0]):
            return []
    stated = [found for setting in settings if (found := list(_periods(setting)))]
    if not stated or not all(same_period(stated[0][0].seconds, s[0].seconds) for s in stated):
        return []
    return list(dict.fromkeys(stated[0]))


def _periods(setting: Setting) -> Iterator[Period]:
    words, scale = words_of(setting.key)
    words, hertz = re.subn(" hz$", "", words)
    stated = "Hz" if hertz else without_brackets(setting.key)[1]
    for value, following in zip(setting.values, [*setting.values[1:], ""], strict=False):
        if not (found := _QUANTITY.fullmatch(value)):
            continue
        number = float(found[1].replace(",", "."))
        unit = found[2] or stated or (following if following[:1].isalpha() else "")
        length = seconds_in(unit) if unit else scale
        rate = _HERTZ.fullmatch(unit or "Hz")
        if _RATE.fullmatch(words):
            # Loggers call an interval their rate, too.
            seconds = number * length if length else rate and number and _per(number, rate[1])
        elif _PERIOD.fullmatch(words):
            seconds = number * (length or (0 if unit else 1))
        else:
            seconds = number * (length or 0) if _VAGUE_PERIOD.fullmatch(words) else 0
        if seconds and math.isfinite(seconds):
            yield Period(float(f"{seconds:.9g}"), setting.key)


def _per(rate: float, prefix: str) -> float:
    return 1 / (rate * _PREFIXES[prefix])


def declared_marks(settings: list[Setting]) -> list[str]:
    """The file's own marks for a missing sample."""
    return [
        values[0]
        for key, values in settings
        # `Missing values: 3` is a count.
        if values and _MISSING.fullmatch(words_of(key)[0]) and not re.fullmatch(_COUNT, values[0])
    ]
