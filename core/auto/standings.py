"""How far the races have got, for a search that has no time to finish."""

import math
from dataclasses import dataclass, field

from narxis.core.auto.finish import FITTED_AFTER, Finalist, designs_of, estimator_for
from narxis.core.auto.race import Race, steps_of
from narxis.core.auto.track import Step
from narxis.core.judging.choice import chosen
from narxis.core.progress.monitor import Monitor
from narxis.core.search.haste import stopgap
from narxis.core.search.space import nearest, spaces_of
from narxis.core.search.task import Evidence, Judged, Proposal, Task

_REASON = "The search was stopped. This is the model that led at the time, and it was not probed."


@dataclass
class Standings:
    """By output."""

    races: dict[int, list[Race]] = field(default_factory=dict)
    winners: dict[int, Step] = field(default_factory=dict)

    def _leader(self, output: int) -> Step | None:
        begun = [steps for race in self.races.get(output, []) if (steps := steps_of(race.tracks))]
        return self.winners.get(output) or (chosen(begun[-1]) if begun else None)

    def proposal(self, task: Task, monitor: Monitor) -> Proposal:
        frame, parts = task.frame, []
        ends = nearest(task.candidates, frame)
        for output, space in enumerate(spaces_of(ends, frame)):
            if leader := self._leader(output):
                parts.append(Finalist.of([leader], monitor.stopped))
            else:
                equation = stopgap(frame, output, space)
                parts.append(Finalist("stopgap; one-step fit", [equation], [False], math.nan))
        leading = Finalist.joined(parts)
        return Proposal(
            designs_of(frame, leading.model, monitor),
            [Evidence(len(equation.terms)) for equation in leading.model],
            FITTED_AFTER,
            estimator_for(task, leading, None),
            Judged(leading.route, leading.error, _REASON, []),
        )
