"""The linear model at an operating point, as four matrices."""

from collections.abc import Mapping

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.errors import InvalidInput, TooLarge
from narxis.core.model.local import Local
from narxis.core.model.operating import Operating
from narxis.core.schema.linear import Linearization, LinearizeOptions
from narxis.core.schema.model import Model

MAX_STATES = 1_500
_ITERATIONS, _REACHED = 30, 1e-9
_LONGEST_MOVE = 0.5
"""In spans of an input, for one step toward the outputs that are wanted."""
_SCANNED_LEVELS = 9


def linearize(model: Model, options: LinearizeOptions) -> Linearization:
    operating, given = Operating(model), options.at
    operating.require(list(given), [*model.inputs, *model.outputs], "a signal", "at")
    inputs, local = _operating_point(operating, given)
    a, b, c, d = matrices(local, len(model.inputs))
    if not all(np.isfinite(part).all() for part in (a, b, c, d, local.outputs)):
        raise InvalidInput("The model has no finite slope at this point.", "at")
    levels = [*inputs.tolist(), *local.outputs.tolist()]
    return Linearization(
        A=a.tolist(),
        B=b.tolist(),
        C=c.tolist(),
        D=d.tolist(),
        inputs=model.inputs,
        outputs=model.outputs,
        at=dict(zip([*model.inputs, *model.outputs], levels, strict=True)),
        steady=local.steady,
        sample_period=model.sample_period,
        units=model.units,
    )


def _operating_point(operating: Operating, given: Mapping[str, float]) -> tuple[Floats, Local]:
    """Newton's method moves the inputs that are left out, until the outputs are as given."""
    model, read = operating.model, operating.kind.needs(with_noise=False).inputs
    inputs, spans = operating.levels(model.inputs, given), operating.widths(model.inputs)
    free = [i for i, name in enumerate(model.inputs) if name not in given and name in read]
    aims = [o for o, name in enumerate(model.outputs) if name in given]
    (local,) = operating.around(inputs[:, np.newaxis], given)
    if not (free and aims and local.steady):
        return inputs, local
    wanted, widths = (
        operating.levels(model.outputs, given)[aims],
        operating.widths(model.outputs)[aims],
    )
    # The middle may lie in a dead band or at a peak, where no slope points the way.
    scanned = np.repeat(inputs[:, np.newaxis], _SCANNED_LEVELS, axis=1)
    scanned[free] += np.outer(spans[free], np.linspace(0.5, -0.5, _SCANNED_LEVELS))
    found = [
        (i, one)
        for i, one in zip(scanned.T, operating.around(scanned, given), strict=True)
        if one.steady
    ]
    inputs, local = min(
        found, key=lambda pair: np.abs((pair[1].outputs[aims] - wanted) / widths).max()
    )
    for _ in range(_ITERATIONS):
        misses = (wanted - local.outputs[aims]) / widths
        gains = np.column_stack([local.gains(i)[aims] / widths * spans[i] for i in free])
        if not (local.steady and np.isfinite(gains).all()):
            break
        if np.abs(misses).max() < _REACHED:
            return inputs, local
        move = np.linalg.lstsq(gains, misses)[0]
        inputs[free] += spans[free] * move / max(np.abs(move).max() / _LONGEST_MOVE, 1)
        (local,) = operating.around(inputs[:, np.newaxis], given)
    raise InvalidInput("No steady state has these outputs. Give the inputs' levels instead.", "at")


def matrices(local: Local, inputs: int) -> tuple[Floats, Floats, Floats, Floats]:
    """A, B, C and D. After the model's own states come each input's past values, newest first."""
    longest = [max((lag for own, lag in local.taps if own == i), default=0) for i in range(inputs)]
    firsts = local.order + np.cumsum([0, *longest])
    order, own = int(firsts[-1]), local.order
    if order > MAX_STATES:
        raise TooLarge(f"It would have {order:,} states; the limit is {MAX_STATES:,}.", "model")
    whole = np.zeros((order + local.outputs.size, order + inputs))
    rows = np.r_[:own, order : len(whole)]
    whole[rows, :own] = local.on_state
    for (number, lag), column in zip(local.taps, local.on_taps.T, strict=True):
        whole[rows, firsts[number] + lag - 1 if lag else order + number] += column
    for number, lags in enumerate(longest):
        past = firsts[number] + np.arange(lags)
        whole[past, np.append(order + number, past)[:-1]] = 1.0
    return (
        whole[:order, :order],
        whole[:order, order:],
        whole[order:, :order],
        whole[order:, order:],
    )
