"""A stored state-space model on a prepared record."""

from narxis.core.data.record import Record
from narxis.core.engine.frame import Frame
from narxis.core.engine.network import Network, NetworkRuns, order_of
from narxis.core.model.history import Needs
from narxis.core.model.kind import Extremes
from narxis.core.schema.model import Model


class CompiledNetwork:
    def __init__(self, model: Model, network: Network, needs: Needs) -> None:
        self._names, self._network, self.needs = [*model.outputs, *model.inputs], network, needs
        self.size = network.net.weights.size + network.net.ridges.size
        self.width = network.wiring.signals.size + order_of(network.net) + 3 * len(model.outputs)

    def on(self, record: Record, extremes: Extremes) -> NetworkRuns:
        series = [record.columns[name] for name in self._names]
        stretches = record.stretches(list(self.needs.signals))
        return NetworkRuns(
            self._network, Frame(self._names, len(self.needs.outputs), series, stretches)
        )
