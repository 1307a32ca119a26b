"""How often verdicts and intervals are right, and how long using a model takes."""

import sys
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.systems import SYSTEMS, System, uniform
from benchmarks.timing import best_seconds, duration, print_table
from narxis.core.engine.frame import Frame
from narxis.core.export import export
from narxis.core.export.table import prediction_csv
from narxis.core.identify import identify
from narxis.core.importing import ModelImport, import_model
from narxis.core.insight import InsightOptions, insight
from narxis.core.intervals import error_growth
from narxis.core.options import JobOptions
from narxis.core.predict import predict, predict_arrays
from narxis.core.problem import Problem
from narxis.core.record import Record
from narxis.core.schema.prediction import PredictOptions
from narxis.core.schema.result import Result
from narxis.core.scoring import assess
from narxis.core.translation import polynomials_of
from narxis.core.validation import validate

CASES = SYSTEMS | {
    "S1-oe": replace(SYSTEMS["S1"], equation_noise=0.0, output_noise=0.2),
    "S2-both": replace(SYSTEMS["S2"], equation_noise=0.03, output_noise=0.03),
    "series": System(
        frozenset({"y(k-1)", "y(k-2)"}),
        lambda y, u, e, k: 1.5 * y[k - 1] - 0.7 * y[k - 2],
        uniform(1),
        0.1,
    ),
}
_NOISE_TERMS = {
    "S5": ["e(k-1)", "u(k-1)*e(k-2)"],
    "coloured": ["e(k-1)"],
    "S2-both": ["e(k-1)"],
}
HORIZONS = (1, 2, 5, 20, None)
_STRONG = 1.5
"""A term is strong if the error grows by this factor without it."""
_FRESH = 1_000_000


def fit(name: str, seed: int, without: str | None = None, rows: int = 500) -> Result:
    """The true terms, less one, by the estimator that suits the system's noise."""
    system = CASES[name]
    options = {
        "inputs": [] if name == "series" else ["u"],
        "outputs": ["y"],
        "algorithm": {"name": "frols"},
        "candidates": {"terms": sorted(system.terms - {without}) + _NOISE_TERMS.get(name, [])},
        "estimator": {"name": "least_squares" if system.equation_noise else "simulation_error"},
    }
    return identify(Problem(Record(system.realise(seed, rows)), JobOptions.model_validate(options)))


def verdicts(name: str, runs: int) -> tuple[Counter[str], Counter[str]]:
    """The verdicts on the true model, and on models that each lack one strong term."""
    true, lacking = Counter[str](), Counter[str]()
    terms = sorted(CASES[name].terms)
    for seed in range(runs):
        whole, less = (fit(name, seed, t).equations[0] for t in (None, terms[seed % len(terms)]))
        assert whole.validation and less.validation
        true[whole.validation.verdict] += 1
        mode = "one_step" if CASES[name].equation_noise else "free_run"
        before, after = (getattr(each.metrics.training, mode).rmse for each in (whole, less))
        if after is None or after > _STRONG * before:
            lacking[less.validation.verdict] += 1
    return true, lacking


def coverage(name: str, runs: int) -> list[float]:
    """For each horizon, the share of fresh outputs inside their 95% interval."""
    inside, total = np.zeros((2, len(HORIZONS)))
    for seed in range(runs):
        model, fresh = fit(name, seed).model, Record(CASES[name].realise(_FRESH + seed))
        for place, horizon in enumerate(HORIZONS):
            run = predict_arrays(model, fresh, PredictOptions(horizon=horizon, interval=0.95))
            assert run.half_widths
            errors = np.abs(run.outputs["y"] - fresh.columns["y"])[model.max_lag :]
            inside[place] += np.count_nonzero(errors <= run.half_widths["y"][model.max_lag :])
            total[place] += errors.size
    return list(inside / total)


def _counts(runs: int) -> None:
    table = []
    for name in CASES:
        true, lacking = verdicts(name, runs)
        caught = f"{lacking.total() - lacking['good']} of {lacking.total()}"
        covered = [f"{share:.1%}" for share in coverage(name, runs)]
        table.append([name, f"{true['good']} of {runs}", caught, *covered])
    horizons = [f"{horizon}-step" if horizon else "Free run" for horizon in HORIZONS]
    print_table(
        "Verdicts, and coverage of 95% intervals on fresh data (500 rows)",
        ["System", "True model: good", "Strong term missing: not good", *horizons],
        table,
    )


def _timings(sizes: list[int]) -> None:
    columns = []
    for rows in sizes:
        model, data = fit("S5", 0, rows=rows).model, Record(CASES["S5"].realise(1, rows))
        frame = Frame.of(data, model.outputs, model.inputs)
        training = assess(frame, polynomials_of(model, frame), model.max_lag)
        calls = {
            "100 steps ahead": partial(predict_arrays, model, data, PredictOptions(horizon=100)),
            "CSV of a prediction": partial(prediction_csv, predict(model, data, PredictOptions())),
            "Validation": partial(validate, model, 0, training, None),
            "Error growth": partial(error_growth, training),
        }
        columns.append([duration(best_seconds(call)) for call in calls.values()])
    header = ["S5", *(f"{rows:,} rows" for rows in sizes)]
    print_table(
        "Long horizons and validation", header, [*map(list, zip(calls, *columns, strict=True))]
    )
    source = ModelImport.model_validate_json(export(model, "json").text)
    calls = {
        "Import": partial(import_model, source),
        "Insight, 41 points": partial(insight, model, InsightOptions()),
    }
    table = [[name, duration(best_seconds(call))] for name, call in calls.items()]
    print_table("Import and insight", ["S5", "Time"], table)


def main(quick: bool = False) -> None:
    _counts(4 if quick else 200)
    _timings([500] if quick else [500, 10_000, 1_000_000])


if __name__ == "__main__":
    main("--quick" in sys.argv)
