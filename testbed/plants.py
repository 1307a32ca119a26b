"""Simulated records that several tests and benchmarks use."""

import numpy as np
from scipy.signal import lfilter


def saturating_plant(rows: int, inputs: int = 1, outputs: int = 1) -> dict[str, np.ndarray]:
    """Random inputs through second-order filters and a tanh, with noise on each output."""
    rng = np.random.default_rng(rows)
    drives = rng.uniform(-1, 1, (inputs, rows))
    columns = {f"u{number}" if inputs > 1 else "u": u for number, u in enumerate(drives, 1)}
    for number in range(1, outputs + 1):
        mixed = rng.uniform(0.5, 1, inputs) @ drives / inputs**0.5
        response = np.tanh(lfilter([0, 0.5, 0.3], [1, -0.9, 0.35], mixed))
        columns[f"y{number}" if outputs > 1 else "y"] = response + rng.normal(0, 0.02, rows)
    return columns


def heater(seed: int) -> dict[str, np.ndarray]:
    """Equation 6 of the COBEM paper, driven by levels held for 5 to 30 samples."""
    rng, rows = np.random.default_rng(seed), 1260
    u = np.repeat(rng.random(rows), rng.integers(5, 31, rows))[:rows]
    y = rng.normal(0, 0.001, rows)
    for k in range(2, rows):
        y[k] += (1.3987 + 0.0293 * u[k - 1]) * y[k - 1] - (0.4396 + 0.0282 * u[k - 2]) * y[k - 2]
        y[k] += 0.0015 * u[k - 2] + 0.0103 * u[k - 1] ** 2 + 0.0087 * u[k - 2] ** 2
    return {"u": u, "y": y}


def linear_system(rows: int) -> dict[str, np.ndarray]:
    """y(k) = 0.6 y(k-1) + u(k-2) + e(k)."""
    rng = np.random.default_rng(0)
    u, y = rng.uniform(-1, 1, rows), rng.normal(0, 0.05, rows)
    for k in range(2, rows):
        y[k] += 0.6 * y[k - 1] + u[k - 2]
    return {"u": u, "y": y}


def wiener_hammerstein(rows: int, seed: int = 0, noise: float = 0.003) -> dict[str, np.ndarray]:
    """A sharp saturation between two filters, which no short polynomial describes."""
    rng = np.random.default_rng(seed)
    u = np.repeat(rng.uniform(-2, 2, rows), 3)[:rows]
    inner = np.tanh(2 * lfilter([0, 0.3], [1, -0.7], u) + 0.4)
    y = lfilter([0, 0.2, 0.1], [1, -1.4, 0.7], inner)
    return {"u": 50 + 10 * u, "y": 300 + 20 * (y + rng.normal(0, noise, rows))}
