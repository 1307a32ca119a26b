"""All that judging and assessment know of a model."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from narxis.core.arrays import Floats, Ints
from narxis.core.engine.frame import Frame
from narxis.core.engine.program import Run
from narxis.core.schema.validation import Repeated


class Dynamics(Protocol):
    """A fitted model of any kind, for frames that have the signals of its training frame.

    Each stretch of a frame starts from its first `warmup` measured rows.
    """

    @property
    def outputs(self) -> list[int]:
        """The signals that it predicts. Whatever comes by output is in this order."""

    def lags(self, place: int) -> set[tuple[int, int]]:
        """The signals and lags that the output at this place reads."""

    def free_run(self, frame: Frame, warmup: int, limit: Floats | None = None) -> Run:
        """Simulate from the inputs alone. A stretch is blank from where it passes `limit`."""

    def one_step_errors(
        self, frame: Frame, warmup: int, place: int, noise: bool = True
    ) -> Floats | None:
        """With or without the noise model. Zero in each warm-up; None if they blow up."""

    def paths(
        self, frame: Frame, warmup: int, runs: tuple[Ints, Ints], errors: Sequence[Floats] = ()
    ) -> Floats:
        """Outputs x the steps of `runs` end to end, each an origin and a length, longest first.

        A run knows the outputs before its origin. `errors` saves finding the one-step errors again.
        """


class Unseen(NamedTuple):
    """Blocks of the training data, each with the model that was made without it."""

    runs: list[tuple[Frame, Dynamics]]
    warmup: int
    repeated: Repeated
    optimism: float = 1.0
    """What the errors must be multiplied by, for a selection that did see the blocks."""
