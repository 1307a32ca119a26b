"""Run a state-space network on standardised signals."""

import math
from typing import NamedTuple

import numpy as np

from narxis.core.arrays import Floats, Ints
from narxis.core.kernels.jit import inlined, kernel

STEP, BEND, SQUARE, CUBE = range(4)
_DIVERGED = 1e12
"""Standard deviations. Only an unstable plant comes near."""


class Net(NamedTuple):
    """[next state; outputs] = weights @ features, where features = [state; inputs; 1; units]."""

    weights: Floats
    ridges: Floats
    """Each unit's argument, from [state; inputs; 1]."""
    shapes: Ints
    bounds: Floats
    """For each unit: its lowest and highest argument, and the slope that it keeps beyond them."""
    gain: Floats
    """States x outputs: how an output's error corrects the next state."""


@inlined
def _step(net: Net, features: Floats, slopes: Floats, results: Floats) -> None:
    """From the state and inputs in `features`, which also gets the units."""
    weights, ridges = net.weights, net.ridges
    linear = ridges.shape[1]
    for unit in range(len(ridges)):
        given = 0.0
        for place in range(linear):
            given += ridges[unit, place] * features[place]
        z, shape = min(max(given, net.bounds[unit, 0]), net.bounds[unit, 1]), net.shapes[unit]
        if shape == SQUARE:
            value, slope = z * z, 2 * z
        elif shape == CUBE:
            value, slope = z * z * z, 3 * z * z
        else:
            root = math.sqrt(1 + z * z)
            inverse = 1 / root
            value, slope = (root, z * inverse) if shape == BEND else (z * inverse, inverse**3)
        features[np.uint64(linear + unit)] = value + net.bounds[unit, 2] * (given - z)
        slopes[unit] = slope if z == given else net.bounds[unit, 2]
    for row in range(len(weights)):
        total = 0.0
        for place in range(features.size):
            total += weights[row, place] * features[place]
        results[row] = total


@inlined
def _room(net: Net) -> tuple[Floats, Floats, Floats]:
    features = np.zeros(net.weights.shape[1])
    features[net.ridges.shape[1] - 1] = 1.0
    return features, np.empty(len(net.ridges)), np.empty(len(net.weights))


@kernel
def trace(
    net: Net, inputs: Floats, targets: Floats, edges: Ints, starts: Floats, values: Floats
) -> None:
    """Run each segment from its start. A row of `values` gets [features, slopes, errors]."""
    order, outputs = net.gain.shape
    features, slopes, results = _room(net)
    for segment in range(len(starts)):
        for i in range(order):
            features[i] = starts[segment, i]
        for row in range(np.uint64(edges[segment]), np.uint64(edges[segment + 1])):
            for i in range(inputs.shape[1]):
                features[np.uint64(order + i)] = inputs[row, i]
            _step(net, features, slopes, results)
            for i in range(features.size):
                values[row, i] = features[i]
            for i in range(slopes.size):
                values[row, np.uint64(features.size + i)] = slopes[i]
            for output in range(outputs):
                error = targets[row, output] - results[np.uint64(order + output)]
                values[row, np.uint64(features.size + slopes.size + output)] = error
                for i in range(order):
                    results[i] += net.gain[i, output] * error
            for i in range(order):
                features[i] = results[i]


@kernel
def observe(
    net: Net, gains: Floats, signals: Floats, lags: Ints, spans: Ints, states: Floats, found: Floats
) -> None:
    """Follow the measured outputs over each span, from a state of zero, with a gain for each row.

    `signals` has the outputs, then one row for each input, which acts after its lag. Nothing moves
    until every lag is known, and the last gain stays. `states` gets the state after each row.
    """
    order, outputs = net.gain.shape
    features, slopes, results = _room(net)
    wait = 0
    for lag in lags:
        wait = max(wait, lag)
    for span in range(len(spans)):
        start = spans[span, 0] + wait
        for i in range(order):
            features[i] = 0.0
        for row in range(start, spans[span, 1]):
            for i in range(lags.size):
                features[order + i] = signals[outputs + i, row - lags[i]]
            _step(net, features, slopes, results)
            age = min(row - start, len(gains) - 1)
            for output in range(outputs):
                found[output, row] = results[order + output]
                error = signals[output, row] - found[output, row]
                for i in range(order):
                    results[i] += gains[age, i, output] * error
            for i in range(order):
                features[i] = states[row, i] = results[i]


@kernel
def run_on(
    net: Net,
    signals: Floats,
    lags: Ints,
    states: Floats,
    runs: tuple[Ints, Ints],
    places: Ints,
    skip: int,
    found: Floats,
) -> None:
    """Free runs, each an origin and a length, from the state that `observe` left there.

    Steps from `skip` on are written to `found`, counted from the run's place. A run is NaN from
    where it diverges.
    """
    order, outputs = net.gain.shape
    features, slopes, results = _room(net)
    for run in range(places.size):
        origin, lost = runs[0][run], False
        for i in range(order):
            features[i] = states[origin - 1, i]
        for step in range(runs[1][run]):
            for i in range(lags.size):
                features[order + i] = signals[outputs + i, origin + step - lags[i]]
            _step(net, features, slopes, results)
            for i in range(order):
                features[i] = results[i]
            for output in range(outputs):
                lost |= not abs(results[order + output]) < _DIVERGED
            for output in range(outputs if step >= skip else 0):
                found[output, places[run] + step] = np.nan if lost else results[order + output]
