"""Accelerated orthogonal least squares, after Hashemi and Vikalo."""

from itertools import islice
from typing import Literal

from narxis.core.engine.forward import Forward
from narxis.core.selectors.base import TermCount
from narxis.core.selectors.frols import ForwardSelector


class Aols(ForwardSelector):
    """Add the L candidates that would each lower the residual most, all in one round."""

    name: Literal["aols"] = "aols"
    terms_per_round: TermCount = 1
    """L. At 1 this is FROLS."""

    def extend(self, forward: Forward, enough: float) -> bool:
        if self.terms_per_round == 1:
            return super().extend(forward, enough)
        count = min(self.terms_per_round, forward.capacity - forward.size)
        picks = list(islice(iter(forward.best, None), count))
        for pick in picks:
            if not (forward.exact or (forward.size and forward.abandon())):
                forward.add(pick)
        return bool(picks)
