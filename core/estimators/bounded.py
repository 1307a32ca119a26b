"""Least squares with a sign or a range for each coefficient."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, StringConstraints

from narxis.core.engine.design import Design
from narxis.core.engine.frame import Frame
from narxis.core.engine.terms import Monomial
from narxis.core.engine.translation import factors_of, monomial_of
from narxis.core.errors import InvalidInput
from narxis.core.estimators.base import Estimate, Estimator
from narxis.core.limits import MAX_OUTPUTS, MAX_TERMS
from narxis.core.progress.monitor import Monitor
from narxis.core.schema.base import Options, SignalName
from narxis.core.schema.notation import parse_term, term_text

TermName = Annotated[str, StringConstraints(max_length=4000)]
Bound = Annotated[float, Field(ge=-1e100, le=1e100)] | None
Range = tuple[float, float]
_FREE = -math.inf, math.inf
_OF_SIGN = {"positive": (0.0, math.inf), "negative": (-math.inf, 0.0)}


class Limits(Options):
    """The ranges of one equation's coefficients. Terms are written as results print them."""

    lower: Bound = None
    upper: Bound = None
    """`lower` and `upper` hold for every process term that is not named below."""
    signs: Annotated[
        dict[TermName, Literal["positive", "negative"]], Field(max_length=MAX_TERMS)
    ] = {}
    """Zero is allowed under either."""
    bounds: Annotated[dict[TermName, tuple[Bound, Bound]], Field(max_length=MAX_TERMS)] = {}
    """[lowest, highest]; null leaves a side open."""

    def ranges(self, frame: Frame, output: int, field: str) -> tuple[Range, dict[Monomial, Range]]:
        """The range of the terms that are not named, and of each that is."""
        given = [(f"{field}.signs", name, _OF_SIGN[sign]) for name, sign in self.signs.items()]
        given += [(f"{field}.bounds", name, _range(*pair)) for name, pair in self.bounds.items()]
        named: dict[Monomial, Range] = {}
        for place, name, (low, high) in given:
            term = monomial_of(parse_term(name, place), frame, output, place)
            lowest, highest = named.get(term, _FREE)
            named[term] = _not_empty((max(low, lowest), min(high, highest)), name, place)
        return _not_empty(_range(self.lower, self.upper), "any term", f"{field}.lower"), named


class BoundedLeastSquares(Estimator, Limits):
    """Minimise the one-step error within the limits."""

    name: Literal["bounded_least_squares"] = "bounded_least_squares"
    outputs: Annotated[dict[SignalName, Limits], Field(max_length=MAX_OUTPUTS)] = {}
    """Limits that replace the others for the equation of one output."""

    def _ranges_for(self, frame: Frame, output: int) -> tuple[Range, dict[Monomial, Range]]:
        name = frame.names[output]
        if name in self.outputs:
            return self.outputs[name].ranges(frame, output, f"estimator.outputs.{name}")
        return self.ranges(frame, output, "estimator")

    def check(self, frame: Frame) -> None:
        known = frame.names[: frame.outputs]
        for name in self.outputs:
            if name not in known:
                message = f"{name!r} is not one of the outputs: {', '.join(known)}."
                raise InvalidInput(message, "estimator.outputs")
        for output in range(frame.outputs):
            self._ranges_for(frame, output)

    def estimate(self, designs: Sequence[Design], monitor: Monitor) -> list[Estimate]:
        estimates = super().estimate(designs, monitor)
        for place, design in enumerate(designs):
            named = self._ranges_for(design.frame, design.output)[1]
            absent = [
                term_text(factors_of(t, design.frame)) for t in named if t not in design.terms
            ]
            if absent and not estimates[place].warning:
                warning = f"Limits are set for terms that were not selected: {', '.join(absent)}."
                estimates[place] = estimates[place]._replace(warning=warning)
        return estimates

    def solve(self, design: Design) -> Estimate:
        frame, triangle = design.frame, design.triangle
        others, named = self._ranges_for(frame, design.output)
        ranges = [named.get(t, _FREE if frame.has_noise(t) else others) for t in design.terms]
        lower, upper = np.array(ranges).T
        coefficients, moves = np.where(lower == upper, lower, 0.0), lower < upper
        errors = np.full(lower.size, np.nan)
        if not moves.any():
            return Estimate(coefficients, errors)
        # In these units the columns and the output have unit norm, whatever the signals' scales.
        size = math.sqrt(triangle.total)
        units = size / np.linalg.norm(triangle.factor[:, moves], axis=0)
        columns = triangle.factor[:, moves] * units / size
        target = (triangle.projections - triangle.factor @ coefficients) / size
        limits = lower[moves] / units, upper[moves] / units
        # Importing this takes longer than most jobs do.
        from scipy.optimize import lsq_linear

        found = lsq_linear(columns, target, limits, "bvls", 1e-30, max_iter=10 * units.size)
        at = found.active_mask
        solution = np.select([at < 0, at > 0], [lower[moves], upper[moves]], found.x * units)
        coefficients[moves] = np.clip(solution, lower[moves], upper[moves])
        inside = at == 0
        variance = (triangle.rss + 2 * found.cost * size**2) / max(triangle.rows - inside.sum(), 1)
        spread = np.linalg.norm(np.linalg.pinv(columns[:, inside]), axis=1) * units[inside] / size
        errors[np.flatnonzero(moves)[inside]] = math.sqrt(variance) * spread
        return Estimate(coefficients, errors)


def _range(lower: float | None, upper: float | None) -> Range:
    return -math.inf if lower is None else lower, math.inf if upper is None else upper


def _not_empty(limits: Range, name: str, field: str) -> Range:
    if limits[0] > limits[1]:
        raise InvalidInput(
            f"No coefficient of {name} can be at least {limits[0]:g} and at most {limits[1]:g}.",
            field,
        )
    return limits
