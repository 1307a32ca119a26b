"""What an algorithm is given, and what it gives back."""

from dataclasses import dataclass, field
from typing import NamedTuple

from narxis.core.arrays import Floats
from narxis.core.engine.design import Design
from narxis.core.engine.frame import Frame
from narxis.core.estimators.base import Estimate, Estimator
from narxis.core.progress.monitor import Monitor
from narxis.core.schema.base import Options
from narxis.core.schema.candidates import Candidates
from narxis.core.schema.search import SearchReport


class Cost(NamedTuple):
    """A rough upper estimate of what a job needs."""

    memory_bytes: float
    seconds: float
    """On one core of a current server."""


@dataclass(frozen=True)
class Task:
    """A checked problem on prepared data."""

    frame: Frame
    candidates: Candidates
    estimator: Estimator | None
    seed: int


@dataclass(frozen=True)
class Evidence:
    """What the search for one equation has to show for itself."""

    candidates: int
    rss_path: Floats | None = None
    """The RSS at each size. Left out, it is that of the design's terms in their order."""
    convergence: list[float] = field(default_factory=list)
    report: SearchReport = field(default_factory=SearchReport)
    warnings: list[str] = field(default_factory=list)


class Fit(NamedTuple):
    """One finished equation."""

    design: Design
    estimate: Estimate
    evidence: Evidence


class Contender(NamedTuple):
    """A whole model that was judged on held-out data."""

    route: str
    held_out_rrse: float
    fits: list[Fit]
    estimator: Estimator


class Outcome(NamedTuple):
    """One fit per output and, from `auto`, the race that it won."""

    fits: list[Fit]
    estimator: Estimator
    contenders: tuple[Contender, ...] = ()
    """The winner first."""
    reason: str = ""


class Algorithm(Options):
    """Options, and the search that they steer."""

    def resolved_candidates(self, candidates: Candidates) -> Candidates:
        """The candidate options with this algorithm's defaults filled in."""
        return candidates

    def check(self, task: Task) -> None:
        """Raise `InvalidInput` for whatever would make `run` fail."""
        raise NotImplementedError

    def cost(self, task: Task) -> Cost:
        raise NotImplementedError

    def run(self, task: Task, monitor: Monitor) -> Outcome:
        raise NotImplementedError
