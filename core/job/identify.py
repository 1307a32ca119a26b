"""The entry point: prepare, diagnose, search and judge, fit, assess, report."""

import json
from dataclasses import replace

from narxis.core.engine.threads import thread_budget
from narxis.core.job.problem import Checked, Problem, check, diagnosed
from narxis.core.job.report import report
from narxis.core.job.runs import merge_runs, options_for_run, run_count
from narxis.core.job.stored import assess
from narxis.core.progress.monitor import Monitor
from narxis.core.progress.observer import Observer
from narxis.core.schema.data_check import Finding
from narxis.core.schema.progress import Progress
from narxis.core.schema.result import Result


def identify(problem: Problem, observer: Observer | None = None, threads: int = 1) -> Result:
    """Select and fit the equations. The number of threads does not change the result."""
    with thread_budget(threads):
        prepared = check(problem)
        checked, findings = diagnosed(prepared)
        if run_count(checked.options) == 1:
            return _run(checked, findings, observer)
        return _run_all(checked, findings, observer or Observer())


def _run(checked: Checked, findings: list[Finding], observer: Observer | None) -> Result:
    algorithm, task = checked.options.algorithm, checked.task
    monitor = Monitor.start(observer, checked.options.time_limit)
    proposal = algorithm.search(task, monitor)
    fits = proposal.fitted(monitor.part("fit", proposal.share, 1.0))
    assessed = assess(
        checked, fits, proposal.estimator, proposal.blend, proposal.unseen, proposal.horizon
    )
    return report(checked, findings, proposal, assessed, monitor.stop_reason)


def _run_all(checked: Checked, findings: list[Finding], observer: Observer) -> Result:
    count, results = run_count(checked.options), []
    of_run = _RunObserver(observer, count)
    for index in range(count):
        of_run.index, options = index, options_for_run(checked.options, index)
        task = replace(checked.task, seed=options.seed or 0)
        results.append(_run(checked._replace(options=options, task=task), findings, of_run))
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
