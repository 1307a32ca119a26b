"""`auto` with its one default configuration: known systems, measured records, and time."""

import csv
import math
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from multiprocessing import get_context

import numpy as np

from benchmarks.timing import best_seconds, duration, print_table
from narxis.core.data.record import Record
from narxis.core.job.identify import identify
from narxis.core.job.options import JobOptions
from narxis.core.job.problem import Problem
from narxis.core.job.warmup import warm_up
from narxis.core.model.predict import predict, predict_arrays
from narxis.core.preparation.check.survey import check_data
from narxis.core.progress.observer import Observer
from narxis.core.schema.prediction import PredictOptions
from testbed import records
from testbed.plants import saturating_plant
from testbed.systems import SYSTEMS

BOUNDS = {"output_lags": 4, "input_lags": 4, "degree": 3}
FIRST_SEED = 500_000
HIGH_EFFORT = 4
# Record, test file, warm-up, scale of the printed figure, its unit, and whether effort may rise.
PUBLISHED = [
    ("silverbox", "test", 50, 1e3, " mV", False),
    ("silverbox", "test_arrow_full", 50, 1e3, " mV", False),
    ("cascaded_tanks", "test", 50, 1, "", True),
    ("coupled_drives", "test", 10, 1, "", True),
    ("dc_motor", "test", 20, 1, "", True),
    ("wiener_hammerstein", "test", 50, 1e3, " mV", True),
    ("emps", "test", 20, 1e3, " mm", True),
]


def auto(columns, effort=1.0, observer=None, seed=0, **options):
    algorithm = {"name": "auto", "effort": effort}
    problem = Problem(Record(columns), JobOptions(algorithm=algorithm, seed=seed, **options))
    return identify(problem, observer)


def _recovered(case):
    system, bounded, seed = case
    if system == "noise":
        columns = dict(zip("uy", np.random.default_rng(seed).normal(size=(2, 500)), strict=True))
    else:
        columns = SYSTEMS[system].realise(seed)
    terms = auto(columns, candidates=BOUNDS if bounded else {}).equations[0].terms
    return {term.name for term in terms} == ({"1"} if system == "noise" else SYSTEMS[system].terms)


def recovery(quick):
    runs = 2 if quick else 200
    seeds = range(FIRST_SEED, FIRST_SEED + runs)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:

        def share(system, bounded):
            found = pool.map(_recovered, [(system, bounded, seed) for seed in seeds])
            return f"{100 * sum(found) / runs:g}"

        print_table(
            f"Exact recovery in {runs} fresh realisations of 500 samples, %",
            ["System", "Lags 4 and degree 3 as bounds", "No bounds"],
            ([system, share(system, True), share(system, False)] for system in [*SYSTEMS, "noise"]),
        )


def _fit(case):
    record, effort = case
    columns = records.load(record)
    output = "y" if "y" in columns else "y1"
    inputs = [name for name in columns if name.startswith("u")]
    return auto(columns, effort, inputs=inputs, outputs=[output], seed=1)


def _test_rmse(model, record, part, warmup):
    options = PredictOptions(warmup=max(warmup, model.max_lag))
    prediction = predict(model, Record(records.load(record, part)), options)
    diverged = prediction.diverged_at is not None
    return math.inf if diverged else prediction.metrics[model.outputs[0]].rmse


def _record_row(baseline):
    """The test RMSE over the tuned peers', and how well the verdict and intervals foretold it."""
    record = baseline["record"]
    result, test = _fit((record, 1.0)), records.load(record, "test")
    output, validation = result.model.outputs[0], result.equations[0].validation
    options = PredictOptions(warmup=max(int(baseline["warmup"]), result.max_lag), interval=0.95)
    run = predict_arrays(result.model, Record(test), options)
    rmse = math.inf if run.diverged_at is not None else run.metrics[output].rmse
    errors = np.abs(run.outputs[output] - test[output])
    errors, half_widths = (x[~np.isnan(errors)] for x in (errors, run.half_widths[output]))
    return {
        "Record": record,
        "Terms": len(result.equations[0].terms),
        "Test RMSE": rmse,
        "Over tuned peers": rmse / float(baseline["tuned_peers"]),
        "Verdict": validation.verdict,
        "Expected RRSE": validation.expected_error.rrse,
        "Test RRSE": rmse / records.load(record)[output].std(),
        "Covered, %": 100 * float(np.mean(errors <= half_widths)),
        "Width": float(np.median(half_widths)) / (1.96 * rmse),
    }


