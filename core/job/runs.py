"""Split a job with `runs: n` into independent runs, and merge their results."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

import numpy as np

from narxis.core.job.options import JobOptions
from narxis.core.limits import MAX_SEED
from narxis.core.schema.result import EquationResult, Result, StopReason
from narxis.core.schema.search import RunsReport, StructureCount


def run_count(options: JobOptions) -> int:
    return options.algorithm.run_count(options.candidates)


def options_for_run(options: JobOptions, index: int) -> JobOptions:
    """One run of a job whose seed has been resolved. Run 0 is what `runs: 1` would do."""
    if options.seed is None:
        raise ValueError("The options must come from `check`, which draws the seed.")
    derived = np.random.SeedSequence(options.seed, spawn_key=(index,)).generate_state(1, np.uint64)
    update = {
        "seed": int(derived[0]) & MAX_SEED if index else options.seed,
        "algorithm": options.algorithm.model_copy(update={"runs": 1}),
        "time_limit": options.time_limit and options.time_limit / run_count(options),
    }
    return options.model_copy(update=update)


def merge_runs(options: JobOptions, results: Sequence[Result]) -> Result:
    """The best run's result, with how the runs agree. Any order of `results` gives the same.

    There must be at least one. Missing runs make the result partial.
    """
    results = sorted(results, key=lambda result: result.options["seed"])
    requested, finished = run_count(options), [result for result in results if not result.partial]
    best, counted = _best(results), finished or results
    equations = []
    for output, equation in enumerate(best.equations):
        tally = _tally([run.equations[output] for run in counted], requested, best.options["seed"])
        search = equation.search.model_copy(update={"runs": tally})
        equations.append(equation.model_copy(update={"search": search}))
    stop_reason = _stop_reason(results, requested)
    short = [f"Only {len(finished)} of the {requested} runs finished."]
    update = {
        "model_id": None,
        "equations": equations,
        "options": best.options
        | options.model_dump(mode="json", include={"algorithm", "seed", "time_limit"}),
        "partial": stop_reason != "completed",
        "stop_reason": stop_reason,
        "warnings": best.warnings + short * (len(finished) < requested),
    }
    return best.model_copy(update=update)


def _best(results: list[Result]) -> Result:
    """The run with the lowest sum of ranks over the outputs.

    Equations of different runs are not mixed, because no run has simulated them together.
    """
    scores = [[_score(equation) for equation in result.equations] for result in results]
    ladders = [sorted(column) for column in zip(*scores, strict=True)]
    keys = [
        (sum(map(bisect_left, ladders, own)), result.partial)
        for own, result in zip(scores, results, strict=True)
    ]
    return results[keys.index(min(keys))]


def _score(equation: EquationResult) -> float:
    return math.inf if equation.search.score is None else equation.search.score


def _tally(equations: list[EquationResult], requested: int, best_seed: int) -> RunsReport:
    chosen = [tuple(sorted(term.name for term in equation.terms)) for equation in equations]
    return RunsReport(
        requested=requested,
        counted=len(equations),
        best_seed=best_seed,
        terms=dict(Counter(name for names in chosen for name in names).most_common()),
        structures=[
            StructureCount(terms=list(names), runs=runs)
            for names, runs in Counter(filter(None, chosen)).most_common()
        ],
    )


def _stop_reason(results: list[Result], requested: int) -> StopReason:
    reasons = {result.stop_reason for result in results}
    if "canceled" in reasons or len(results) < requested:
        return "canceled"
    return "time_limit" if "time_limit" in reasons else "completed"
