"""Steady states of a model, with the gain, poles and responses of its linearisation."""

import math

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.errors import InvalidInput, TooLarge
from narxis.core.model.local import Local
from narxis.core.model.operating import Operating
from narxis.core.model.responses import response
from narxis.core.schema.insight import Insight, InsightOptions, Pole, StaticCurve
from narxis.core.schema.model import Model

__all__ = ["InsightOptions", "insight"]


def insight(model: Model, options: InsightOptions) -> Insight:
    """One static curve and one response for each swept input."""
    operating, named = Operating(model), [options.input] if options.input else []
    operating.require(named, model.inputs, "an input", "input")
    operating.require(list(options.hold), model.inputs, "an input", "hold")
    swept = named or list(operating.kind.needs(with_noise=False).inputs)
    if max(len(swept) * options.points, 1) > operating.most_points:
        raise TooLarge(
            f"A model of this size can be examined at {operating.most_points} points in all. Ask "
            "for fewer points, or for one input.",
            "points",
        )
    held, curves, responses = operating.levels(model.inputs, options.hold), [], []
    with np.errstate(all="ignore"):
        for name in swept:
            first, last = _sweep(operating, name, options)
            levels = np.append(np.linspace(first, last, options.points), first / 2 + last / 2)
            inputs = np.repeat(held[:, np.newaxis], levels.size, axis=1)
            inputs[model.inputs.index(name)] = levels
            *points, middle = operating.around(inputs, {})
            curves.append(_curve(model, name, levels[:-1], held, points))
            if np.isfinite(middle.on_state).all():
                responses.append(response(model, middle, name, inputs[:, -1]))
        if not swept:
            points = operating.around(held[:, np.newaxis], {})
            curves.append(_curve(model, None, np.empty(0), held, points))
    return Insight(
        curves=curves, responses=responses, sample_period=model.sample_period, units=model.units
    )


def _sweep(operating: Operating, name: str, options: InsightOptions) -> tuple[float, float]:
    low, high = operating.ranges[name]
    first = low if options.low is None else options.low
    last = high if options.high is None else options.high
    if not 0 <= last - first < math.inf:
        raise InvalidInput(f"The sweep cannot run from {first:g} to {last:g}.", "low")
    return first, last


def _curve(
    model: Model, swept: str | None, levels: Floats, held: Floats, points: list[Local]
) -> StaticCurve:
    radii = [point.radius if point.steady else None for point in points]

    def by_output(values: list[Floats]) -> dict[str, list[float | None]]:
        kept = np.where([point.steady for point in points], np.transpose(values), np.nan)
        return dict(zip(model.outputs, kept.tolist(), strict=True))

    return StaticCurve(
        input=swept,
        levels=levels.tolist(),
        held={
            name: level
            for name, level in zip(model.inputs, held.tolist(), strict=True)
            if name != swept
        },
        outputs=by_output([point.outputs for point in points]),
        gains=by_output([point.gains(model.inputs.index(swept)) for point in points])
        if swept
        else {},
        poles=[
            [Pole(real=z.real, imag=z.imag) for z in (point.poles.tolist() if point.steady else [])]
            for point in points
        ],
        stable=[None if radius is None else radius < 1 for radius in radii],
        time_constants=[None if r is None or r >= 1 else r and -1 / math.log(r) for r in radii],
    )
