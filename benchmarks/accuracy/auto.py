"""`auto` with its one default configuration: known systems, measured records, and time."""

import math
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from multiprocessing import get_context

import numpy as np

from benchmarks.timing import duration, print_table
from narxis.core.data.record import Record
from narxis.core.job.identify import identify
from narxis.core.job.options import JobOptions
from narxis.core.job.problem import Problem
from narxis.core.job.warmup import warm_up
from narxis.core.model.predict import predict
from narxis.core.progress.observer import Observer
from narxis.core.schema.prediction import PredictOptions
from testbed import records
from testbed.plants import saturating_plant
from testbed.systems import SYSTEMS

BOUNDS = {"output_lags": 4, "input_lags": 4, "degree": 3}
FIRST_SEED = 500_000
# Warm-up, then the test RMSE of linear ARX and of the best tuned peer, as given with the records.
SHORT = {
    "dc_motor": (20, 430, 55.9),
    "buck": (20, 0.619, 0.424),
    "cascaded_tanks": (50, 0.625, 0.624),
    "coupled_drives": (10, 0.289, 0.123),
    "gas_furnace": (20, 2.25, 2.22),
    "heater_f0407": (20, 2.12, 1.99),
    "daisy_hair_dryer": (20, 0.120, 0.106),
    "daisy_ball_beam": (20, 379, 0.0717),
    "mr_damper": (20, 257, 54.8),
    "daisy_winding": (20, 0.307, 0.171),
}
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


def auto(columns, effort=1.0, observer=None, **options):
    algorithm = {"name": "auto", "effort": effort}
    problem = Problem(Record(columns), JobOptions(algorithm=algorithm, seed=0, **options))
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
    return auto(columns, effort, inputs=inputs, outputs=[output]).model


def _test_rmse(model, record, part, warmup):
    options = PredictOptions(warmup=max(warmup, model.max_lag))
    prediction = predict(model, Record(records.load(record, part)), options)
    diverged = prediction.diverged_at is not None
    return math.inf if diverged else prediction.metrics[model.outputs[0]].rmse


def short_records(quick):
    rows, ratios = [], []
    for record, (warmup, linear, peers) in list(SHORT.items())[: 2 if quick else None]:
        model = _fit((record, 1.0))
        rmse = _test_rmse(model, record, "test", warmup)
        ratios.append(rmse / peers)
        size = len(model.equations[0].terms)
        rows.append([record, size, f"{rmse:.3g}", linear, peers, f"{rmse / peers:.2f}"])
    rows.append(["geometric mean", "", "", "", "", f"{statistics.geometric_mean(ratios):.2f}"])
    header = ["Record", "Terms", "`auto`", "Linear ARX", "Tuned peers", "Over tuned peers"]
    print_table("Free-run RMSE on the short records' test files", header, rows)


def published_records(quick):
    listed = PUBLISHED[2:3] if quick else PUBLISHED
    cases = [(row[0], effort) for row in listed for effort in (1.0, HIGH_EFFORT)[: 1 + row[-1]]]
    cases = sorted(set(cases), reverse=True)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        models = dict(zip(cases, pool.map(_fit, cases), strict=True))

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
        clock = _Clock()
        auto(columns, observer=clock)
        times = [*clock.times, time.perf_counter()]
        silence = max(later - earlier for earlier, later in pairwise(times))
        return [name, f"{len(columns['y']):,}", duration(times[-1] - times[0]), duration(silence)]

    def rows():
        for size in (1000,) if quick else (1000, 10_000, 100_000):
            yield row("S4", SYSTEMS["S4"].realise(1, size))
            yield row("saturating plant", saturating_plant(size))
            measured = records.load("wiener_hammerstein")
            yield row("wiener_hammerstein", {name: x[:size] for name, x in measured.items()})

    header = ["Data", "Samples", "Time", "Longest wait for progress"]
    print_table("Time at default effort, one core", header, rows())


PARTS = {
    "short": short_records,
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
