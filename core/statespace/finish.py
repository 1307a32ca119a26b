"""From a trained net to a model that runs on new data: its bounds, integrators and observer."""

from dataclasses import replace

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.engine.frame import Frame, rows_of
from narxis.core.engine.network import Network, local_weights, order_of
from narxis.core.kernels.network import Net
from narxis.core.statespace.trained import Trained

_ANY_LEVEL = 1e4
"""The prior variance of an integrator's state."""
_TRUST = np.array(
    [(0, 1), (0, 30), (0, 1e4), (0, 0.03), (0.01, 1), (1, 1), (0.01, 0.01), (100, 100), (100, 1)]
)
"""The state's and the sensor's noise, as multiples of the training error, that the Kalman filter is
tried with. A model's errors are seldom white, so no one setting can be derived."""
_TRIALS, _SHORTEST_TRIAL, _LONGEST_TRIAL = 16, 10, 60
"""The runs on the training data that choose among them."""


def finished(trained: Trained, window: int, tracking: bool) -> Network:
    """`window` rows find the state. With `tracking`, it also gets a gain for predicting ahead."""
    samples, net = trained.samples, trained.whitened().bounded()
    wiring, fitted_gain = samples.wiring, bool(net.gain.any())
    prior = np.repeat([1.0, _ANY_LEVEL], [order_of(net), len(wiring.integrating)])
    for output in wiring.integrating:
        net = _summing(net, output, samples.moves[output], fitted_gain)
    noise = (np.fmin(np.mean(trained.errors**2, axis=0), 1) + 1e-14) * samples.moves**2
    tables = list(_kalman_gains(net, prior, noise, window))
    tables += [np.repeat(net.gain[np.newaxis], window, axis=0)] * fitted_gain
    history = wiring.longest_lag + window
    frame = _trial_runs(samples.frame, history)
    networks = [Network(net, wiring, table) for table in tables]
    network = min(networks, key=lambda one: run_error(one, frame))
    if fitted_gain or not tracking:
        return network
    gains = [net.gain, *(table[-1].copy() for table in tables)]
    networks = [replace(network, net=net._replace(gain=gain)) for gain in gains]
    return min(networks, key=lambda one: step_error(one, frame))


def reopened(network: Network, moves: Floats, predicts: bool) -> Net:
    """The net as it was in training, but for its bounds."""
    net, summed = network.net, list(network.wiring.integrating)
    order = order_of(net) - len(summed)
    sums = slice(order, order_of(net))
    weights = np.delete(np.delete(net.weights, sums, axis=0), sums, axis=1)
    weights[order:] /= moves[:, np.newaxis]
    ridges = np.ascontiguousarray(np.delete(net.ridges, sums, axis=1))
    gain = net.gain[:order] * moves * predicts
    return Net(np.ascontiguousarray(weights), ridges, net.shapes, net.bounds, gain)


def _summing(net: Net, output: int, move: float, fitted_gain: bool) -> Net:
    """With one more state, which adds up what had been the output's steps."""
    order = order_of(net)
    weights, gain = np.insert(net.weights, order, 0, axis=1), np.insert(net.gain, order, 0, axis=0)
    weights[order + output] *= move
    weights[order + output, order] = 1.0
    gain[:, output] /= move
    gain[order, output] = fitted_gain
    return net._replace(
        weights=np.ascontiguousarray(np.insert(weights, order, weights[order + output], axis=0)),
        ridges=np.ascontiguousarray(np.insert(net.ridges, order, 0, axis=1)),
        gain=gain,
    )


def _kalman_gains(net: Net, prior: Floats, noise: Floats, rows: int) -> Floats:
    """Settings x rows x states x outputs, for the net with its units at their mean slopes."""
    order = order_of(net)
    transition, readout = np.split(local_weights(net, net.bounds[:, 2])[:, :order], [order])
    on_state, on_sensor = _TRUST.T[:, :, np.newaxis, np.newaxis]
    on_state, on_sensor = on_state * noise.mean() * np.eye(order), on_sensor * np.diag(noise)
    doubt, gains = np.diag(prior) + 0 * on_state, []
    for _ in range(rows):
        seen = readout @ doubt
        weighed = np.linalg.solve(
            seen @ readout.T * (1 + 1e-9 * np.eye(noise.size)) + on_sensor, seen
        ).mT
        gains.append(transition @ weighed)
        doubt = transition @ (doubt - weighed @ seen) @ transition.T + on_state
        doubt = (doubt + doubt.mT) / 2
    return np.nan_to_num(np.stack(gains, axis=1), posinf=0.0, neginf=0.0)


def _trial_runs(frame: Frame, history: int) -> Frame:
    spans = frame.spans(history)
    rows = rows_of(spans)
    origins = rows[np.arange(_TRIALS) * rows.size // _TRIALS]
    length = min(max(rows.size // 4, _SHORTEST_TRIAL), _LONGEST_TRIAL)
    stops = np.minimum(origins + length, spans[spans[:, 1].searchsorted(origins, "right"), 1])
    return frame.pieces(np.column_stack((origins, stops)), history)


def run_error(network: Network, frame: Frame) -> float:
    run = network.free_run(frame, network.history)
    misses = (run.outputs - frame.series[: frame.outputs]).T / network.wiring.scales[
        : frame.outputs
    ]
    return np.inf if run.diverged_at is not None else float(np.nansum(misses**2))


def step_error(network: Network, frame: Frame) -> float:
    errors = [network.one_step_errors(frame, network.history, o) for o in network.outputs]
    scaled = zip(errors, network.wiring.scales, strict=False)
    return float(sum(np.inf if own is None else own @ own / scale**2 for own, scale in scaled))
