"""Steady states of a model, with the gain and poles of its linearisation at each."""

import math

import numpy as np
from numpy.typing import NDArray

from narxis.core.arrays import Floats
from narxis.core.data.signals import listing
from narxis.core.errors import InvalidInput, TooLarge
from narxis.core.model.kind import AtRest
from narxis.core.model.kinds import kind_of
from narxis.core.schema.insight import Insight, InsightOptions, Pole, StaticCurve
from narxis.core.schema.model import Model

__all__ = ["InsightOptions", "insight"]

MAX_WORK = 2_000_000_000
"""Roughly the multiplications spent on one request."""
_STARTS = np.array([0.5, 0.25, 0.75, 0.0, 1.0, -1.0, 2.0])
"""Where Newton's method starts, as shares of each output's training range."""
_UNKNOWN_RANGE = (-1.0, 1.0)


def insight(model: Model, options: InsightOptions) -> Insight:
    """One static curve per swept input."""
    named = [("input", options.input)] if options.input else []
    for field, name in [*named, *(("hold", name) for name in options.hold)]:
        if name not in model.inputs:
            known = listing(model.inputs) or "none"
            raise InvalidInput(f"{name!r} is not an input. The model has {known}.", field)
    kind = kind_of(model)
    swept = [options.input] if options.input else list(kind.needs(with_noise=False).inputs)
    rest = kind.at_rest()
    most = MAX_WORK // (_STARTS.size * rest.work_per_start)
    if max(len(swept) * options.points, 1) > most:
        raise TooLarge(
            f"A model of this size can be examined at {most} points in all. Ask for fewer points, "
            "or for one input.",
            "points",
        )
    with np.errstate(all="ignore"):
        curves = [_curve(model, rest, name, options) for name in swept]
        curves = curves or [_curve(model, rest, None, options)]
    return Insight(curves=curves, sample_period=model.sample_period)


def _curve(model: Model, rest: AtRest, swept: str | None, options: InsightOptions) -> StaticCurve:
    names = [*model.outputs, *model.inputs]
    low, high = np.array([model.ranges.get(name, _UNKNOWN_RANGE) for name in names]).T
    middle = dict(zip(names, (low / 2 + high / 2).tolist(), strict=True)) | options.hold
    points, outputs = options.points if swept else 1, len(model.outputs)
    signals = np.array([np.full((points, _STARTS.size), level) for level in middle.values()])
    levels, column = np.empty(0), names.index(swept) if swept else -1
    if swept:
        first = low[column] if options.low is None else options.low
        last = high[column] if options.high is None else options.high
        if not 0 <= last - first < math.inf:
            raise InvalidInput(f"The sweep cannot run from {first:g} to {last:g}.", "low")
        levels = np.linspace(first, last, points)
        signals[column] = levels[:, np.newaxis]
    width = np.where(high > low, high - low, 1.0)[:outputs, np.newaxis]
    signals[:outputs] = (low[:outputs, np.newaxis] + width * _STARTS)[:, np.newaxis]
    signals = signals.reshape(len(signals), -1)
    gradient = rest.solve(signals, width)
    gains = rest.gains(gradient, column)
    distance = np.abs((signals[:outputs] - low[:outputs, np.newaxis]) / width - 0.5).max(axis=0)
    chosen = [_best(rest, gradient, distance, point * _STARTS.size) for point in range(points)]
    places = [place for place, _ in chosen]
    radii = [None if p is None else float(np.abs(poles).max(initial=0)) for p, poles in chosen]

    def by_output(values: Floats) -> dict[str, list[float | None]]:
        named = zip(model.outputs, values.tolist(), strict=False)
        return {name: [None if p is None else own[p] for p in places] for name, own in named}

    return StaticCurve(
        input=swept,
        levels=levels.tolist(),
        held={name: middle[name] for name in model.inputs if name != swept},
        outputs=by_output(signals),
        gains=by_output(gains) if swept else {},
        poles=[[Pole(real=z.real, imag=z.imag) for z in poles.tolist()] for _, poles in chosen],
        stable=[None if radius is None else radius < 1 for radius in radii],
        time_constants=[None if r is None or r >= 1 else r and -1 / math.log(r) for r in radii],
    )


def _best(
    rest: AtRest, gradient: Floats, distance: Floats, first: int
) -> tuple[int | None, NDArray[np.complex128]]:
    """Of one point's solutions, the stable one nearest the training range, else the nearest."""
    found = [p for p in range(first, first + _STARTS.size) if np.isfinite(distance[p])]
    nearest = None
    for place in sorted(found, key=lambda p: float(distance[p])):
        poles = rest.poles(gradient[:, :, place])
        if np.abs(poles).max(initial=0) < 1:
            return place, poles
        nearest = nearest or (place, poles)
    return nearest or (None, np.empty(0, np.complex128))
