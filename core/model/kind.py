"""What a kind of stored model must offer. Importing this loads no compiled code."""

from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from narxis.core.arrays import Floats, Ints
from narxis.core.data.record import Record
from narxis.core.model.history import Needs
from narxis.core.schema.candidates import Candidates
from narxis.core.schema.model import Model

if TYPE_CHECKING:
    from narxis.core.engine.program import Run
    from narxis.core.model.export.code import Language
    from narxis.core.search.dynamics import Dynamics

Extremes = dict[str, tuple[float, float, int]]
"""Each signal's lowest and highest value, and how many are missing."""


class Simulation(Protocol):
    """A model on one record. Arrays are outputs x samples."""

    def free_run(self, spans: Ints) -> "Run":
        """One run over each [start, stop), from the rows before it."""

    def write_ahead(self, runs: tuple[Ints, Ints], skip: int, results: Floats) -> int:
        """Put the runs, each an origin and a length, into `results` without their first steps.

        Returns the first row written that has diverged, or the number of samples.
        """


class Compiled(Protocol):
    """A model that is ready to run, with or without its noise model."""

    needs: Needs
    size: int
    """About how many products one row takes."""
    width: int
    """How many series a run holds at once."""

    def on(self, record: Record, extremes: Extremes) -> Simulation:
        """`record` has a column for every signal, all NaN where none was given."""


class AtRest(Protocol):
    """A model with every signal held constant, at many points at once."""

    work_per_start: int

    def solve(self, signals: Floats, width: Floats) -> Floats:
        """Move the outputs among signals x points to a steady state, or NaN, and linearise it."""

    def gains(self, gradient: Floats, signal: int) -> Floats:
        """Outputs x points: how far each settles when the signal moves by one."""

    def poles(self, gradient: Floats) -> NDArray[np.complex128]:
        """At one point; largest first."""


class Kind(Protocol):
    """One stored model. Predict, insight, refit and export reach it through this alone."""

    model: Model

    def needs(self, with_noise: bool) -> Needs: ...

    def compiled(self, with_noise: bool) -> Compiled: ...

    def dynamics(self) -> "Dynamics": ...

    def at_rest(self) -> AtRest: ...

    def structure(self) -> Candidates:
        """What a refit keeps."""

    def summands(self, language: "Language") -> list[list[str]]:
        """For each output, the parts of the expression that gives it at row k."""
