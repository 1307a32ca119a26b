"""Random stored state-space models, and their runs in plain numpy as the format describes them."""

import numpy as np

from narxis.core.model.importing import ModelImport, import_model
from tests.core.model.reference import typed

SHAPES = {
    "step": lambda z: z / np.sqrt(1 + z * z),
    "bend": lambda z: np.sqrt(1 + z * z),
    "square": lambda z: z**2,
    "cube": lambda z: z**3,
}
OUTPUTS, TAPS = ["a", "b"], [("u", 0), ("v", 1), ("u", 2)]


def state_space(seed, outputs=OUTPUTS, taps=TAPS, shapes=tuple(SHAPES), order=3):
    rng, linear = np.random.default_rng(seed), order + len(taps) + 1

    def numbers(size, *shape):
        return (size * rng.normal(size=shape)).tolist()

    def scaled(name):
        return {"signal": name, "centre": rng.uniform(-0.3, 0.3), "scale": rng.uniform(0.5, 2)}

    bounds = {"low": -0.5, "high": 0.4, "slope": 0.2}
    return {
        "inputs": [scaled(name) | {"lag": lag} for name, lag in taps],
        "outputs": list(map(scaled, outputs)),
        "units": [{"shape": shape, "weights": numbers(0.4, linear)} | bounds for shape in shapes],
        "transition": numbers(0.2, order, linear + len(shapes)),
        "readout": numbers(0.5, len(outputs), linear + len(shapes)),
        "start_gains": numbers(0.1, 2, order, len(outputs)),
        "gain": numbers(0.1, order, len(outputs)),
    }


def document(kind, part, outputs=OUTPUTS):
    equations = [{"output": name, "text": "", "terms": []} for name in outputs]
    return {"format_version": 2, "kind": kind, kind: part, "equations": equations}


def stored(kind, part, outputs=OUTPUTS, **more):
    return import_model(ModelImport.model_validate(document(kind, part, outputs) | more))


EQUATIONS = typed(
    ["a(k) = 0.5*a(k-2) + 0.2*b(k-1)*u(k-3) + 0.3*e(k-1)", "b(k) = 0.1 + 0.3*b(k-1) + v(k)^2"]
)
STATE_SPACE = stored("state_space", state_space(0))
LINEAR = stored("state_space", state_space(1, ["y"], [("u", 3)], ()), ["y"])
SERIES = stored("state_space", state_space(2, ["y"], []), ["y"])
MEDIAN = stored("ensemble", {"state_spaces": list(map(state_space, range(4)))})
BLEND = stored(
    "ensemble",
    {
        "state_spaces": list(map(state_space, range(3))),
        "share": 0.3,
        "equations": EQUATIONS.equations,
    },
)
NETWORKS = {
    "state space": STATE_SPACE,
    "linear state space": LINEAR,
    "state-space series": SERIES,
    "median": MEDIAN,
    "blend": BLEND,
}


def run(space, columns, origin, tracking=False):
    """Outputs x rows: measured before `origin`, and free from there."""
    x, wait, found = np.zeros(space.order), space.longest_lag, []
    gains = [*space.start_gains, *[space.gain] * tracking]
    centres, scales = np.array([(one.centre, one.scale) for one in space.outputs]).T
    measured = np.array([columns[one.signal] for one in space.outputs]).T
    for k in range(wait, len(measured)):
        u = [(columns[tap.signal][k - tap.lag] - tap.centre) / tap.scale for tap in space.inputs]
        features = [*x, *u, 1.0]
        for unit in space.units:
            given = np.dot(unit.weights, [*x, *u, 1.0])
            z = np.clip(given, unit.low, unit.high)
            features.append(SHAPES[unit.shape](z) + unit.slope * (given - z))
        x, y = np.dot(space.transition, features), np.dot(space.readout, features)
        if k < origin:
            x += np.dot(gains[min(k - wait, len(gains) - 1)], (measured[k] - centres) / scales - y)
        else:
            found.append(centres + scales * y)
    return np.vstack((measured[:origin], found)).T
