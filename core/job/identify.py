"""The entry point: a problem in, a result out."""

import json
from dataclasses import replace

from narxis.core.engine.threads import thread_budget
from narxis.core.job.problem import Checked, Problem, check
from narxis.core.job.report import report
from narxis.core.job.runs import merge_runs, options_for_run, run_count
from narxis.core.progress.monitor import Monitor
from narxis.core.progress.observer import Observer
from narxis.core.schema.progress import Progress
from narxis.core.schema.result import Result


def identify(problem: Problem, observer: Observer | None = None, threads: int = 1) -> Result:
    """Select and fit the equations. The number of threads does not change the result."""
    with thread_budget(threads):
        checked = check(problem)
        if run_count(checked.options) == 1:
            return _run(checked, observer)
        return _run_all(checked, observer or Observer())


def _run(checked: Checked, observer: Observer | None) -> Result:
    monitor = Monitor.start(observer, checked.options.time_limit)
    outcome = checked.options.algorithm.run(checked.task, monitor)
    return report(checked, outcome, monitor.stop_reason)


def _run_all(checked: Checked, observer: Observer) -> Result:
    count, results = run_count(checked.options), []
    of_run = _RunObserver(observer, count)
    for index in range(count):
        of_run.index, options = index, options_for_run(checked.options, index)
        task = replace(checked.task, seed=options.seed or 0)
        results.append(_run(checked._replace(options=options, task=task), of_run))
        if observer.should_stop():
            break
    return merge_runs(checked.options, results)


class _RunObserver(Observer):
    """Shows the runs as one search, and keeps a checkpoint for each."""

    def __init__(self, whole: Observer, count: int) -> None:
        self.index = 0
        self._whole, self._count = whole, count
        self._states: dict[str, str] = json.loads(whole.load_checkpoint() or "{}")

    def report(self, progress: Progress) -> None:
        done, left = self.index + progress.fraction, progress.seconds_left
        in_hand = 1 - progress.fraction
        left = left * (self._count - done) / in_hand if left and in_hand else None
        update = {"fraction": done / self._count, "seconds_left": left}
        self._whole.report(progress.model_copy(update=update))

    def should_stop(self) -> bool:
        return self._whole.should_stop()

    def wants_checkpoint(self) -> bool:
        return self._whole.wants_checkpoint()

    def save_checkpoint(self, state: bytes) -> None:
        self._states[str(self.index)] = state.decode()
        self._whole.save_checkpoint(json.dumps(self._states).encode())

    def load_checkpoint(self) -> bytes | None:
        return self._states.get(str(self.index), "").encode()
