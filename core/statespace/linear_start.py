"""Linear starting models of every order, from one long ARX model.

Its states are ranked by how much of the future output they carry on the real input. A balanced
truncation would rank them on white noise, and so keep modes that the data never excited.
"""

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.kernels.network import Net
from narxis.core.statespace.samples import Samples
from narxis.core.statespace.trained import Trained, linear_net

_ROWS_PER_COEFFICIENT = 8
_MOST_LAGS, _MOST_STATES = 40, 160
_FUTURE = 3
"""The future that ranks the states, in lengths of the ARX model."""
_RIDGE = 10.0
"""In noise variances. It holds the coefficients still in bands where the input has no power."""
_SLOWEST = 2.0
"""The slowest starting pole decays this many times over the record."""


class LinearStarts:
    """With `predicting`, the models follow the measured outputs, and so have a gain."""

    def __init__(self, samples: Samples, predicting: bool) -> None:
        self._samples, self._predicting = samples, predicting
        outputs, inputs = samples.targets.shape[1], samples.inputs.shape[1]
        afforded = samples.rows // (_ROWS_PER_COEFFICIENT * (outputs + inputs))
        typical = int(np.mean(np.diff(samples.edges)))
        lags = max(min(afforded, _MOST_LAGS, _MOST_STATES // outputs, typical // 2), 1)
        self.most = lags * outputs
        self._radius = 1 - _SLOWEST / max(samples.rows, 10)

        arx, order = _arx(samples, lags), self.most
        radius = np.abs(np.linalg.eigvals(arx.weights[:order, :order])).max()
        damped = arx.weights[:order, :order] * self._radius / max(radius, self._radius)
        if not predicting:
            arx.weights[:order, :order], arx.gain[:] = damped, 0.0
        self._run = Trained.from_rest(arx, samples)
        future = [arx.weights[order:, :order]]
        for _ in range(_FUTURE * lags):
            future.append(future[-1] @ damped)
        carried = self._run.states @ np.linalg.qr(np.vstack(future)).R.T
        carried -= carried.mean(axis=0)
        states = carried @ np.linalg.eigh(carried.T @ carried)[1][:, ::-1]
        # With a rule for their signs, the folds get like states, and so like units from one seed.
        signs = np.where(self._run.states[:, 0] @ states < 0, -1.0, 1.0)
        self._states = states * signs / (states.std(axis=0) + 1e-300)

    def of_order(self, order: int) -> Trained:
        samples, errors, order = self._samples, self._run.errors, min(order, self.most)
        later, states, outputs = samples.with_history(1), self._states[:, :order], errors.shape[1]
        rows = later - 1
        causes = [
            states[rows],
            samples.inputs[rows],
            np.ones(rows.size),
            errors[rows] * self._predicting,
        ]
        effects = np.hstack((states[later], samples.targets[rows] - errors[rows]))
        fitted = _ridge(np.column_stack(causes), effects, 0.0)
        weights, gain = fitted[:, :-outputs], fitted[:order, -outputs:]
        if not self._predicting:
            weights[:order, :order] = stabilised(weights[:order, :order], self._radius)
        net = linear_net(weights, gain)
        return Trained(net, samples, np.ascontiguousarray(states[samples.edges[:-1]]))


def stabilised(matrix: Floats, radius: float) -> Floats:
    """With each pole beyond `radius` drawn in to it."""
    poles, modes = np.linalg.eig(matrix)
    if (largest := np.abs(poles).max()) <= radius:
        return matrix
    if np.linalg.cond(modes) > 1e6:
        return np.asarray(matrix * radius / largest)
    drawn = poles * radius / np.maximum(np.abs(poles), radius)
    return np.asarray(((modes * drawn) @ np.linalg.inv(modes)).real)


def _ridge(causes: Floats, effects: Floats, penalty: float) -> Floats:
    gram = causes.T @ causes + (penalty + 1e-10 * max(len(causes), 1)) * np.eye(causes.shape[1])
    return np.asarray(np.linalg.solve(gram, causes.T @ effects).T)


def _arx(samples: Samples, lags: int) -> Net:
    """In observer form, without its constant."""
    rows, outputs = samples.with_history(lags), samples.targets.shape[1]
    both = np.hstack((samples.targets, samples.inputs))
    past = [both[rows - lag] for lag in range(1, lags + 1)]
    causes, targets = (
        np.column_stack([*past, samples.inputs[rows], np.ones(rows.size)]),
        samples.targets[rows],
    )
    left = targets - causes @ _ridge(causes, targets, 0.0).T
    fitted = _ridge(causes, targets, _RIDGE * float(np.vdot(left, left)) / max(left.size, 1))
    by_lag = np.vstack(np.hsplit(fitted[:, : lags * both.shape[1]], lags))
    gain, direct = by_lag[:, :outputs], fitted[:, lags * both.shape[1] : -1]
    transition = np.eye(len(gain), k=outputs)
    transition[:, :outputs] = gain
    weights = np.block(
        [[transition, by_lag[:, outputs:] + gain @ direct], [np.eye(outputs, len(gain)), direct]]
    )
    return linear_net(np.pad(weights, ((0, 0), (0, 1))), gain)
