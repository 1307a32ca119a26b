"""The free-run error as a function of the coefficients, and its minimisation."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from narxis.core.arrays import Floats, Ints
from narxis.core.engine.dictionary import Dictionary
from narxis.core.engine.frame import Frame, rows_of, rows_outside
from narxis.core.engine.simulator import RUNAWAY, Simulator, divergence_limit
from narxis.core.engine.terms import is_plain_lag
from narxis.core.kernels.orthogonal import weighted_difference


class Structure(NamedTuple):
    """Rows of the dictionary's monomials, and the equation that each belongs to."""

    monomials: Ints
    equation: Ints


class Descent(NamedTuple):
    """Where Levenberg-Marquardt ended. The cost is infinite if the start diverged."""

    coefficients: Floats
    cost: float
    iterations: int


class OutputError:
    """Weighted free-run errors of the `fed` outputs, for any terms of one dictionary.

    `weights` is outputs x samples. A zero leaves a sample out of the cost, but not out of the run.
    """

    def __init__(
        self,
        frame: Frame,
        dictionary: Dictionary,
        fed: Sequence[int],
        warmup: int,
        weights: Floats | None = None,
    ) -> None:
        self.measured = np.nan_to_num(np.array([frame.series[signal] for signal in fed]))
        limit = divergence_limit(self.measured, RUNAWAY)
        self.simulator = Simulator(frame, dictionary, fed, warmup, limit)
        self.simulator.results[:] = self.measured
        self.rows = rows_of(self.simulator.spans)
        self.weights = weights
        self.errors = np.zeros(self.measured.size)
        """The last run's weighted errors, output after output."""
        self._weights = np.ones(self.errors.size) if weights is None else weights.ravel()
        self._memory = np.empty(0)
        self._idle = rows_outside(self.simulator.spans, frame.samples)
        self._integrating = {
            equation: [
                number
                for number, v in enumerate(dictionary.variables, 1)
                if is_plain_lag((v,), signal)
            ]
            for equation, signal in enumerate(fed)
            if signal in frame.integrating
        }

    def cost(self, structure: Structure, coefficients: Floats) -> float:
        """Run the model and sum its squared errors; infinite if it diverges."""
        if self.simulator.run(*structure, coefficients) >= 0:
            return np.inf
        simulated = self.simulator.results.ravel()
        return weighted_difference(self.measured.ravel(), simulated, self._weights, self.errors)

    def jacobian(
        self, structure: Structure, coefficients: Floats, abandon: Callable[[], bool] = bool
    ) -> Floats | None:
        """The last run's weighted sensitivities, one row per error. The next call reuses it.

        None if they take long and are abandoned.
        """
        needed = self.errors.size * coefficients.size
        if self._memory.size < needed:
            self._memory = np.empty(needed)
        by_output = self._memory[:needed].reshape(*self.measured.shape, coefficients.size)
        by_output[:, self._idle] = 0.0
        if not self.simulator.differentiate(*structure, coefficients, by_output, abandon):
            return None
        jacobian = by_output.reshape(self.errors.size, coefficients.size)
        if self.weights is not None:
            jacobian *= self._weights[:, np.newaxis]
        return jacobian

    def rest(self) -> None:
        """Free the sensitivities."""
        self._memory = np.empty(0)

    def _normal_equations(self, jacobian: Floats) -> tuple[Floats, Floats, Floats]:
        """J'J and J'e for the last run, with J's columns scaled to unit norm, and that scale."""
        with np.errstate(over="ignore", invalid="ignore"):
            gram = jacobian.T @ jacobian
            scale = 1 / np.sqrt(gram.diagonal() + 1e-300)
            gram *= scale * scale[:, np.newaxis]
            return gram, (self.errors @ jacobian) * scale, scale

    def inverse_curvature(self, jacobian: Floats) -> Floats | None:
        """The inverse of J'J for the last run; None where the sensitivities overflow."""
        gram, _, scale = self._normal_equations(jacobian)
        identity = np.eye(scale.size)
        _, inverse, failed = dposv(gram + 1e-14 * identity, identity)
        with np.errstate(over="ignore", invalid="ignore"):
            inverse = inverse * scale * scale[:, np.newaxis]
        return None if failed or not np.isfinite(inverse).all() else inverse

    def unit_sums(self, structure: Structure) -> list[Floats]:
        """For each equation that integrates, ones at the coefficients that must sum to 1."""
        monomials, equation = structure
        sums = (
            np.isin(monomials[:, -1], lags) & ~monomials[:, :-1].any(axis=1) & (equation == place)
            for place, lags in self._integrating.items()
        )
        return [terms.astype(np.float64) for terms in sums if terms.any()]

    def minimise(
        self,
        structure: Structure,
        start: Floats,
        max_iterations: int,
        tolerance: float,
        abandon: Callable[[], bool] = bool,
    ) -> Descent:
        """Levenberg-Marquardt, until a step gains less than `tolerance` of the cost."""
        sums = self.unit_sums(structure)
        coefficients = _summing_to_one(start, sums)
        cost = self.cost(structure, coefficients)
        damping, iterations = 1e-7, 0
        identity = np.eye(start.size)
        while iterations < max_iterations and 0 < cost < np.inf and start.size and not abandon():
            if (jacobian := self.jacobian(structure, coefficients, abandon)) is None:
                break
            iterations += 1
            gram, gradient, scale = self._normal_equations(jacobian)
            before = cost
            while damping < 1e3 and not abandon():
                _, step, failed = dposv(gram + damping * identity, gradient)
                if sums and not failed:
                    normals = np.transpose(sums * scale)
                    moves = dposv(gram + damping * identity, normals)[1]
                    step -= moves @ np.linalg.lstsq(normals.T @ moves, step @ normals)[0]
                trial = _summing_to_one(coefficients + step * scale, sums)
                trial_cost = np.inf if failed else self.cost(structure, trial)
                if trial_cost < cost:
                    coefficients, cost = trial, trial_cost
                    break
                if not failed and step @ gradient <= tolerance * cost:
                    break
                damping *= 10
            # A heavily damped step may gain little far from the minimum.
            settled = before - cost <= tolerance * cost and damping <= 1e-5
            if cost == before or settled:
                break
            damping = max(damping / 30, 1e-15)
        return Descent(coefficients, cost, iterations)


def _summing_to_one(coefficients: Floats, sums: list[Floats]) -> Floats:
    for terms in sums:
        coefficients = coefficients + terms * (1 - terms @ coefficients) / terms.sum()
    return coefficients
