"""What a model does at rest, across its operating range."""

from typing import Annotated

from pydantic import Field

from narxis.core.schema.base import Figure, Options, Report, SignalName


class InsightOptions(Options):
    """Which operating points to look at."""

    input: SignalName | None = None
    """The input to sweep. Left out, each one that the model reads is swept in turn."""
    low: float | None = None
    """Where the sweep starts. Default: the lowest training value, or -1 if none is known."""
    high: float | None = None
    """Where the sweep ends. Default: the highest training value, or 1 if none is known."""
    points: Annotated[int, Field(ge=1, le=1001)] = 41
    hold: dict[SignalName, float] = {}
    """Levels of the inputs that are not being swept. Default: the middle of their range."""


class Pole(Report):
    """A pole in the z-plane; it is stable inside the unit circle."""

    real: float
    imag: float


class StaticCurve(Report):
    """Steady states along one input. Entries are null, or empty, where none was found."""

    input: str | None
    """Null for a model with no inputs, which has one operating point."""
    levels: list[float]
    held: dict[str, float]
    outputs: dict[str, list[Figure]]
    gains: dict[str, list[Figure]]
    """The slope of each output against the swept input."""
    poles: list[list[Pole]]
    """The poles of the model linearised at each point, largest first."""
    stable: list[bool | None]
    time_constants: list[Figure]
    """Of the slowest pole, in samples, where the point is stable."""


class StepResponse(Report):
    """How far each output has moved, for each unit of a small step at time 0."""

    time: list[float]
    outputs: dict[str, list[Figure]]


class FrequencyResponse(Report):
    """The Bode plot of each output."""

    frequencies: list[float]
    """In cycles per unit of time, up to the Nyquist frequency."""
    magnitudes: dict[str, list[Figure]]
    """In output units per input unit."""
    phases: dict[str, list[Figure]]
    """In degrees."""


class Response(Report):
    """The linearised model's answer to one input. Time is in seconds, or with no period in rows."""

    input: str
    at: dict[str, Figure]
    """The operating point: the middle of that input's sweep."""
    step: StepResponse
    frequency: FrequencyResponse


class Insight(Report):
    """Static curves, gains, local poles, and step and frequency responses."""

    curves: list[StaticCurve]
    responses: list[Response] = []
    sample_period: Figure = None
    units: dict[str, str] = {}
