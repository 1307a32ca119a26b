"""Small plants, logged in the ways that real ones are, and a noise-free truth to score against."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

Columns = dict[str, np.ndarray]
ROWS = 2000
_PAST = 320


@dataclass(frozen=True)
class Plant:
    """`step(x, v, k)` gives x(k). Inside, the plant rests at 0 and its input runs from -1 to 1."""

    step: Callable[[list[float], list[float], int], float]
    linear: bool = True
    gains: tuple[float, float] = (1.0, 0.1)
    """Of a PI controller that holds it."""
    sensor: Callable[[float], float] = float
    input_units: tuple[float, float] = (0.0, 1.0)
    output_units: tuple[float, float] = (0.0, 1.0)
    """An offset and a scale."""
    feedthrough: bool = False


def _tank(x, v, k):
    return x[k - 1] + 0.2 * (1 + 0.35 * v[k - 1] - math.sqrt(max(1 + x[k - 1], 0)))


PLANTS = {
    "first order": Plant(lambda x, v, k: 0.9 * x[k - 1] + 0.1 * v[k - 1], gains=(2.0, 0.25)),
    "resonant": Plant(
        lambda x, v, k: 1.5 * x[k - 1] - 0.7 * x[k - 2] + 0.12 * v[k - 1] + 0.08 * v[k - 2],
        gains=(0.3, 0.06),
        output_units=(1450, 200),
    ),
    "delayed": Plant(
        lambda x, v, k: 0.8 * x[k - 1] + 0.2 * v[k - 8], gains=(0.4, 0.06), input_units=(50, 30)
    ),
    "oven": Plant(
        lambda x, v, k: 1.65 * x[k - 1] - 0.665 * x[k - 2] + 0.015 * v[k - 2],
        gains=(2.0, 0.1),
        input_units=(50, 40),
        output_units=(180, 60),
    ),
    "inverse response": Plant(
        lambda x, v, k: 1.4 * x[k - 1] - 0.48 * x[k - 2] + 0.15 * v[k - 1] - 0.23 * v[k - 2],
        gains=(-0.6, -0.06),
    ),
    "feedthrough": Plant(
        lambda x, v, k: 0.85 * x[k - 1] + 0.4 * v[k] - 0.25 * v[k - 1],
        gains=(0.5, 0.15),
        output_units=(3.7, 0.3),
        feedthrough=True,
    ),
    "bent gain": Plant(
        lambda x, v, k: 0.8 * x[k - 1] + 0.2 * v[k - 1] + 0.06 * v[k - 1] ** 2,
        linear=False,
        input_units=(12, 8),
    ),
    "bilinear": Plant(
        lambda x, v, k: (0.85 - 0.06 * v[k - 1]) * x[k - 1] + 0.15 * v[k - 1],
        linear=False,
        output_units=(60, 15),
    ),
    "tank": Plant(_tank, linear=False, gains=(2.0, 0.25), input_units=(5, 2), output_units=(1, 1)),
    "soft sensor": Plant(
        lambda x, v, k: 1.3 * x[k - 1] - 0.45 * x[k - 2] + 0.15 * v[k - 1],
        linear=False,
        gains=(0.6, 0.12),
        sensor=math.tanh,
    ),
}
_ACTUATORS = {
    "saturation": lambda v: min(max(v, -0.45), 0.6),
    "dead band": lambda v: v - min(max(v, -0.3), 0.3),
}
CONDITIONS = (
    "clean",
    "feedback",
    "no setpoint change",
    "drift",
    "integrator",
    "dropouts",
    "spikes",
    "real pulses",
    "early step",
    "two levels",
    "one frequency",
    "long dead time",
    "season",
    *_ACTUATORS,
    "wider input",
)
PAIRS = (
    "feedback + drift",
    "feedback + spikes",
    "feedback + dropouts",
    "feedback + saturation",
    "drift + dropouts",
    "drift + long dead time",
    "drift + two levels",
    "dropouts + spikes",
    "spikes + long dead time",
    "spikes + early step",
    "spikes + integrator",
    "dropouts + dead band",
)


class Log(NamedTuple):
    logged: Columns
    truth: Columns
    """Fresh inputs, and the output with no noise, at the level where the log ends."""
    identifiable: bool


def _steps(rng, rows, shortest, longest):
    return np.repeat(rng.uniform(-1, 1, rows), rng.integers(shortest, longest + 1, rows))[:rows]


def _excitation(rng, conditions, rows):
    if "early step" in conditions:
        return np.where(np.arange(rows // 8) < rng.integers(4, 16), 0.0, 1.0)
    if "two levels" in conditions:
        return np.repeat(np.arange(10) % 2 * 1.6 - 0.8, rng.integers(60, 140, 10))
    if "one frequency" in conditions:
        return np.sin(np.arange(rows) * rng.uniform(0.05, 0.2))
    if "no setpoint change" in conditions:
        return np.zeros(rows)
    if "real pulses" in conditions:
        return 0.3 * _steps(rng, rows, 5, 30) + rng.choice([-1, 0, 1], rows, p=[0.01, 0.98, 0.01])
    return _steps(rng, rows, 30, 90) if "feedback" in conditions else _steps(rng, rows, 3, 25)


def _run(plant, conditions, delay, drive, push=None, offset=None, loop=False):
    """The input and the measured output. `push` disturbs the state and `offset` the sensor."""
    actuator = next((_ACTUATORS[name] for name in conditions if name in _ACTUATORS), float)
    rows, integral, level = drive.size, 0.0, 0.0
    push, offset = (np.zeros(rows) if given is None else given for given in (push, offset))
    x, v = [0.0] * (_PAST + rows), [0.0] * (_PAST + rows + delay)
    u, y = np.zeros((2, rows))

    def act(row, measured):
        nonlocal integral
        u[row] = drive[row]
        if loop:
            error = 0.4 * drive[row] - measured
            integral = min(max(integral + plant.gains[1] * error, -1.5), 1.5)
            u[row] = plant.gains[0] * error + integral
        v[_PAST + row + delay] = actuator(u[row])

    for row in range(rows):
        # A controller cannot answer a sample that its own output has already moved.
        if plant.feedthrough:
            act(row, y[row - 1])
        x[_PAST + row] = plant.step(x, v, _PAST + row) + push[row]
        level = plant.sensor(x[_PAST + row]) + level * ("integrator" in conditions)
        y[row] = level * (0.05 if "integrator" in conditions else 1) + offset[row]
        if not plant.feedthrough:
            act(row, y[row])
    return u, y


def _drift(rng, rows):
    time = np.linspace(0, 1, rows)
    shapes = [time, 1 - np.exp(-3 * time), time**2, np.sin(rng.uniform(3, 7) * time)]
    return rng.choice([-1, 1]) * rng.uniform(0.3, 1) * shapes[rng.integers(len(shapes))]


def _spoil(rng, conditions, columns):
    rows = columns["y"].size
    for values in columns.values():
        spread = values.std()
        if "spikes" in conditions:
            places = rng.choice(np.arange(20, rows - 5), max(rows // 200, 2), replace=False)
            values[places] += (
                spread * rng.choice([-1, 1], places.size) * rng.uniform(3, 10, places.size)
            )
        for start in rng.integers(20, rows - 40, 3) if "dropouts" in conditions else ():
            values[start : start + rng.integers(2, 30)] = rng.choice([0, -999, values[start]])


def log(name: str, condition: str, seed: int) -> Log:
    """Odd seeds have noise on the sensor alone; even ones disturb the plant too."""
    plant, conditions = PLANTS[name], condition.split(" + ")
    rng = np.random.default_rng([seed, *name.encode(), *condition.encode()])
    delay = int(rng.integers(100, 300)) if "long dead time" in conditions else 0
    drive = _excitation(rng, conditions, ROWS)
    rows, loop = drive.size, "feedback" in conditions or "no setpoint change" in conditions
    drift = _drift(rng, rows) * (0.3 if loop else 1) * ("drift" in conditions)
    offset = drift + rng.normal(0, 0.015 if seed % 2 else 0.003, rows)
    period, shifts = rng.choice([24, 52, 96, 168]), rng.uniform(0, 7, (3, 1))
    phases = 2 * np.pi * np.outer([1, 2, 3], np.arange(ROWS)) / period + shifts
    season = [0.1, 0.05, 0.03] @ np.sin(phases) * ("season" in conditions)
    offset += season[:rows]
    impulse = np.eye(1, 200)[0]
    noise_gain = np.linalg.norm(_run(plant, [], 0, 0 * impulse, 0.01 * impulse)[1]) / 0.01
    disturbance = 0 if seed % 2 else 0.025 if loop else 0.02
    push = rng.normal(0, disturbance / noise_gain, rows)
    u, y = _run(plant, conditions, delay, drive, push, offset, loop)

    fresh = np.append(np.zeros(_PAST + 50), _steps(rng, 1000, 10, 50))
    if loop or "real pulses" in conditions:
        low, high = np.quantile(u, [0.1, 0.9])
        fresh = (low + high) / 2 + fresh * (high - low) / 2
    fresh *= 1.5 if "wider input" in conditions else 1
    _, truth = _run(plant, conditions, delay, fresh, offset=season[: fresh.size] + drift[-1])

    def in_units(u, y):
        (u_zero, u_scale), (y_zero, y_scale) = plant.input_units, plant.output_units
        return {"u": u_zero + u_scale * u, "y": y_zero + y_scale * y}

    logged = in_units(u, y)
    _spoil(rng, conditions, logged)
    few_levels = "early step" in conditions or "two levels" in conditions
    hopeless = "no setpoint change" in conditions or "one frequency" in conditions
    return Log(logged, in_units(fresh, truth), not hopeless and (plant.linear or not few_levels))
