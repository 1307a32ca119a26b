"""Steady states of a model, with the gain and poles of its linearisation at each."""

import math

import numpy as np
from numpy.typing import NDArray

from narxis.core.arrays import Floats
from narxis.core.engine.frame import Frame
from narxis.core.engine.prediction import process_program
from narxis.core.errors import InvalidInput, TooLarge
from narxis.core.history import Needs
from narxis.core.kernels.recursion import IDENTITY, SIGN, fill_channel
from narxis.core.schema.insight import Insight, InsightOptions, Pole, StaticCurve
from narxis.core.schema.model import Model
from narxis.core.signals import listing
from narxis.core.translation import polynomials_of

__all__ = ["InsightOptions", "insight"]

MAX_WORK = 2_000_000_000
"""Roughly the multiplications spent on one request."""
_STARTS = np.array([0.5, 0.25, 0.75, 0.0, 1.0, -1.0, 2.0])
"""Where Newton's method starts, as shares of each output's training range."""
_ITERATIONS = 60
_TOLERANCE = 1e-9
_UNKNOWN_RANGE = (-1.0, 1.0)


class _AtRest:
    """The process terms with every signal constant, at many points at once."""

    def __init__(self, model: Model) -> None:
        self.names, self.outputs = [*model.outputs, *model.inputs], len(model.outputs)
        frame = Frame(self.names, self.outputs, [], np.empty((0, 2), np.int64))
        program = process_program(frame, polynomials_of(model, frame))
        self._dictionary, self._equation = program.dictionary, program.equation
        self._coefficients = program.coefficients
        self._variables = self._dictionary.variables
        fed_back = [v for v in self._variables if v.signal < self.outputs]
        depth = [
            max((v.lag for v in fed_back if v.signal == o), default=0) for o in program.outputs
        ]
        self._states = [(o, lag) for o in range(self.outputs) for lag in range(1, depth[o] + 1)]
        self._signal_of = np.array([v.signal for v in self._variables], np.int64)
        per_step = 20 * self._dictionary.monomials.size * self._dictionary.monomials.shape[1]
        per_step += self.outputs * (self.outputs**2 + 10 * len(self._variables)) + 1000
        self.work_per_point = _STARTS.size * (_ITERATIONS * per_step + len(self._states) ** 3 // 4)

    def evaluate(self, signals: Floats) -> tuple[Floats, Floats]:
        """From signals x points: the equations, and their slope against each lagged variable."""
        points = signals.shape[1]
        values, slopes = np.ones((2, len(self._variables) + 1, points))
        for row, (signal, _, code, offset) in enumerate(self._variables, 1):
            fill_channel(signals[signal], offset, code, values[row])
            if code != IDENTITY:
                slopes[row] = _slope(signals[signal] - offset, code)
        monomials = self._dictionary.monomials
        factors = values[monomials]
        weights = self._coefficients[:, np.newaxis]
        results = np.zeros((self.outputs, points))
        np.add.at(results, self._equation, weights * factors.prod(axis=1))
        gradient = np.zeros((self.outputs, *values.shape))
        for place, variables in enumerate(monomials.T):
            others = np.delete(factors, place, axis=1).prod(axis=1)
            np.add.at(gradient, (self._equation, variables), weights * others * slopes[variables])
        return results, gradient[:, 1:]

    def sensitivity(self, gradient: Floats, signal: int) -> Floats:
        """Outputs x points: the slope when a signal moves at all its lags."""
        return np.asarray(gradient[:, self._signal_of == signal].sum(axis=1))

    def settled(self, gradient: Floats, push: Floats) -> Floats:
        """How far the outputs settle for a push on each equation; NaN where they never do."""
        feedback = np.array([self.sensitivity(gradient, o) for o in range(self.outputs)]).T
        matrix = np.eye(self.outputs) - feedback
        # The determinant does not change with the units of the outputs.
        singular = ~(np.abs(np.linalg.det(np.nan_to_num(matrix))) > 1e-14)
        singular |= ~np.isfinite(matrix).all(axis=(1, 2))
        matrix[singular] = np.eye(self.outputs)
        moves = np.linalg.solve(matrix, push.T[..., np.newaxis])[..., 0]
        return np.where(singular, np.nan, moves.T)

    def poles(self, gradient: Floats) -> NDArray[np.complex128]:
        """At one point, from outputs x variables; largest first."""
        place = {state: index for index, state in enumerate(self._states)}
        companion = np.eye(len(place), k=-1)
        for output in range(self.outputs):
            if (row := place.get((output, 1))) is not None:
                companion[row] = 0.0
                for variable, slope in zip(self._variables, gradient[output], strict=True):
                    if variable.signal < self.outputs:
                        companion[row, place[variable.signal, variable.lag]] += slope
        poles = np.linalg.eigvals(companion).astype(np.complex128)
        return poles[np.argsort(-np.abs(poles), kind="stable")]


def _slope(x: Floats, code: int) -> Floats:
    """A transform's derivative, by a central difference that is good to about ten digits."""
    step = 1e-6 * np.clip(np.abs(x), 1e-3, 1e3)
    above, below = np.empty((2, x.size))
    fill_channel(x + step, 0.0, code, above)
    fill_channel(x - step, 0.0, code, below)
    return np.zeros(x.size) if code == SIGN else (above - below) / (2 * step)


def insight(model: Model, options: InsightOptions) -> Insight:
    """One static curve per swept input."""
    named = [("input", options.input)] if options.input else []
    for field, name in [*named, *(("hold", name) for name in options.hold)]:
        if name not in model.inputs:
            known = listing(model.inputs) or "none"
            raise InvalidInput(f"{name!r} is not an input. The model has {known}.", field)
    swept = [options.input] if options.input else list(Needs.of(model, with_noise=False).inputs)
    rest = _AtRest(model)
    most = MAX_WORK // rest.work_per_point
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


def _curve(model: Model, rest: _AtRest, swept: str | None, options: InsightOptions) -> StaticCurve:
    low, high = np.array([model.ranges.get(name, _UNKNOWN_RANGE) for name in rest.names]).T
    middle = dict(zip(rest.names, (low / 2 + high / 2).tolist(), strict=True)) | options.hold
    points, outputs = options.points if swept else 1, rest.outputs
    signals = np.array([np.full((points, _STARTS.size), level) for level in middle.values()])
    levels, column = np.empty(0), rest.names.index(swept) if swept else -1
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
    gradient = _solve(rest, signals, width)
    gains = rest.settled(gradient, rest.sensitivity(gradient, column))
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


def _solve(rest: _AtRest, signals: Floats, width: Floats) -> Floats:
    """Newton's method on the outputs, in place; NaN where it fails. Returns the last gradient."""
    outputs = signals[: rest.outputs]
    for _ in range(_ITERATIONS):
        results, gradient = rest.evaluate(signals)
        step = rest.settled(gradient, results - outputs)
        outputs += step
        moving = (np.abs(step) > _TOLERANCE * (width + np.abs(outputs))).any(axis=0)
        if not moving.any():
            break
    gradient = rest.evaluate(signals)[1]
    outputs[:, moving | ~np.isfinite(gradient).all(axis=(0, 1))] = np.nan
    return gradient


def _best(
    rest: _AtRest, gradient: Floats, distance: Floats, first: int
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
