"""`auto`: post the data, get the best model."""

from dataclasses import replace
from typing import Literal

from narxis.core.auto.memory import memory_bytes
from narxis.core.auto.scope import Scope
from narxis.core.auto.search import FIT_ROWS, AutoSearch
from narxis.core.auto.standings import Standings
from narxis.core.engine.frame import Frame
from narxis.core.errors import InvalidInput
from narxis.core.judging.choice import COST_OF_A_POLE, EXACT_ERROR
from narxis.core.judging.folds import SEARCH_ROWS
from narxis.core.preparation.check.integrator import unpinned_findings
from narxis.core.progress.monitor import Monitor, Overdue
from narxis.core.schema.candidates import Candidates
from narxis.core.schema.treatments import OF_THE_SEARCH, Treatments
from narxis.core.search.checks import check_space
from narxis.core.search.space import outermost, spaces_of
from narxis.core.search.task import Algorithm, Cost, Effort, Proposal, Task
from narxis.core.selectors.floating import Floating

_FEWEST_ROWS = 20
_QUICK_SIGNALS, _QUICK_VALUES = 16, 4_000_000


class Auto(Algorithm):
    """Search lags, dead time, degree, size and route; `candidates` bounds the search."""

    name: Literal["auto"] = "auto"
    effort: Effort = 1.0
    """Scales the work: more folds, rows, candidates, terms and patience."""

    def resolved_treatments(self, treatments: Treatments, candidates: Candidates) -> Treatments:
        idle = OF_THE_SEARCH if candidates.terms is not None else ()
        return treatments.model_copy(update=dict.fromkeys(idle, False))

    def check(self, task: Task) -> None:
        if task.candidates.terms is not None:
            return Floating().check(task)
        # The bounds may span more candidates than any one search could hold.
        ends = outermost(task.candidates, task.frame)
        for output, space in enumerate(spaces_of(ends, task.frame)):
            rows = check_space(task.frame, output, replace(space, degree=ends.degree or 5))
            if rows < _FEWEST_ROWS:
                raise InvalidInput(
                    f"Too few rows for the lags: `auto` needs {_FEWEST_ROWS} usable rows to hold "
                    f"some out, and there are {rows}. Send more data, or use `frols`.",
                    "data",
                )
            restricted = task.candidates.exclude or not task.candidates.constant
            if restricted and _is_quick_to_scope(task.frame):
                Scope(task, output).require_linear_terms()
        return None

    def cost(self, task: Task) -> Cost:
        if task.candidates.terms is not None:
            return Floating().cost(task)
        frame: Frame = task.frame
        searched = min(frame.samples, SEARCH_ROWS * self.effort)
        fitted = min(frame.samples, FIT_ROWS)
        seconds = (0.5 + 2e-3 * searched * self.effort**0.5 + 1e-4 * fitted) * frame.outputs
        return Cost(memory_bytes(task, self.effort), seconds)

    def search(self, task: Task, monitor: Monitor) -> Proposal:
        if task.candidates.terms is not None:
            return Floating().search(task, monitor)
        if task.estimator and task.estimator.chosen:
            task = replace(task, estimator=None)
        if not task.frame.integrating or task.treatments.integrator or task.facts.step_test:
            return self._searched(task, monitor)
        pinned = self._searched(task, monitor.part("pinned", 0, 0.5))
        if monitor.stopped():
            return pinned
        unpinned = replace(task, frame=replace(task.frame, integrating=frozenset()))
        free = self._searched(unpinned, monitor.part("free", 0.5, 1))
        assert pinned.choice and free.choice
        if (
            monitor.stopped()
            or pinned.choice.held_out_rrse
            <= COST_OF_A_POLE * free.choice.held_out_rrse + EXACT_ERROR
        ):
            return pinned
        outputs = [task.frame.names[output] for output in sorted(task.frame.integrating)]
        return free._replace(findings=(*free.findings, *unpinned_findings(outputs)))

    def _searched(self, task: Task, monitor: Monitor) -> Proposal:
        standings = Standings()
        try:
            return AutoSearch(task, self.effort, monitor.interrupting(), standings).run()
        except Overdue:
            return standings.proposal(task, monitor)


def _is_quick_to_scope(frame: Frame) -> bool:
    """Otherwise it is the search that finds what the scopes lack."""
    signals = frame.outputs * len(frame.names)
    return signals <= _QUICK_SIGNALS and signals * frame.samples <= _QUICK_VALUES
