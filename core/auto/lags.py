"""Each signal's lags, in the order in which they come into play."""

import math
from collections.abc import Callable
from itertools import chain, zip_longest

import numpy as np

from narxis.core.engine.criteria import criterion
from narxis.core.engine.dictionary import Dictionary
from narxis.core.engine.forward import Forward
from narxis.core.engine.frame import Frame
from narxis.core.engine.regression import Regression
from narxis.core.engine.terms import Monomial, Variable
from narxis.core.judging.folds import reach, thinned
from narxis.core.preparation.check.case import Facts

LONGEST_ORDER = 16
LONGEST_LINEAR_ORDER, _ROWS_FOR_LONGEST = 32, 2_000
"""A structure with many modes needs more lags, which a long record can afford."""
_FAR = (20, 26, 34, 44, 58, 76)
_ROWS_KEPT_BY_FAR = 0.94
_NEAR = 5
"""Lags past a dead time that come before those just short of it."""
_EARLIER = 3
"""A slow start can pass for a dead time, so longer orders reach back this far before it."""
_SEASON_MULTIPLES = 4
_ROWS_KEPT, _FEWEST_ROWS_KEPT = 0.75, 0.5
"""The share of the rows that lags must leave: as a rule, and for those that the data calls for."""
_SCREENED_ROWS, _SCREENED_PRODUCTS, _SCREENED_TERMS = 4_000, 20_000, 24

Lags = dict[int, list[int]]


def lags_in_play(
    frame: Frame,
    output: int,
    given: dict[int, list[int] | None],
    facts: Facts,
    check_in: Callable[[], bool],
) -> Lags:
    """`given` has the user's bounds, if any, for each signal that the equation may read."""
    usual, furthest = reach(frame, _ROWS_KEPT), reach(frame, _FEWEST_ROWS_KEPT)
    usual, name = max(usual, min(4, furthest)), frame.names[output]
    order = LONGEST_LINEAR_ORDER if frame.rows(0).size >= _ROWS_FOR_LONGEST else LONGEST_ORDER
    lags: Lags = {}
    for signal, bound in given.items():
        delay = facts.delays.get((name, frame.names[signal]), 0)
        first = int(signal < frame.outputs or frame.names[signal] in facts.answering)
        if bound is None:
            delay *= delay + _EARLIER <= furthest
            last = min(
                delay + order,
                max(usual, min(delay + LONGEST_ORDER // 2, furthest) * bool(delay)),
            )
            allowed = list(range(max(first, delay - _EARLIER), last + 1))
        else:
            allowed = [lag for lag in bound if lag >= first]
        late = [lag for lag in allowed if lag >= delay]
        ordered = (
            late[:_NEAR]
            + [lag for lag in reversed(allowed) if delay - _EARLIER <= lag < delay]
            + late[_NEAR:]
            + allowed[::-1]
        )
        seasonal = [
            lag
            for lag in _seasonal(
                facts.seasons.get(name, []), ordered[:2] if signal != output else None, usual
            )
            if (lag <= furthest if bound is None else lag in bound)
        ]
        lags[signal] = _interleaved(ordered, seasonal)
    if any(len(bound or ()) > LONGEST_ORDER + 1 for bound in given.values()):
        useful = _screened(frame, output, lags, check_in)
        lags = {signal: _interleaved(own, useful.get(signal, [])) for signal, own in lags.items()}
    return {
        signal: own[: order + 1 + (given[signal] is None) * _EARLIER]
        for signal, own in lags.items()
    }


def _seasonal(periods: list[int], first_lags: list[int] | None, usual: int) -> list[int]:
    """The output's lags about each season. An input's `first_lags` come round with it."""
    periods = periods[::-1]
    if first_lags is not None:
        return [period + lag for period in periods for lag in first_lags]
    lags = [period + shift for shift in (0, 1, 2) for period in periods]
    multiples = (n * period for n in range(2, _SEASON_MULTIPLES + 1) for period in periods)
    return lags + [lag for lag in multiples if lag <= usual] + [period - 1 for period in periods]


def _interleaved(near: list[int], far: list[int]) -> list[int]:
    mixed = chain.from_iterable(zip_longest(near, far))
    return [lag for lag in dict.fromkeys(mixed) if lag is not None]


def _screened(frame: Frame, output: int, lags: Lags, check_in: Callable[[], bool]) -> Lags:
    """The lags that forward selection takes when it is offered all of them."""
    warmup = max(chain.from_iterable(lags.values()))
    frame = thinned(frame, warmup, _SCREENED_ROWS)
    rows = frame.rows(warmup)
    means = {signal: float(frame.series[signal][rows].mean()) for signal in lags}
    variables = [Variable(s, lag, 0, means[s]) for s, own in lags.items() for lag in own]
    if math.comb(len(variables) + 2, 2) <= _SCREENED_PRODUCTS:
        dictionary = Dictionary.polynomial(variables, 2, True)
    else:
        powers: list[Monomial] = [(v,) * power for power in (1, 2) for v in variables]
        dictionary = Dictionary.of([(), *powers])
    size = max(min(_SCREENED_TERMS, rows.size // 4), 1)
    forward = Forward(Regression(frame, output, dictionary, rows), size, check_in)
    forward.grow(size)
    path = forward.triangle.rss_path
    scores = criterion("ebic", path, np.arange(1, path.size + 1), rows.size, len(dictionary))
    useful: Lags = {}
    for term in dictionary.terms(forward.chosen[: scores.argmin() + 1] if path.size else []):
        for variable in term:
            useful.setdefault(variable.signal, []).append(variable.lag)
    return useful


def far_lags(frame: Frame, lags: list[int]) -> list[int]:
    """Ever sparser lags past the usual ones, for a plant with a long memory."""
    long = np.diff(frame.stretches).sum() >= _ROWS_FOR_LONGEST
    furthest = reach(frame, _ROWS_KEPT_BY_FAR)
    return [lags[0] + lag for lag in _FAR if lags and long and lags[0] + lag <= furthest]
