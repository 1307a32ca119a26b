"""A network with its inputs held: its steady states, and its slopes there."""

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.engine.network import Network, local_weights, order_of
from narxis.core.kernels.network import trace
from narxis.core.model.local import (
    ITERATIONS,
    STARTS,
    TOLERANCE,
    Local,
    from_every_start,
    nearest_stable,
    solved,
)

_LONGEST_STEP = 2.0
"""In whitened states, growing with the distance gone. A full step overshoots a sharp bend."""


class NetworkAtRest:
    def __init__(self, network: Network) -> None:
        self._net, self._wiring = network.net, network.wiring
        self._order = order_of(network.net)
        self._settling = self._order - len(network.wiring.integrating)
        per_step = (len(network.net.ridges) + self._order) * network.net.weights.size
        self.work_per_point = STARTS.size * ITERATIONS * per_step // 4

    def _evaluated(self, states: Floats, inputs: Floats) -> tuple[Floats, Floats]:
        """For each row of these: [next state; outputs], and its slopes against both."""
        net, points, width = self._net, len(states), self._net.weights.shape[1]
        values = np.empty((points, width + len(net.ridges) + self._wiring.outputs))
        targets = np.zeros((points, self._wiring.outputs))
        trace(net, inputs, targets, np.arange(points + 1), states, values)
        slopes = values[:, np.newaxis, width : width + len(net.ridges)]
        return values[:, :width] @ net.weights.T, local_weights(net, slopes)[:, :, :-1]

    def around(self, inputs: Floats, near: Floats, width: Floats) -> list[Local]:
        wiring, order, settling = self._wiring, self._order, self._settling
        held = wiring.standardised(list(np.vstack(from_every_start(inputs, near, width)))).T
        wanted, taps = held[:, : wiring.outputs], np.ascontiguousarray(held[:, wiring.outputs :])
        results, slopes = self._evaluated(np.zeros((len(held), order)), taps)
        starts = (wanted - results[:, order:]) @ np.linalg.pinv(slopes[0, order:, :order], 1e-3).T
        states = starts.copy()
        for _ in range(ITERATIONS):
            results, slopes = self._evaluated(states, taps)
            matrices = np.eye(settling) - slopes[:, :settling, :settling]
            step = solved(matrices, (results[:, :order] - states)[:, :settling])
            size, gone = (np.abs(own).max(axis=1, keepdims=True) for own in (step, states))
            states[:, :settling] += step * np.minimum(1, (_LONGEST_STEP + gone / 2) / size)
            if not (moving := size > TOLERANCE * (1 + gone)).any():
                break
        found = ~moving[:, 0] & np.isfinite(states).all(axis=1)
        states[~found] = starts[~found]
        summed = list(wiring.integrating)
        states[:, settling:] += (wanted - self._evaluated(states, taps)[0][:, order:])[:, summed]
        results, slopes = self._evaluated(states, taps)
        outputs = wiring.in_units(results[:, order:].T)

        def local(column: int, steady: bool) -> Local:
            own = slopes[column].copy()
            own[order:] *= wiring.scales[: wiring.outputs, np.newaxis]
            own[:, order:] /= wiring.scales[wiring.outputs :]
            numbers = (wiring.signals[wiring.outputs :] - wiring.outputs).tolist()
            sources = list(zip(numbers, wiring.lags.tolist(), strict=True))
            return Local(outputs[:, column], own[:, :order], own[:, order:], sources, steady)

        return nearest_stable(np.where(found & (not summed), outputs, np.nan), near, width, local)
