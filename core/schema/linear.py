"""A model linearised at an operating point."""

from pydantic import Field

from narxis.core.schema.base import Figure, Options, Report, SignalName


class LinearizeOptions(Options):
    """Where to linearise."""

    at: dict[SignalName, float] = Field({}, max_length=5_050)
    """Levels of signals. An input that is left out is in the middle of its range, or moves to reach
    the outputs that are given. Otherwise those choose among several steady states."""


class Linearization(Report):
    """x(k+1) = A x(k) + B u(k) and y(k) = C x(k) + D u(k), for deviations from `at`."""

    A: list[list[float]]
    B: list[list[float]]
    C: list[list[float]]
    D: list[list[float]]
    inputs: list[str]
    outputs: list[str]
    at: dict[str, float]
    """The operating point: every input and output."""
    steady: bool
    """False where the model has no steady state at these inputs, as an integrator has none."""
    sample_period: Figure = None
    units: dict[str, str] = {}
