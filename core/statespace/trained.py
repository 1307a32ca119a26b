"""A net in training, with its run over the samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.engine.network import local_weights, order_of
from narxis.core.kernels.network import SQUARE, Net, trace
from narxis.core.kernels.network_sensitivity import gramian
from narxis.core.statespace.samples import Samples

_UNBOUNDED = 1e4
"""A unit's argument in training. The bound only keeps a runaway finite."""
_SMOOTH_MARGIN, _POWER_MARGIN = 0.05, 0.25
"""Of a unit's training span, how far past it the unit holds. Where a bend goes on to is a guess,
but a power that has won on held-out data is most often the plant's own law."""
_MOST_CORRELATED = 20
"""However slow the errors are, they count as this many independent ones."""
_SMOOTH_SPREAD, _POWER_SPREAD = 1.0, 0.5
"""Of a new unit's argument: the first bends within the data, and the second keeps a cube small."""
_OFF_CENTRE = 0.7
"""A new bend lies this share of the way from the mean to some sample."""


def linear_net(weights: Floats, gain: Floats) -> Net:
    return Net(
        np.ascontiguousarray(weights),
        np.empty((0, weights.shape[1])),
        np.empty(0, np.int64),
        np.empty((0, 3)),
        np.ascontiguousarray(gain),
    )


def is_affine(net: Net) -> bool:
    return not net.ridges[:, order_of(net) : -1].any()


def unbounded(net: Net) -> Net:
    bounds = net.bounds.copy()
    bounds[:, :2] = -_UNBOUNDED, _UNBOUNDED
    return net._replace(bounds=bounds)


def far_field(net: Net) -> Floats:
    """The state matrix beyond every unit's bounds. If it is stable, every run is bounded."""
    order = order_of(net)
    return np.ascontiguousarray(local_weights(net, net.bounds[:, 2])[:order, :order])


@dataclass(frozen=True, eq=False)
class Trained:
    net: Net
    samples: Samples
    starts: Floats
    """Segments x states."""

    @classmethod
    def from_rest(cls, net: Net, samples: Samples) -> "Trained":
        return cls(net, samples, np.zeros((samples.edges.size - 1, order_of(net))))

    @cached_property
    def values(self) -> Floats:
        """Rows x [features, the units' slopes, errors]."""
        net, samples = self.net, self.samples
        width = net.weights.shape[1] + len(net.ridges) + samples.targets.shape[1]
        values = np.empty((samples.rows, width))
        trace(net, samples.inputs, samples.targets, samples.edges, self.starts, values)
        return values

    @property
    def states(self) -> Floats:
        return self.values[:, : order_of(self.net)]

    @property
    def regressors(self) -> Floats:
        """[state, inputs, 1]."""
        return self.values[:, : self.net.ridges.shape[1]]

    @cached_property
    def errors(self) -> Floats:
        return self.values[:, -self.samples.targets.shape[1] :].copy()

    @cached_property
    def squares(self) -> float:
        return float(np.vdot(self.errors, self.errors))

    @property
    def noise(self) -> float:
        """The variance of white errors that would tell as little as these correlated ones."""
        alike = max(float(np.vdot(self.errors[1:], self.errors[:-1])) / (self.squares + 1e-300), 0)
        repeats = min((1 + alike) / (1 - alike + 1e-12), self.samples.rows / _MOST_CORRELATED)
        return self.squares / self.errors.size * max(repeats, 1) + 1e-24

    @property
    def speeds(self) -> Floats:
        """How far each state moves in a row."""
        rows = self.samples.with_history(1)
        return np.asarray(
            np.sqrt(np.mean((self.states[rows] - self.states[rows - 1]) ** 2, axis=0))
        )

    def with_mean_slopes(self) -> "Trained":
        """Each unit goes on beyond its bounds with its mean slope, unless that is unstable."""
        net, first = self.net, self.net.weights.shape[1]
        slopes = self.values[:, first : first + len(net.ridges)].mean(axis=0)
        net = net._replace(bounds=np.column_stack((net.bounds[:, :2], slopes)))
        if not slopes.size or np.isinf(gramian(far_field(net))[0, 0]):
            return self
        same = Trained(net, self.samples, self.starts)
        vars(same)["values"] = self.values
        return same

    def bounded(self) -> Net:
        """With each unit's bounds drawn in to a little outside its range on these samples."""
        net = self.net
        arguments = np.nan_to_num(self.regressors @ net.ridges.T).clip(*net.bounds.T[:2])
        low, high = arguments.min(axis=0), arguments.max(axis=0)
        margin = np.where(net.shapes >= SQUARE, _POWER_MARGIN, _SMOOTH_MARGIN) * (high - low)
        bounds = net.bounds.copy()
        bounds[:, :2] = np.clip([low - margin, high + margin], *net.bounds.T[:2]).T
        return net._replace(bounds=bounds)

    def whitened(self) -> "Trained":
        """The same model, with uncorrelated states of zero mean and unit variance."""
        net, order, one = self.net, order_of(self.net), self.net.ridges.shape[1] - 1
        mean = self.states.mean(axis=0)
        centred = self.states - mean
        spread = centred.T @ centred / len(centred)
        if not np.isfinite(spread).all():
            return self
        root = np.linalg.cholesky(spread + np.diag(1e-8 * spread.diagonal() + 1e-14))
        inverse, weights, ridges = np.linalg.inv(root), net.weights.copy(), net.ridges.copy()
        for matrix in (weights, ridges):
            matrix[:, one] += matrix[:, :order] @ mean
            matrix[:, :order] = matrix[:, :order] @ root
        weights[:order, one] -= mean
        weights[:order] = inverse @ weights[:order]
        net = net._replace(weights=weights, ridges=ridges, gain=inverse @ net.gain)
        return Trained(net, self.samples, (self.starts - mean) @ inverse.T)

    def grown(self, shapes: Sequence[int], rng: np.random.Generator, affine: bool) -> "Trained":
        """With more units, in random directions and as yet with no effect.

        The units of an `affine` net see its states alone, so its inputs act linearly.
        """
        net, regressors, count = self.net, self.regressors, len(shapes)
        size = count, regressors.shape[1]
        # Most plants bend along one or two signals, and along the strong states before the weak.
        ridges = rng.normal(size=size) * rng.exponential(size=size)
        ridges[:, : order_of(net)] /= np.sqrt(1 + np.arange(order_of(net)))
        ridges[:, order_of(net) if affine else -1 :] = 0.0
        is_power = np.array(shapes) >= SQUARE
        spreads = np.where(is_power, _POWER_SPREAD, _SMOOTH_SPREAD)
        ridges *= (spreads / ((regressors @ ridges.T).std(axis=0) + 1e-9))[:, np.newaxis]
        through = regressors[(rng.random(count) * len(regressors)).astype(np.int64)]
        ridges[:, -1] = -_OFF_CENTRE * (through * ridges).sum(axis=1) * ~is_power
        net = Net(
            np.hstack((net.weights, np.zeros((len(net.weights), count)))),
            np.vstack((net.ridges, ridges)),
            np.append(net.shapes, shapes),
            np.vstack((net.bounds, [[-_UNBOUNDED, _UNBOUNDED, 0.0]] * count)),
            net.gain,
        )
        return Trained(net, self.samples, self.starts)
