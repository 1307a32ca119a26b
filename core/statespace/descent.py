"""Levenberg-Marquardt on a net's run, with geodesic acceleration (Transtrum and Sethna, 2012).

The cost is the squared error, and in units of the noise: the prior of the parameters, that of each
segment's start, and a barrier that keeps the model stable far from the data.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from narxis.core.arrays import Floats
from narxis.core.statespace.parameters import Parameters, Slopes, slowness
from narxis.core.statespace.trained import Trained

Stop = Callable[[], bool]

_START_PRIOR = 0.25
"""A whitened state starts within about 2 of its mean."""
_BARRIER = 5.0
"""What a pole costs for each e-fold of its time constant. Without it, a spare state becomes a slow
drift that fits the training record alone."""
_FIRST_DAMPING, _START_DAMPING = 1e-2, 1e-3
"""As a share of the cost; and the starts', as a share of that."""
_ATTEMPTS = 8
_PROBE, _MOST_BENT = 0.2, 0.3
"""The share of a step at which its curvature is measured, and the largest squared correction."""
_TOLERANCE = 1e-3
_SETTLING_STEPS = 3


class _Damped:
    """The damped normal equations, with every segment's start eliminated."""

    def __init__(
        self, hessian: Floats, crossed: Floats, on_vector: float, on_starts: float
    ) -> None:
        count, order = len(hessian), crossed.shape[1]
        own = crossed[:, :, count : count + order]
        # The floor covers the rounding of single precision.
        own = own * (1 + 1e-6 * np.eye(order)) + on_starts * np.eye(order)
        self._inverse = np.linalg.inv(np.linalg.cholesky(own))
        self._linked = (self._inverse @ crossed[:, :, :count]).reshape(-1, count)
        reduced = hessian - self._linked.T @ self._linked
        reduced.flat[:: count + 1] += on_vector
        self._factor, failed = dpotrf(reduced.T, lower=True, overwrite_a=True, clean=False)
        if failed:
            raise np.linalg.LinAlgError

    def solve(self, on_vector: Floats, on_starts: Floats) -> tuple[Floats, Floats]:
        own = (self._inverse @ on_starts[:, :, np.newaxis]).ravel()
        step = dpotrs(self._factor, on_vector - own @ self._linked, lower=True)[0]
        left = (own - self._linked @ step).reshape(len(on_starts), 1, -1)
        return step, (left @ self._inverse)[:, 0]


class _Descent:
    def __init__(self, trained: Trained, strength: float, predicts: bool) -> None:
        self.trained, self._strength = trained, strength
        self._parameters = Parameters(trained, predicts)
        self._vector, self._damping = self._parameters.start, _FIRST_DAMPING
        # A plant that a controller holds may be unstable, and is then found so from the start.
        self._barrier = 0.0 if predicts and math.isinf(slowness(trained.net)) else _BARRIER

    def _cost(self, trained: Trained, vector: Floats, noise: float) -> float:
        penalty = self._strength * (vector @ vector) + _START_PRIOR * np.vdot(
            trained.starts, trained.starts
        )
        barrier = self._barrier and self._barrier * slowness(trained.net)
        return float(trained.squares + noise * (penalty + barrier))

    def _moved(self, step: Floats, shift: Floats) -> Trained:
        net = self._parameters.net(self._vector + step, self.trained.net.bounds)
        return Trained(net, self.trained.samples, self.trained.starts + shift)

    def _accelerated(
        self, slopes: Slopes, damped: _Damped, step: Floats, shift: Floats
    ) -> tuple[Floats, Floats]:
        """The step, bent to follow the valley that it lies in."""
        trained, count = self.trained, step.size
        edges = trained.samples.edges * trained.errors.shape[1]
        on_vector, on_starts = (
            slopes.jacobian[:, :count],
            slopes.jacobian[:, count : count + shift.shape[1]],
        )
        straight = on_vector @ step.astype(np.float32)
        straight = straight + np.einsum("ij,ij->i", on_starts, shift.repeat(np.diff(edges), axis=0))
        probed = trained.errors - self._moved(_PROBE * step, _PROBE * shift).errors
        curve = (straight - probed.ravel() / _PROBE) / _PROBE
        bend, also = damped.solve(
            curve.astype(np.float32) @ on_vector,
            np.add.reduceat(on_starts * curve[:, np.newaxis], edges[:-1]),
        )
        return (
            (step + bend, shift + also)
            if bend @ bend < _MOST_BENT * (step @ step)
            else (step, shift)
        )

    def improve(self, starts_only: bool = False) -> float:
        """One iteration. Returns the share of the error that it gained: 0 if it is stuck."""
        self.trained = trained = self.trained.with_mean_slopes()
        noise, slopes = trained.noise, self._parameters.slopes(trained)
        count, cost = self._vector.size, self._cost(trained, self._vector, noise)
        error = count + trained.starts.shape[1]
        hessian = slopes.gram[:count, :count]
        pull = slopes.gram[error, :count] - noise * self._strength * self._vector
        pull_on_starts = slopes.crossed[:, :, error] - noise * _START_PRIOR * trained.starts
        if self._barrier:
            # For one slow pole, the barrier's curvature is the square of its slope.
            slower = self._parameters.slowness_gradient(trained.net)
            pull -= noise * self._barrier / 2 * slower
            hessian += noise * self._barrier / 2 * np.outer(slower, slower)
        if not math.isfinite(cost + hessian.trace()):
            return 0.0
        size = trained.squares + noise
        for attempt in range(_ATTEMPTS):
            damping = self._damping * size
            try:
                damped = _Damped(
                    hessian,
                    slopes.crossed,
                    1e100 if starts_only else noise * self._strength + damping,
                    noise * _START_PRIOR + _START_DAMPING * damping,
                )
            except np.linalg.LinAlgError:
                self._damping *= 2 ** (attempt + 2)
                continue
            step, shift = damped.solve(pull, pull_on_starts)
            promised = step @ (pull + damping * step) + np.vdot(shift, pull_on_starts)
            step, shift = self._accelerated(slopes, damped, step, shift)
            moved = self._moved(step, shift)
            if (gained := cost - self._cost(moved, self._vector + step, noise)) > 0:
                kept = min(gained / (promised + 1e-300), 1)
                self._damping *= max(1 / 3, 1 - (2 * max(kept, 0) - 1) ** 3)
                self.trained, self._vector = moved, self._vector + step
                return gained / size
            self._damping *= 2 ** (attempt + 1)
        return 0.0


def descended(
    trained: Trained, strength: float, iterations: int, predicts: bool, stop: Stop
) -> Trained:
    """`strength` scales the prior. A net that `predicts` has its gain fitted too."""
    descent, last = _Descent(trained, strength, predicts), math.inf
    for _ in range(iterations):
        if stop() or not (gained := descent.improve()) or max(gained, last) < _TOLERANCE:
            break
        last = gained
    return descent.trained


def settled(trained: Trained, stop: Stop) -> Trained:
    """With only the starts fitted, as a net needs that is new to its samples."""
    descent = _Descent(trained, 0.0, bool(trained.net.gain.any()))
    for _ in range(_SETTLING_STEPS):
        if stop() or descent.improve(starts_only=True) < _TOLERANCE:
            break
    return descent.trained
