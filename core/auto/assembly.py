"""A whole model put together from each output's race, and why it won."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from narxis.core.auto.judge import Decision, Finalist
from narxis.core.engine.terms import Polynomial


class Assembly(NamedTuple):
    """One equation for every output."""

    route: str
    models: list[Polynomial]
    by_free_run: list[bool]
    error: float
    merit: float

    @classmethod
    def of(cls, finalists: Sequence[Finalist]) -> "Assembly":
        return cls(
            " | ".join(dict.fromkeys(one.route.name for one in finalists)),
            [one.model for one in finalists],
            [one.route.by_free_run for one in finalists],
            float(np.mean([one.error for one in finalists])),
            float(np.mean([one.merit for one in finalists])),
        )

    @property
    def structure(self) -> tuple[frozenset[object], ...]:
        return tuple(frozenset(model.terms) for model in self.models)


def reason(
    winner: Assembly, linear: Assembly, others: list[Assembly], decisions: list[Decision]
) -> str:
    judged, rejected = sum(v.judged for v in decisions), sum(v.rejected for v in decisions)
    sentences = [
        f"Of {judged} models, this one best balanced size against free-run error on held-out "
        f"blocks of the training data, where its RRSE was {winner.error:.3g}."
    ]
    if winner.structure == linear.structure:
        sentences.append("No nonlinear or sparser model did clearly better than this linear one.")
    elif np.isfinite(linear.error):
        sentences.append(f"The best full linear model had {linear.error:.3g}.")
    if level := [other.error for other in others if other.error < winner.error]:
        sentences.append(
            f"A runner-up had {min(level):.3g}, but is larger, less repeatable or less stable."
        )
    if rejected:
        sentences.append(f"{rejected} that scored better ran away on other plausible inputs.")
    return " ".join(sentences)
