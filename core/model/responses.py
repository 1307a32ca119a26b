"""Step and frequency responses of a model near one operating point."""

import math

import numpy as np
from scipy.linalg import schur, solve_triangular

from narxis.core.arrays import Floats, Ints
from narxis.core.model.local import Local
from narxis.core.schema.insight import FrequencyResponse, Response, StepResponse
from narxis.core.schema.model import Model

_SETTLED = 6
"""Time constants, after which a step response is within 0.3% of its end."""
_SHORTEST, _UNSETTLED, _LONGEST = 20, 200, 50_000
_MOST_WORK = 200_000_000
_SHOWN, _FREQUENCIES = 500, 200


def response(model: Model, local: Local, name: str, inputs: Floats) -> Response:
    """To the input of this `name`, at these levels of the `inputs`."""
    number, period = model.inputs.index(name), model.sample_period or 1.0
    own = [place for place, (source, _) in enumerate(local.taps) if source == number]
    lags, on_taps = (
        np.array([local.taps[place][1] for place in own], np.int64),
        local.on_taps[:, own],
    )
    slowest = (
        -1 / math.log(max(local.radius, 1e-9)) if local.radius < 1 - 1e-9 else _UNSETTLED / _SETTLED
    )
    rows = min(max(_SETTLED * slowest, _SHORTEST), _LONGEST, _MOST_WORK / (local.order + 1) ** 2)
    rows = int(rows + lags.max(initial=0))
    shown = np.arange(0, rows, -(-rows // _SHOWN))
    frequencies = np.geomspace(0.1 / rows, 0.5, _FREQUENCIES)
    magnitudes, phases = _frequency_response(local, on_taps, lags, frequencies)

    def by_output(values: Floats) -> dict[str, list[float | None]]:
        return dict(zip(model.outputs, values.T.tolist(), strict=True))

    levels = [*inputs.tolist(), *local.outputs.tolist()]
    return Response(
        input=name,
        at=dict(zip([*model.inputs, *model.outputs], levels, strict=True)),
        step=StepResponse(
            time=(shown * period).tolist(),
            outputs=by_output(_step(local, on_taps, lags, rows)[shown]),
        ),
        frequency=FrequencyResponse(
            frequencies=(frequencies / period).tolist(),
            magnitudes=by_output(magnitudes),
            phases=by_output(np.degrees(phases)),
        ),
    )


def _step(local: Local, on_taps: Floats, lags: Ints, rows: int) -> Floats:
    state, outputs = np.zeros(local.order), np.empty((rows, local.outputs.size))
    pushes = (np.arange(lags.max(initial=0) + 1)[:, np.newaxis] >= lags) @ on_taps.T
    for row in range(rows):
        results = local.on_state @ state + pushes[min(row, len(pushes) - 1)]
        state, outputs[row] = results[: local.order], results[local.order :]
    return outputs


def _frequency_response(
    local: Local, on_taps: Floats, lags: Ints, frequencies: Floats
) -> tuple[Floats, Floats]:
    """The gain, and the phase in radians, at frequencies in cycles per row."""
    order, angles = local.order, 2 * np.pi * frequencies
    # A dead time turns the phase too fast to be unwrapped, so it is added afterwards.
    delay = lags.min() if lags.size else 0
    pushes = np.exp(-1j * np.outer(angles, lags - delay)) @ on_taps.T
    gains = pushes[:, order:]
    if order:
        triangle, basis = schur(local.on_state[:order], output="complex")
        states = [
            solve_triangular(
                np.exp(1j * angle) * np.eye(order) - triangle, push, check_finite=False
            )
            for angle, push in zip(angles, pushes[:, :order] @ basis.conj(), strict=True)
        ]
        gains = gains + np.array(states) @ (local.on_state[order:] @ basis).T
    return np.abs(gains), np.unwrap(np.angle(gains), axis=0) - delay * angles[:, np.newaxis]
