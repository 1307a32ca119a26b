"""Find the numbers, such as -9999, that a logger writes where it has no measurement."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from narxis.tables.columns.measured import Measured
from narxis.tables.columns.spelling import some

_NINES = re.compile(r"-99(?:\.9+)?|-?9{3,}(?:\.9+|\.25)?|-(?:7777|8888)")
_INTEGER_LIMITS = {-32_768, -32_767, 32_767, 65_535, -(2**31), 2**31 - 1}
# A meter's overload and not-a-number, netCDF's fill value, and the largest single.
_HUGE = {9.9e37, 9.91e37, 9.96921e36, 3.40282e38}
_NO_QUANTITY = 1e30
_ROUND = re.compile("-[1-9]00+")
# With fewer levels than this, a far one may be a setpoint or a switch.
_FEWEST_LEVELS = 10
_ROWS_JUDGED = 10_000


def without_codes(signals: list[Measured], notes: list[str]) -> list[Measured]:
    """A code is a column's extreme, and further from all the rest than they are from each other.

    A customary code needs one such column, and any other round negative number needs two.
    """
    holders: dict[float, list[Measured]] = defaultdict(list)
    for signal in signals:
        for extreme in set(signal.extremes):
            if _customary(extreme) or _ROUND.fullmatch(f"{extreme:.15g}"):
                holders[extreme].append(signal)
    cleaned = {signal.name: signal for signal in signals}
    for code, found in holders.items():
        isolated = [signal.name for signal in found if _stands_apart(signal, code)]
        if len(isolated) >= (1 if _customary(code) else 2):
            names = [s.name for s in found if s.name in isolated or _out_of_reach(s, code)]
            for name in names:
                values = cleaned[name].values
                cleaned[name] = replace(
                    cleaned[name], values=np.where(values == code, np.nan, values)
                )
            notes.append(
                f"{code:g} lies far from every other value, and was read as a missing sample in "
                f"{some(names)}. If it is a measurement, set 'missing' to none."
            )
        elif isolated:
            notes.append(
                f"{code:g} lies far from every other value in {some(isolated)}. If it stands for "
                f"a missing sample, set 'missing' to {code:g}."
            )
    return list(cleaned.values())


def _customary(value: float) -> bool:
    # Single precision turns -999.9 into -999.900024.
    nines = _NINES.fullmatch(f"{value:.7g}") or _NINES.fullmatch(f"{value:.15g}")
    return bool(nines) or value in _INTEGER_LIMITS or float(f"{abs(value):.6g}") in _HUGE


def _stands_apart(signal: Measured, code: float) -> bool:
    if abs(code) > _NO_QUANTITY:
        return True
    rest = signal.values[(signal.values != code) & (abs(signal.values) < _NO_QUANTITY)]
    if np.unique(rest[:: rest.size // _ROWS_JUDGED + 1]).size < _FEWEST_LEVELS:
        return False
    low, high = rest.min(), rest.max()
    return bool(min(abs(code - low), abs(code - high)) > high - low)


def _out_of_reach(signal: Measured, code: float) -> bool:
    """Whether a code that other columns have shown is out of this one's reach too."""
    return code < 0 and not ((signal.values < code / 2) & (signal.values != code)).any()
