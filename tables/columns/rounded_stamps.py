"""Restore even stamps that were written with too few digits, so that they repeat or stumble."""

import numpy as np
import polars as pl

from narxis.core.arrays import Floats

# A short run of anything lies near some line.
_FEWEST_STAMPS = 10
_ROWS_JUDGED = 2_000
_MOST_DIGITS = 12
# In units of the last digit. Rounding leaves a half, and the fitted line is a little off.
_ROUNDING = 0.65
# In steps: what a clock is allowed anyway.
_JITTER = 0.05
# Where a step is about one digit, a lost or doubled row looks just like rounding.
_ONE_DIGIT = (0.8, 1.25)


@np.errstate(all="ignore")
def restored(time: Floats, columns: list[pl.Series]) -> Floats | None:
    """The even stamps that round to these, if there are any. `columns` are the table's others."""
    steps = np.diff(time)
    if not (steps >= 0).all() or np.count_nonzero(steps) < _FEWEST_STAMPS:
        return None
    digit = _last_digit(time)
    if digit is None or _rows_share_a_moment(steps, columns):
        return None
    rows = np.arange(time.size) - time.size // 2
    step, middle = np.polyfit(rows, time - time[0], 1, w=digit.min() / digit)
    off = abs(time - time[0] - middle - step * rows)
    if not (off <= _ROUNDING * digit + _JITTER * step).all():
        return None
    if digit.min() == digit.max() and _ONE_DIGIT[0] < step / digit[0] < _ONE_DIGIT[1]:
        return None
    # A clock's step is a round number, where the stamps cannot tell it from one.
    doubt = digit.max() / time.size / 2
    rounded = (float(f"{step:.{digits}g}") for digits in range(1, _MOST_DIGITS))
    step = next((short for short in rounded if abs(short - step) < doubt), step)
    even: Floats = time[0] + middle + step * rows
    return even


def _last_digit(time: Floats) -> Floats | None:
    """What it is worth in each stamp, whether they have fixed decimals or significant digits."""
    size, steps = abs(time), np.diff(time)
    first_digit = 10 ** np.floor(np.log10(np.maximum(size, size[size > 0].min())) + 1e-9)

    def whole(stamps: Floats, digit: float) -> bool:
        counts = (part / digit for part in (stamps[:_ROWS_JUDGED], stamps))
        return all((abs(count - count.round()) < 1e-3).all() for count in counts)

    # Stamps with no seconds count in minutes. No digit is worth more than the smallest step.
    digits = np.append(60, 10.0 ** -np.arange(_MOST_DIGITS + 6))
    digits = digits[digits < 1.001 * steps[steps > 0].min()]
    fixed = next((digit for digit in digits if whole(time, digit)), None)
    shares, mantissas = 10.0 ** -np.arange(_MOST_DIGITS), time / first_digit
    share = next((share for share in shares if whole(mantissas, share)), 0)
    return None if fixed is None else np.maximum(fixed, share * first_digit)


def _rows_share_a_moment(steps: Floats, columns: list[pl.Series]) -> bool:
    """Whether a column names the same few things at every stamp, or each row is written again."""
    steps = steps[:_ROWS_JUDGED]
    heads = [column.head(steps.size + 1) for column in columns]
    together = int(np.median(np.diff(np.flatnonzero(steps), prepend=-1))) if steps.any() else 1
    if together == 1:
        return False
    repeated = pl.Series(np.append(False, steps == 0))
    cycling = (h.n_unique() > 1 and h[together:].equals(h[:-together]) for h in heads)
    copied = (h.eq_missing(h.shift()).filter(repeated).all() for h in heads)
    return any(cycling) or all(copied)
