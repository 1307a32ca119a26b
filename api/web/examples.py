"""Simulated records, for a visitor with no file to hand."""

import io
from collections.abc import Callable
from functools import partial

import numpy as np
from fastapi import APIRouter, HTTPException, Response

from narxis.core.arrays import Floats
from narxis.core.schema.base import Report

ROWS = 800
"""Enough for a verdict, and few enough that the default search ends in seconds."""

Columns = dict[tuple[str, str], Floats]
"""By name and unit."""

router = APIRouter(prefix="/web/examples")


class Example(Report):
    """Files to upload together."""

    title: str
    description: str
    files: list[str]


def _steps(random: np.random.Generator, low: float, high: float) -> Floats:
    return np.repeat(random.uniform(low, high, ROWS), random.integers(3, 20, ROWS))[:ROWS]


def _motor(seed: int) -> Columns:
    """A motor turns a fan, whose drag goes with the square of its speed."""
    random = np.random.default_rng(seed)
    volts, speed = _steps(random, 1, 12), np.full(ROWS, 40.0)
    for k in range(1, ROWS):
        drag = 0.002 * speed[k - 1] ** 2
        speed[k] = 0.92 * speed[k - 1] - drag + 1.6 * volts[k - 1] + random.normal(0, 0.2)
    return {("time", "s"): 0.1 * np.arange(ROWS), ("supply", "V"): volts, ("speed", "rad/s"): speed}


def _oven() -> Columns:
    """The sensor's zero wanders, and it sometimes reads 0."""
    random = np.random.default_rng(3)
    power, heat = _steps(random, 0, 2), np.full(ROWS, 20.0)
    for k in range(1, ROWS):
        heat[k] = 0.8 * heat[k - 1] + 4 * power[k - 1]
    reading = 60 + heat + 14 * np.linspace(0, 1, ROWS) ** 2 + random.normal(0, 0.2, ROWS)
    reading[[150, 151, 420, 610]] = 0
    return {("power", "kW"): power, ("temperature", "°C"): reading}


def _population() -> Columns:
    """The delayed logistic map, which cycles."""
    random, size = np.random.default_rng(4), np.full(ROWS, 400.0)
    for k in range(2, ROWS):
        size[k] = 2.03 * size[k - 1] * (1 - size[k - 2] / 1000) + random.normal(0, 4)
    return {("population", ""): size}


_FILES: dict[str, Callable[[], Columns]] = {
    "motor.csv": partial(_motor, 1),
    "motor_test.csv": partial(_motor, 2),
    "oven.csv": _oven,
    "population.csv": _population,
}
_EXAMPLES = [
    Example(
        title="A motor and fan",
        description="Speed from voltage, with a second run to test on.",
        files=["motor.csv", "motor_test.csv"],
    ),
    Example(
        title="An oven with a bad sensor",
        description="Drift and dropouts for the diagnosis to find.",
        files=["oven.csv"],
    ),
    Example(
        title="A population cycle",
        description="A series with no input, to forecast.",
        files=["population.csv"],
    ),
]


@router.get("")
def examples() -> list[Example]:
    return _EXAMPLES


@router.get("/{filename}")
def example_file(filename: str) -> Response:
    if filename not in _FILES:
        raise HTTPException(404, "There is no such example.")
    columns, text = _FILES[filename](), io.StringIO()
    table = np.column_stack(list(columns.values()))
    header = "\n".join(",".join(line) for line in zip(*columns, strict=True)).strip()
    np.savetxt(text, table, fmt="%.3f", delimiter=",", header=header, comments="")
    return Response(text.getvalue(), media_type="text/csv")
