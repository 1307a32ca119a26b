"""The verdicts and intervals of models that have a system's true terms."""

from collections import Counter
from dataclasses import replace

import numpy as np

from narxis.core.data.record import Record
from narxis.core.job.identify import identify
from narxis.core.job.options import JobOptions
from narxis.core.job.problem import Problem
from narxis.core.model.predict import predict_arrays
from narxis.core.schema.prediction import PredictOptions
from narxis.core.schema.result import Result
from testbed.systems import SYSTEMS, System, uniform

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
