"""Between a stored state-space model and the engine's network."""

from collections.abc import Sequence

import numpy as np

from narxis.core.engine.network import Network, Wiring
from narxis.core.kernels.network import Net
from narxis.core.schema.state_space import SHAPES, Members, Scaled, StateSpace, Tap, Unit
from narxis.core.search.blend import Blend


def document_of(network: Network, names: Sequence[str]) -> StateSpace:
    net, wiring = network.net, network.wiring
    scaled = [
        Scaled(signal=names[signal], centre=centre, scale=scale)
        for signal, centre, scale in zip(wiring.signals, wiring.centres, wiring.scales, strict=True)
    ]
    taps = zip(scaled[wiring.outputs :], wiring.lags.tolist(), strict=True)
    units = zip(net.shapes, net.ridges.tolist(), net.bounds.tolist(), strict=True)
    return StateSpace(
        inputs=[Tap(**dict(one), lag=lag) for one, lag in taps],
        outputs=scaled[: wiring.outputs],
        units=[
            Unit(shape=SHAPES[shape], weights=weights, low=low, high=high, slope=slope)
            for shape, weights, (low, high, slope) in units
        ],
        transition=net.weights[: -wiring.outputs].tolist(),
        readout=net.weights[-wiring.outputs :].tolist(),
        start_gains=network.start_gains.tolist(),
        gain=net.gain.tolist(),
        integrators=[names[output] for output in wiring.integrating],
        prior=network.prior,
    )


def network_of(document: StateSpace, names: Sequence[str]) -> Network:
    """`names` are the outputs and then the inputs."""
    scaled, units = [*document.outputs, *document.inputs], document.units
    wiring = Wiring(
        np.array([names.index(one.signal) for one in scaled]),
        np.array([one.centre for one in scaled]),
        np.array([one.scale for one in scaled]),
        np.array([tap.lag for tap in document.inputs], np.int64),
        tuple(map(names.index, document.integrators)),
    )
    net = Net(
        np.array(document.transition + document.readout),
        np.array([unit.weights for unit in units]).reshape(
            -1, document.order + wiring.lags.size + 1
        ),
        np.array([SHAPES.index(unit.shape) for unit in units], np.int64),
        np.array([(unit.low, unit.high, unit.slope) for unit in units]).reshape(-1, 3),
        np.array(document.gain),
    )
    return Network(net, wiring, np.array(document.start_gains), document.prior)


def blend_of(members: Members, names: Sequence[str]) -> Blend:
    return Blend([network_of(one, names) for one in members.state_spaces], members.share)
