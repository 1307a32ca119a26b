"""An algorithm, untuned, on the measured records' test files."""

import csv
import math
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np

from benchmarks.timing import print_table
from narxis.core.data.record import Record
from narxis.core.job.identify import identify
from narxis.core.job.options import JobOptions
from narxis.core.job.problem import Problem
from narxis.core.job.warmup import warm_up
from narxis.core.model.predict import predict_arrays
from narxis.core.schema.prediction import PredictOptions
from testbed import records

HIGH_EFFORT = 4
# Record, test file, warm-up, scale of the printed figure, and its unit.
PUBLISHED = [
    ("silverbox", "test", 50, 1e3, " mV"),
    ("silverbox", "test_arrow_full", 50, 1e3, " mV"),
    ("cascaded_tanks", "test", 50, 1, ""),
    ("coupled_drives", "test", 10, 1, ""),
    ("dc_motor", "test", 20, 1, ""),
    ("wiener_hammerstein", "test", 50, 1e3, " mV"),
    ("emps", "test", 20, 1e3, " mm"),
]


class Job(NamedTuple):
    record: str
    algorithm: str
    seed: int = 1
    effort: float = 1.0


def in_processes(function, cases):
    """One to a core, with the kernels loaded."""
    with ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=warm_up) as pool:
        return list(pool.map(function, cases))


def roles(columns):
    """The first output alone, from every input."""
    inputs = [name for name in columns if name.startswith("u")]
    return {"inputs": inputs, "outputs": ["y" if "y" in columns else "y1"]}


def _fit(job):
    columns, algorithm = records.load(job.record), {"name": job.algorithm, "effort": job.effort}
    options = JobOptions(algorithm=algorithm, seed=job.seed, **roles(columns))
    started = time.perf_counter()
    return identify(Problem(Record(columns), options)), time.perf_counter() - started


def free_run(model, test, warmup, **options):
    """The free run, and its RMSE."""
    options = PredictOptions(warmup=max(warmup, model.max_lag), **options)
    run = predict_arrays(model, Record(test), options)
    return run, math.inf if run.diverged_at is not None else run.metrics[model.outputs[0]].rmse


def baselines(quick):
    with (records.DATA / "baselines.csv").open() as file:
        return {row["record"]: row for row in list(csv.DictReader(file))[-1 if quick else 0 :]}


def scored(job):
    """The test RMSE over the tuned peers', and how well the verdict and intervals foretold it."""
    (result, seconds), test = _fit(job), records.load(job.record, "test")
    output, validation = result.model.outputs[0], result.equations[0].validation
    baseline = baselines(quick=False)[job.record]
    run, rmse = free_run(result.model, test, int(baseline["warmup"]), interval=0.95)
    errors = np.abs(run.outputs[output] - test[output])
    errors, half_widths = (x[~np.isnan(errors)] for x in (errors, run.half_widths[output]))
    return {
        "Record": job.record,
        "Size": result.choice.size,
        "Test RMSE": rmse,
        "Over tuned peers": rmse / float(baseline["tuned_peers"]),
        "Verdict": validation.verdict,
        "Expected RRSE": validation.expected_error.rrse,
        "Test RRSE": rmse / records.load(job.record)[output].std(),
        "Covered, %": 100 * float(np.mean(errors <= half_widths)),
        "Width": float(np.median(half_widths)) / (1.96 * rmse),
        "Seconds": seconds,
    }


def cells(values):
    return [f"{value:.3g}" if isinstance(value, float) else value for value in values]


def summary(rows):
    names = "Over tuned peers", "Expected RRSE", "Test RRSE", "Covered, %", "Width", "Seconds"
    ratios, expected, found, covered, widths, seconds = (
        np.array([row[name] for row in rows]) for name in names
    )
    good = np.array([row["Verdict"] == "good" for row in rows])
    return {
        "Geometric mean over the tuned peers": f"{statistics.geometric_mean(ratios):.2f}",
        "Records above 1.15 of them; above 1.3": f"{np.sum(ratios > 1.15)}; {np.sum(ratios > 1.3)}",
        "Diverging": np.sum(np.isinf(ratios)),
        "`good` above a test RRSE of 0.35, or not `good` below 0.07": np.sum(
            np.where(good, found > 0.35, found < 0.07)
        ),
        "Expected error within a factor of two": np.sum(np.abs(np.log2(expected / found)) <= 1),
        "95% intervals covering under 80%": np.sum(covered < 80),
        "Their median width, over 3.92 × the test RMSE": f"{np.median(widths):.2f}",
        "Median time on one core": f"{np.median(seconds):.1f} s",
    }


def published(algorithm, quick, raised):
    """The records that are `raised` also run at a higher effort."""
    listed = PUBLISHED[2:3] if quick else PUBLISHED
    jobs = {Job(record, algorithm) for record, *_ in listed}
    jobs |= {job._replace(effort=HIGH_EFFORT) for job in jobs if job.record in raised and not quick}
    jobs = sorted(jobs, reverse=True)
    fits = dict(zip(jobs, in_processes(_fit, jobs), strict=True))

    def cell(effort, record, part, warmup, scale, unit):
        if (fit := fits.get(Job(record, algorithm, effort=effort))) is None:
            return "–"
        rmse = scale * free_run(fit[0].model, records.load(record, part), warmup)[1]
        return f"{rmse:.3g}{unit} (size {fit[0].choice.size}, {fit[1]:.0f} s)"

    print_table(
        "Free-run RMSE on the published benchmarks",
        ["Record", "Test file", "Default effort", f"Effort {HIGH_EFFORT}"],
        ([row[0], row[1], cell(1.0, *row), cell(HIGH_EFFORT, *row)] for row in listed),
    )
