"""Recognise the numeric columns that tell the time or count the rows."""

import re
from collections.abc import Mapping

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.data.clock import typical_step
from narxis.tables.table import TimeAxis

_SECONDS = {
    unit: seconds
    for seconds, units in {
        1e-9: "ns",
        1e-6: "us µs μs usec micros microseconds",
        1e-3: "ms msec millis milliseconds",
        1.0: "s sec secs second seconds",
        60.0: "min mins minute minutes",
        3600.0: "h hr hrs hour hours",
        86_400.0: "d day days",
    }.items()
    for unit in units.split()
}
_TIME_WORD = "time|timestamps?|datetime|dates?|elapsed|epoch|zeit|datum|tempo|tiempo|temps"
_SURELY_TIME = re.compile("time|time ?stamp|date ?time|zeit|tempo|tiempo")
_LIKELY_TIME = re.compile(
    rf"(?:.* )?(?:{_TIME_WORD})(?: .*)?|t|ts|ds|times|tout|(?:sampl|run|up)\w*time"
    r"|secs?|(?:milli|micro)?seconds?|millis|micros|ms|minutes?|hours?|days?"
)
_COUNTER = re.compile(
    r"|c1|[kni]|id|idx|index|no|nr|row|record|step|scan|tick|year|month|week|unnamed 0"
    r"|samples?(?: (?:no|nr|number|index|id))?"
)
_BRACKETED = re.compile(r"(.*?) ?[(\[]([^()\[\]]{1,40})[)\]]")
# Spreadsheets count days from 1900.
_SERIAL_DATES = (20_000, 80_000)
_ROWS_JUDGED = 1_000
_FEWEST_UNNAMED_ROWS = 8
_MOSTLY = 0.75


def unit_in(name: str) -> str | None:
    """The unit in a name such as `Température (°C)`."""
    found = _BRACKETED.fullmatch(name)
    return found[2].strip() if found and found[1] else None


def like_serial_dates(values: Floats) -> bool:
    return bool(_SERIAL_DATES[0] < np.fmin.reduce(values) < _SERIAL_DATES[1])


def _meaning(name: str, unit: str | None) -> tuple[str, float | None]:
    """The name's words without its unit, and the seconds in that unit."""
    found = _BRACKETED.fullmatch(name)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", found[1] if found and found[1] else name)
    words = re.findall(r"[^\W_]+", spaced.lower())
    unit = (unit or unit_in(name) or "").lower()
    if words and words[-1] in _SECONDS and not unit:
        unit = words.pop() if len(words) > 1 else words[0]
    return " ".join(words), _SECONDS.get(unit)


def axis_named(name: str, unit: str | None = None) -> TimeAxis:
    """The axis in a column that the user says is one."""
    words, seconds = _meaning(name, unit)
    counts = seconds is None and name != "c1" and _COUNTER.fullmatch(words)
    return TimeAxis(column=name, seconds_per_unit=None if counts else seconds or 1.0)


def axes_among(columns: Mapping[str, Floats], units: Mapping[str, str | None]) -> list[TimeAxis]:
    """The columns whose name and values both suit an axis, those that tell the time first."""
    found = (_axis(name, units.get(name), values) for name, values in columns.items())
    return sorted(filter(None, found), key=lambda axis: axis.seconds_per_unit is None)


@np.errstate(all="ignore")
def _axis(name: str, unit: str | None, values: Floats) -> TimeAxis | None:
    words, seconds = _meaning(name, unit)
    timely = _LIKELY_TIME.fullmatch(words)
    if not (timely or _COUNTER.fullmatch(words)):
        return None
    steps = np.diff(values[:_ROWS_JUDGED])
    steps = steps[~np.isnan(steps)]
    moves = steps[steps != 0]
    if not moves.size:
        return None
    step = typical_step(steps) or np.inf
    even = np.mean(abs(steps / step - 1) < 1e-3)
    if timely:
        # T is as often a temperature, which may well rise throughout.
        capital = name[0] == "T" and words in ("t", "ts") and not seconds
        other_unit = (unit or unit_in(name)) and not seconds
        one_way = max(np.mean(moves > 0), np.mean(moves < 0)) if moves.size > 1 else 1
        fits = (even * (steps.size > 2) if capital or other_unit else one_way) >= _MOSTLY
        if words.startswith("dat") and like_serial_dates(values):
            seconds = seconds or _SECONDS["day"]
        if fits or _SURELY_TIME.fullmatch(words):
            return TimeAxis(column=name, seconds_per_unit=seconds or 1.0)
    elif name == "c1":
        if even >= 0.95 and steps.size >= _FEWEST_UNNAMED_ROWS - 1:
            return TimeAxis(column=name, seconds_per_unit=None if step == 1 else 1.0)
    elif even >= _MOSTLY and step.is_integer():
        return TimeAxis(column=name, seconds_per_unit=None)
    return None
