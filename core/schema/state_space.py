"""A state-space model, as it is stored and exported."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from narxis.core.errors import InvalidInput
from narxis.core.limits import MAX_LAG, MAX_OUTPUTS
from narxis.core.schema.base import Options, SignalName

MAX_STATES, MAX_UNITS, MAX_TAPS, MAX_WINDOW, MAX_MEMBERS = 100, 100, 400, 100, 25

Shape = Literal["step", "bend", "square", "cube"]
SHAPES: tuple[Shape, ...] = get_args(Shape)
Row = Annotated[list[float], Field(max_length=MAX_STATES + MAX_TAPS + 1 + MAX_UNITS)]
Matrix = Annotated[list[Row], Field(min_length=1, max_length=MAX_STATES)]


class Scaled(Options):
    """The model works on `(signal - centre) / scale`."""

    signal: SignalName
    centre: float
    scale: Annotated[float, Field(gt=0)]


class Tap(Scaled):
    """An input as it was `lag` rows ago."""

    lag: Annotated[int, Field(ge=0, le=MAX_LAG)]


class Unit(Options):
    """`shape(z) + slope * (a - z)`, where `a = weights · [x; u; 1]` and z is a clipped."""

    shape: Shape
    """z / sqrt(1 + z²), sqrt(1 + z²), z² or z³."""
    weights: Row
    low: float
    high: float
    slope: float


class StateSpace(Options):
    """With f = [x; u; 1; units], the next state is `transition · f` and y is `readout · f`."""

    inputs: Annotated[list[Tap], Field(max_length=MAX_TAPS)]
    outputs: Annotated[list[Scaled], Field(min_length=1, max_length=MAX_OUTPUTS)]
    units: Annotated[list[Unit], Field(max_length=MAX_UNITS)] = []
    transition: Matrix
    readout: Matrix
    start_gains: Annotated[list[Matrix], Field(min_length=1, max_length=MAX_WINDOW)]
    """A warm-up starts at x = 0 once every lag is known. Its row i adds entry i, or the last, times
    the output's error to the next state."""
    gain: Matrix
    """Takes over from those where every output is measured, as in a prediction with a horizon."""
    integrators: Annotated[list[SignalName], Field(max_length=MAX_OUTPUTS)] = []
    """The outputs that the last states sum."""
    prior: Annotated[float, Field(gt=0, le=1e6)] = 1.0
    """The strength of the prior in the last fit. A refit repeats it."""

    @property
    def order(self) -> int:
        return len(self.transition)

    @property
    def longest_lag(self) -> int:
        return max((tap.lag for tap in self.inputs), default=0)

    @property
    def history(self) -> int:
        return self.longest_lag + len(self.start_gains)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        """The kernels check no index."""
        order, outputs = self.order, len(self.outputs)
        linear = order + len(self.inputs) + 1
        wanted = [
            ("transition", self.transition, order, linear + len(self.units)),
            ("readout", self.readout, outputs, linear + len(self.units)),
            ("units", [unit.weights for unit in self.units], len(self.units), linear),
            ("gain", self.gain, order, outputs),
            *(("start_gains", one, order, outputs) for one in self.start_gains),
        ]
        for name, matrix, rows, columns in wanted:
            if list(map(len, matrix)) != [columns] * rows:
                raise ValueError(f"'{name}' needs {rows} rows of {columns} numbers.")
        if any(unit.low > unit.high for unit in self.units):
            raise ValueError("A unit's 'low' is above its 'high'.")
        summed = {one.signal for one in self.outputs} & set(self.integrators)
        if not len(self.integrators) == len(summed) < order:
            raise ValueError("'integrators' must be different outputs, and fewer than the states.")
        if self.history > MAX_LAG:
            raise ValueError(f"The longest lag and the start gains come to over {MAX_LAG} rows.")
        return self


class Members(Options):
    """An output is the median of the state-space models, moved by `share` toward the equation."""

    state_spaces: Annotated[list[StateSpace], Field(min_length=1, max_length=MAX_MEMBERS)]
    share: Annotated[float, Field(ge=0, lt=1)] = 0.0


def described(members: Members) -> str:
    """What stands in place of an equation."""
    spaces = members.state_spaces
    states = _counted([one.order for one in spaces], "state")
    units = [len(one.units) for one in spaces]
    size = f"{states} and {_counted(units, 'nonlinear unit')}" if any(units) else states
    what = f"{'' if any(units) else 'linear '}state-space model"
    text = f"a {what} with {size}"
    if len(spaces) > 1:
        text = f"the median of {len(spaces)} {what}s with {size}"
    share = round(100 * members.share)
    return f"{share}% an equation and {100 - share}% {text}" if members.share else text


def _counted(counts: list[int], noun: str) -> str:
    low, high = min(counts), max(counts)
    return f"{low if low == high else f'{low} to {high}'} {noun}{'s' * (high != 1)}"


def require_signals(members: Members, outputs: list[str], inputs: list[str], field: str) -> None:
    for one in members.state_spaces:
        if [scaled.signal for scaled in one.outputs] != outputs:
            raise InvalidInput("A state-space model must have the same outputs, in order.", field)
        for tap in one.inputs:
            if tap.signal not in inputs:
                raise InvalidInput(
                    f"A state-space model reads {tap.signal!r}, which is no input.", field
                )
    if len({(one.longest_lag, len(one.start_gains)) for one in members.state_spaces}) > 1:
        raise InvalidInput("The state-space models need one longest lag and one warm-up.", field)
