"""The state-space models for a task: the races, and which of their steps to keep."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from narxis.core.engine.frame import Frame
from narxis.core.engine.network import Network, Wiring
from narxis.core.engine.threads import in_parallel
from narxis.core.judging.choice import COST_OF_A_POLE, EXACT_ERROR, charge, chosen
from narxis.core.judging.folds import folds, reach, thinned
from narxis.core.judging.held_out import Trial
from narxis.core.judging.horizon import TRACKING, usual_horizon
from narxis.core.progress.monitor import Monitor
from narxis.core.schema.search import SearchReport
from narxis.core.search.task import Evidence, Task
from narxis.core.statespace.finish import reopened
from narxis.core.statespace.race import Race, leader
from narxis.core.statespace.samples import wiring_of
from narxis.core.statespace.track import Course, Stage, Step, Track

_SHORTEST_WINDOW, _LONGEST_WINDOW, _ROWS_PER_WINDOW = 5, 20, 25
"""The rows of a warm-up that find the state, and how many training rows each must leave."""
_ROWS_KEPT, _FEWEST_ROWS_KEPT = 0.75, 0.5
"""The share of the rows that a warm-up must leave: as a rule, and for a dead time."""
_STEP_TEST_ORDERS, _STEP_TEST_ROWS, _STEP_TEST_CHARGE = (1, 2, 3), 4_000, 0.05
"""With nothing held out, a state must cut the training error by this share."""
NEAR = 1.7
"""A track with more than this times the lowest error would spoil an ensemble."""
_REFIT_ITERATIONS = 40


def _window(frame: Frame) -> int:
    return min(max(frame.rows(0).size // _ROWS_PER_WINDOW, _SHORTEST_WINDOW), _LONGEST_WINDOW)


def trial_of(task: Task, warmup: int, effort: float, horizon: int | None) -> Trial:
    frame = task.frame
    spread = np.array([series[frame.rows(0)].std() for series in frame.series[: frame.outputs]])
    return Trial(folds(frame, warmup, effort), warmup, spread, horizon)


def own_trial(task: Task, effort: float, warmup: int | None = None) -> Trial:
    """For networks that run against no other family."""
    frame = task.frame
    if warmup is None:
        furthest = reach(frame, _FEWEST_ROWS_KEPT)
        lag = wiring_of(task, furthest - 1).longest_lag
        warmup = min(lag + min(_window(frame), reach(frame, _ROWS_KEPT)), max(furthest, lag + 1))
    horizon = 1 if task.facts.in_loop else usual_horizon(frame, warmup)
    trial = trial_of(task, warmup, effort, horizon)
    if not task.facts.step_test:
        return trial
    return trial.on_itself(thinned(frame, warmup, _STEP_TEST_ROWS))


@dataclass(frozen=True)
class Field:
    """The tracks that were raced."""

    tracks: list[Track]
    in_loop: bool = False
    """Whether a controller may have set the inputs, as one nearly always does for an integrator."""

    @classmethod
    def raced(cls, task: Task, trial: Trial, effort: float, monitor: Monitor) -> "Field":
        frame, wiring = task.frame, wiring_of(task, trial.warmup - 1)
        window = min(_window(frame), trial.warmup - wiring.longest_lag)
        wirings = [wiring._replace(integrating=tuple(sorted(frame.integrating)))]
        if frame.integrating and not (task.treatments.integrator or task.facts.step_test):
            wirings.append(wiring)
        tracks: list[Track] = []
        for number, own in enumerate(wirings):
            part = monitor.part(str(number), number / len(wirings), (number + 1) / len(wirings))
            course = _course(task, trial, own, window, effort, monitor)
            if task.facts.step_test:
                course = replace(course, charge=_STEP_TEST_CHARGE)
                tracks += Race(course, task.seed, part).run_linear(_STEP_TEST_ORDERS)
            elif not (tracks and monitor.stopped()):
                tracks += Race(course, task.seed, part).run()
        return cls(tracks, bool(task.facts.in_loop or frame.integrating))

    @classmethod
    def refitted(
        cls, task: Task, trial: Trial, networks: Sequence[Network], effort: float, monitor: Monitor
    ) -> "Field":
        """One track of one step for each network, which starts from its weights."""
        tracks = []
        for network in networks:
            course = _course(task, trial, network.wiring, len(network.start_gains), effort, monitor)
            net, track = reopened(network, course.moves, course.predicts), Track(course)
            stage = Stage(0, network.prior, _REFIT_ITERATIONS)
            track.advance(stage, [course.carried_over(net, one, stage) for one in course.samples])
            tracks.append(track)
            monitor.advance(len(tracks) / len(networks), "state space", len(tracks))
        return cls(tracks)

    @property
    def steps(self) -> list[Step]:
        return [step for track in self.tracks for step in track.steps]

    def _preferred(self) -> list[Track]:
        """In a loop an input follows the states, so its bends may only stand in for theirs."""
        tracks = self._with_or_without_pole()
        affine = [track for track in tracks if track.units.affine or not track.units.shapes]
        return (
            affine
            if self.in_loop and leader(affine).error <= NEAR * leader(tracks).error
            else tracks
        )

    def _with_or_without_pole(self) -> list[Track]:
        """Of an integrator that was diagnosed, where both were raced."""
        pinned = [track for track in self.tracks if track.course.wiring.integrating]
        free = [track for track in self.tracks if not track.course.wiring.integrating]
        if not (pinned and free):
            return self.tracks
        affordable = min(TRACKING, COST_OF_A_POLE * leader(free).error) + EXACT_ERROR
        return pinned if leader(pinned).error <= affordable else free

    def winner(self) -> Step:
        """A linear model keeps its place unless another is clearly better."""
        return chosen([step for track in self._preferred() for step in track.steps])

    def members(self, most: int) -> list[Step]:
        """The best step of each track that comes near the best; if few do, once for each fold."""
        ranked = sorted((track.best for track in self._preferred()), key=lambda step: step.merit)
        near = [step for step in ranked if step.error <= NEAR * ranked[0].error]
        return (near * len(near[0].source.folds))[:most]

    def evidence(self, outputs: int, score: float) -> list[Evidence]:
        errors = [step.error for step in self.steps]
        report = SearchReport(score=score, structures_visited=len(errors))
        return [Evidence(1, None, list(accumulate(errors, min)), report)] * outputs


def _course(
    task: Task, trial: Trial, wiring: Wiring, window: int, effort: float, monitor: Monitor
) -> Course:
    frame = task.frame
    size_charge = charge(frame.rows(0).size, effort)
    predicts = trial.horizon is not None
    return Course(frame, trial, wiring, window, predicts, effort, size_charge, monitor.stopped)


def entrants(steps: Sequence[Step], monitor: Monitor) -> list[Network]:
    """On all the data, starting from each fold in turn."""

    def entrant(place: int) -> Network:
        step = steps[place]
        network = step.source.entrant(steps.index(step) + steps[:place].count(step))
        monitor.advance(place / len(steps), "final fit", place + 1)
        return network

    return in_parallel(entrant, len(steps), steps[0].source.track.course.frame.samples)
