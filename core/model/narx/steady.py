"""A model with every signal held constant: its steady states and its linearisation there."""

import numpy as np
from numpy.typing import NDArray

from narxis.core.arrays import Floats
from narxis.core.engine import linearisation
from narxis.core.model.narx.conversion import equations_of
from narxis.core.schema.model import Model

_ITERATIONS = 60
_TOLERANCE = 1e-9


class NarxAtRest:
    """The process terms with every signal constant, at many points at once."""

    def __init__(self, model: Model) -> None:
        self.outputs = len(model.outputs)
        self._program = equations_of(model).process
        self._dictionary = self._program.dictionary
        self._variables = self._dictionary.variables
        order = len(linearisation.states(self._variables, self._program.outputs))
        self._signal_of = np.array([v.signal for v in self._variables], np.int64)
        per_step = 20 * self._dictionary.monomials.size * self._dictionary.monomials.shape[1]
        per_step += self.outputs * (self.outputs**2 + 10 * len(self._variables)) + 1000
        self.work_per_start = _ITERATIONS * per_step + order**3 // 4

    def evaluate(self, signals: Floats) -> tuple[Floats, Floats]:
        """From signals x points: the equations, and their slope against each lagged variable."""
        return linearisation.gradient(self._program, signals[self._signal_of])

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
        return linearisation.poles(gradient, self._variables, self._program.outputs)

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
