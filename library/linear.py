"""A linearisation with its matrices as arrays."""

from typing import TYPE_CHECKING

import numpy as np

from narxis.core.schema.linear import Linearization
from narxis.library.extras import extra
from narxis.library.view import View

if TYPE_CHECKING:
    import control


class Linear(View[Linearization]):
    """x(k+1) = A x(k) + B u(k) and y(k) = C x(k) + D u(k), for deviations from `at`."""

    def __init__(self, document: Linearization) -> None:
        super().__init__(document)
        states, inputs, outputs = len(document.A), len(document.inputs), len(document.outputs)
        self.A = np.reshape(document.A, (states, states))
        self.B = np.reshape(document.B, (states, inputs))
        self.C = np.reshape(document.C, (outputs, states))
        self.D = np.reshape(document.D, (outputs, inputs))

    def to_control(self) -> "control.StateSpace":
        """With no sample period, time is counted in rows."""
        # python-control keeps the full stop for naming a system's signals.
        inputs, outputs = (
            [name.replace(".", "_") for name in names]
            for names in (self.document.inputs, self.document.outputs)
        )
        period = self.document.sample_period or 1
        return extra("control").ss(
            self.A, self.B, self.C, self.D, period, inputs=inputs, outputs=outputs
        )

    def __repr__(self) -> str:
        return f"Linear({len(self.A)} states, at={self.document.at})"