def scored_records(quick):
    with (records.DATA / "baselines.csv").open() as file:
        baselines = list(csv.DictReader(file))[-1 if quick else 0 :]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        rows = list(pool.map(_record_row, baselines))
    cells = [[f"{x:.3g}" if isinstance(x, float) else x for x in row.values()] for row in rows]
    print_table("Free run on the records' test files", list(rows[0]), cells)
    ratios, expected, found, covered, widths = (
        np.array([row[name] for row in rows])
        for name in ("Over tuned peers", "Expected RRSE", "Test RRSE", "Covered, %", "Width")
    )
    good = np.array([row["Verdict"] == "good" for row in rows])
    summary = {
        "Geometric mean over tuned peers": f"{statistics.geometric_mean(ratios):.2f}",
        "Records above 1.3 of them": np.sum(ratios > 1.3),
        "`good` above a test RRSE of 0.35, or not `good` below 0.07": np.sum(
            np.where(good, found > 0.35, found < 0.07)
        ),
        "Expected error within a factor of two": np.sum(np.abs(np.log2(expected / found)) <= 1),
        "Coverage under 80%": np.sum(covered < 80),
        "Median width": f"{np.median(widths):.2f}",
    }
    print_table(f"Of {len(rows)} records", ["", "Measured"], [[*row] for row in summary.items()])


def published_records(quick):
    listed = PUBLISHED[2:3] if quick else PUBLISHED
    cases = [(row[0], effort) for row in listed for effort in (1.0, HIGH_EFFORT)[: 1 + row[-1]]]
    cases = sorted(set(cases), reverse=True)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        models = dict(zip(cases, (one.model for one in pool.map(_fit, cases)), strict=True))

    def cell(effort, record, part, warmup, scale, unit, _):
        if (model := models.get((record, effort))) is None:
            return "–"
        rmse = scale * _test_rmse(model, record, part, warmup)
        return f"{rmse:.3g}{unit} ({len(model.equations[0].terms)} terms)"

    print_table(
        "Free-run RMSE on the published benchmarks",
        ["Record", "Test file", "Default effort", f"Effort {HIGH_EFFORT}"],
        ([row[0], row[1], cell(1.0, *row), cell(HIGH_EFFORT, *row)] for row in listed),
    )


class _Clock(Observer):
    def __init__(self):
        self.times = [time.perf_counter()]

    def report(self, progress):
        self.times.append(time.perf_counter())


def timing(quick):
    def row(name, columns):
        diagnosis = best_seconds(lambda: check_data(Record(columns), ["y"], ["u"]))
        clock = _Clock()
        auto(columns, observer=clock)
        times = [*clock.times, time.perf_counter()]
        silence = max(later - earlier for earlier, later in pairwise(times))
        seconds = (times[-1] - times[0], diagnosis, silence)
        return [name, f"{len(columns['y']):,}", *map(duration, seconds)]

    def rows():
        for size in (1000,) if quick else (1000, 10_000, 100_000):
            yield row("S4", SYSTEMS["S4"].realise(1, size))
            yield row("saturating plant", saturating_plant(size))
            measured = records.load("wiener_hammerstein")
            yield row("wiener_hammerstein", {name: x[:size] for name, x in measured.items()})

    header = ["Data", "Samples", "Time", "Of it, diagnosis", "Longest wait for progress"]
    print_table("Time at default effort, one core", header, rows())


PARTS = {
    "records": scored_records,
    "published": published_records,
    "time": timing,
    "recovery": recovery,
}


def main(quick: bool = False) -> None:
    warm_up()
    for name in [name for name in PARTS if name in sys.argv] or PARTS:
        PARTS[name](quick)


if __name__ == "__main__":
    main("--quick" in sys.argv)
