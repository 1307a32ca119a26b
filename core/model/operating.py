"""Operating points of a model of any kind."""

from collections.abc import Mapping

import numpy as np

from narxis.core.arrays import Floats
from narxis.core.data.signals import listing
from narxis.core.errors import InvalidInput, TooLarge
from narxis.core.model.kinds import kind_of
from narxis.core.model.local import Local
from narxis.core.schema.model import Model

MAX_WORK = 2_000_000_000
"""Roughly the multiplications spent on one request."""
_UNKNOWN_RANGE = (-1.0, 1.0)


class Operating:
    def __init__(self, model: Model) -> None:
        self.model, self.kind = model, kind_of(model)
        self._rest = self.kind.at_rest()
        self.most_points = MAX_WORK // self._rest.work_per_point
        self.ranges = {
            name: model.ranges.get(name, _UNKNOWN_RANGE) for name in [*model.inputs, *model.outputs]
        }

    def require(self, names: list[str], among: list[str], role: str, field: str) -> None:
        for name in names:
            if name not in among:
                known = listing(among) or "none"
                raise InvalidInput(f"{name!r} is not {role}. The model has {known}.", field)

    def levels(self, names: list[str], given: Mapping[str, float]) -> Floats:
        """As given, or else in the middle of their ranges."""
        return np.array([given.get(name, sum(x / 2 for x in self.ranges[name])) for name in names])

    def widths(self, names: list[str]) -> Floats:
        return np.array([high - low or 1.0 for low, high in map(self.ranges.__getitem__, names)])

    def around(self, inputs: Floats, given: Mapping[str, float]) -> list[Local]:
        """At each column of `inputs`, as near as may be to the outputs that are `given`."""
        outputs = self.model.outputs
        if not self.most_points:
            raise TooLarge("The model's lags are too long for it to be linearised.", "model")
        with np.errstate(all="ignore"):
            return self._rest.around(inputs, self.levels(outputs, given), self.widths(outputs))
