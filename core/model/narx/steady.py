"""A model with every signal held constant: its steady states and its linearisation there."""

import numpy as np
from numpy.typing import NDArray

from narxis.core.arrays import Floats
from narxis.core.engine.frame import Frame
from narxis.core.engine.prediction import process_program
from narxis.core.engine.translation import polynomials_of
from narxis.core.kernels.transforms import IDENTITY, fill_channel, fill_slopes
from narxis.core.schema.model import Model

_ITERATIONS = 60
_TOLERANCE = 1e-9


class NarxAtRest:
    """The process terms with every signal constant, at many points at once."""

    def __init__(self, model: Model) -> None:
        self.outputs = len(model.outputs)
        frame = Frame.without_data(model.outputs, model.inputs)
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
        self.work_per_start = _ITERATIONS * per_step + len(self._states) ** 3 // 4

    def evaluate(self, signals: Floats) -> tuple[Floats, Floats]:
        """From signals x points: the equations, and their slope against each lagged variable."""
        points = signals.shape[1]
        values, slopes = np.ones((2, len(self._variables) + 1, points))
        for row, (signal, _, code, offset) in enumerate(self._variables, 1):
            fill_channel(signals[signal], offset, code, values[row])
            if code != IDENTITY:
                fill_slopes(signals[signal], offset, code, slopes[row])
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

    def gains(self, gradient: Floats, signal: int) -> Floats:
        return self.settled(gradient, self.sensitivity(gradient, signal))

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

    def solve(self, signals: Floats, width: Floats) -> Floats:
        """Newton's method on the outputs, in place; NaN where it fails. Returns the gradient."""
        outputs = signals[: self.outputs]
        for _ in range(_ITERATIONS):
            results, gradient = self.evaluate(signals)
            step = self.settled(gradient, results - outputs)
            outputs += step
            moving = (np.abs(step) > _TOLERANCE * (width + np.abs(outputs))).any(axis=0)
            if not moving.any():
                break
        gradient = self.evaluate(signals)[1]
        outputs[:, moving | ~np.isfinite(gradient).all(axis=(0, 1))] = np.nan
        return gradient
