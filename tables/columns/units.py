"""How units are written: alone in a cell, or as part of a column's name."""

import re

_LONGEST_UNIT = 200

_SECONDS = {
    unit: seconds
    for seconds, units in {
        1e-9: "ns nanoseconds",
        1e-6: "us µs μs usec micros microseconds",
        1e-3: "ms msec millis milliseconds",
        1.0: "s sec secs second seconds",
        60.0: "min mins minute minutes",
        3600.0: "h hr hrs hour hours",
        86_400.0: "d day days",
    }.items()
    for unit in units.split()
}

_BASE_UNITS = (
    "s|m|g|A|K|V|W|J|N|Pa|Hz|bar[ag]?|mol|[lL]|Wh|Ah|VA|N[.·]?m|rad|Ω|[Oo]hms?"
    "|[°º] ?[CFK]?|℃|℉|[Dd]eg ?[CF]?|C|%|‰|-+|min|h|ppm|pH|dB|mmHg|lbf?|ft|pu|hp"
    "|(?i:psi[ag]?|rpm|gpm|kw|kv|sec|seconds?|volts?|amps?|amperes?|watts?|newtons?|degrees?"
    "|celsius|kelvin|percent|counts?|sequence)"
)
# With a large prefix, these single letters are far more often initials.
_UNIT = f"(?:[pnuµμmchkMG]?(?:{_BASE_UNITS})|[pnuµμm]?[TFHS]|1)(?:\\^?-?[23²³])?"
_KNOWN = re.compile(f"{_UNIT}(?:[/*· ]{_UNIT})*")
_ENCLOSED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_BRACKETED = re.compile(r"(.+?)( ?)[(\[（]([^()\[\]（）]{1,40})[)\]）]")
_ARGUMENT = re.compile(r"\d+|[kti](?: ?[-+] ?\d+)?")
_INITIALS = re.compile(r"[A-Z][A-Z0-9]+x?")


def seconds_in(unit: str | None) -> float | None:
    """The length of a unit of time, or None for any other."""
    # The conventions of netCDF add the origin: `hours since 2020-01-01`.
    return _SECONDS.get((unit or "").lower().partition(" since ")[0])


def is_unit(cell: str) -> bool:
    return len(cell) < 50 and bool(_ENCLOSED.fullmatch(cell) or _KNOWN.fullmatch(cell))


def without_brackets(name: str) -> tuple[str, str | None]:
    """`Flow (l/s)` as its two parts, whatever the brackets hold."""
    found = _BRACKETED.fullmatch(name)
    return (found[1], found[3].strip()) if found else (name, None)


def unit_in(name: str) -> str | None:
    """The unit in `Température (°C)` or `I/mA`. `y(k)`, `x[0]` and `S1(CO)` have none."""
    if found := _BRACKETED.fullmatch(name):
        spaced, inside = found[2], found[3].strip()
        label = not spaced and (_ARGUMENT.fullmatch(inside) or _INITIALS.fullmatch(inside))
        return None if label and (inside == "1" or not is_unit(inside)) else tidy_unit(inside)
    quantity, _, unit = name.partition("/")
    ratio = is_unit(quantity) or (len(unit) == 1 and len(quantity) < 3 and unit != "s")
    return unit if quantity and unit != "1" and _KNOWN.fullmatch(unit) and not ratio else None


def tidy_unit(unit: str | None) -> str | None:
    """As a model can hold it. A dash says that there is none."""
    text = one_line(unit or "")
    text = text[1:-1].strip() if _ENCLOSED.fullmatch(text) else text
    return text if text.strip("-") and len(text) <= _LONGEST_UNIT else None


def one_line(text: str) -> str:
    """With single spaces and nothing invisible."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
