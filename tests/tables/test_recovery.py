"""On noise-free records of every awkward kind, every algorithm finds the exact model."""

from typing import get_args

import numpy as np
import pytest
from pydantic import TypeAdapter

from narxis.core.job.identify import identify
from narxis.core.job.options import JobOptions
from narxis.core.job.problem import Problem
from narxis.core.job.registry import AnyAlgorithm
from narxis.core.model.predict import predict
from narxis.core.schema.notation import parse_equation, term_text
from narxis.core.schema.prediction import PredictOptions
from narxis.tables.sources.resolve import resolve
from narxis.tables.sources.source import Data

ALGORITHMS = [kind().name for kind in get_args(get_args(AnyAlgorithm)[0])]
ALGORITHMS.remove("state_space")  # It gives no equation.
PLANT = "y(k) = 0.5*y(k-1) + 0.8*u(k-2) - 0.1*y(k-1)*u(k-1)"
LAGS = {"output_lags": 2, "input_lags": 2, "degree": 2}


def terms_of(equation):
    return {frozenset(term_text(f).split("*")): c for c, f in parse_equation(equation)[1]}


def simulated(equations, inputs, start=0.0):
    parsed = dict(map(parse_equation, equations))
    rows = len(next(iter(inputs.values())))
    signals = {name: values.tolist() for name, values in inputs.items()}
    signals |= {output: [start] * rows for output in parsed}
    for k in range(max(f.lag for terms in parsed.values() for _, fs in terms for f in fs), rows):
        for output, terms in parsed.items():
            signals[output][k] = float(
                sum(
                    c * np.prod([signals[f.signal][k - f.lag] ** f.power for f in fs])
                    for c, fs in terms
                )
            )
    return signals


def five_levels(rng):
    inputs = ({"u": level + rng.uniform(-1, 1, 80)} for level in range(-2, 3))
    return [PLANT], [simulated([PLANT], u, rng.normal(0, 3)) for u in inputs], LAGS


def many_short_records(rng):
    runs = [simulated([PLANT], {"u": rng.uniform(-1, 1, 8)}, rng.normal()) for _ in range(500)]
    return [PLANT], runs, LAGS


def missing_samples(rng):
    signals = simulated([PLANT], {"u": rng.uniform(-1, 1, 500)})
    for column in signals.values():
        for row in rng.choice(500, 10, replace=False):
            column[row] = None
    return [PLANT], [signals], LAGS


def jumps_in_time(rng):
    signals = simulated([PLANT], {"u": rng.uniform(-1, 1, 500)}) | {"time": np.arange(500) / 10}
    lost = rng.choice(500, 10, replace=False)
    return [PLANT], [{name: np.delete(v, lost).tolist() for name, v in signals.items()}], LAGS


def coupled_outputs(rng):
    equations = [
        "y1(k) = 0.5*y1(k-1) + 0.3*y2(k-2) + 1*u(k-1)",
        "y2(k) = -0.4*y2(k-1) + 0.2*y1(k-1)*u(k-1) + 0.7*u(k-2)",
    ]
    return equations, [simulated(equations, {"u": rng.uniform(-1, 1, 400)})], LAGS


def four_inputs(rng):
    equations = ["y(k) = 0.4*y(k-1) + 1*u1(k) - 0.7*u2(k-3) + 0.9*u3(k-2)*u4(k-5)"]
    inputs = {f"u{number}": rng.uniform(-1, 1, 400) for number in range(1, 5)}
    lags = {"u1": [0], "u2": [1, 3], "u3": 2, "u4": [5]}
    return equations, [simulated(equations, inputs)], LAGS | {"output_lags": 1, "input_lags": lags}


def unlike_scales(rng):
    equations = ["y(k) = 0.5*y(k-1) + 60*u1(k-1) + 0.005*u2(k-2) + 0.8*u1(k-1)*u2(k-1)"]
    inputs = {"u1": rng.uniform(-1e-2, 1e-2, 400), "u2": rng.uniform(-1e2, 1e2, 400)}
    return equations, [simulated(equations, inputs)], LAGS


def integer_columns(rng):
    equations = ["y(k) = 0.5*u(k-1) + 1.5*u(k-1)*u(k-2)"]
    signals = simulated(equations, {"u": 2 * rng.integers(-3, 4, 300)})
    return equations, [{name: list(map(int, v)) for name, v in signals.items()}], LAGS


def static_gain(rng):
    equations = ["y(k) = 2*u(k)"]
    signals = simulated(equations, {"u": rng.uniform(-1, 1, 200)})
    return equations, [signals], LAGS | {"input_lags": [0, 1, 2]}


CASES = [
    five_levels,
    many_short_records,
    missing_samples,
    jumps_in_time,
    coupled_outputs,
    four_inputs,
    unlike_scales,
    integer_columns,
    static_gain,
]


@pytest.fixture(scope="module", params=CASES)
def case(request):
    equations, experiments, candidates = request.param(np.random.default_rng(3))
    data = TypeAdapter(Data).validate_python([{"columns": columns} for columns in experiments])
    return equations, resolve(data, {}.__getitem__), candidates


def require_exact(model, equations, record):
    for found, equation in zip(model.equations, equations, strict=True):
        assert terms_of(found.text) == pytest.approx(terms_of(equation), rel=1e-7)
    for score in predict(model, record, PredictOptions()).metrics.values():
        assert score.rrse < 1e-7


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_exact_model_is_recovered_and_runs_free_without_error(case, algorithm):
    equations, record, candidates = case
    options = JobOptions(candidates=candidates, algorithm={"name": algorithm}, seed=1)
    require_exact(identify(Problem(record, options)).model, equations, record)


def test_the_exact_model_is_recovered_with_no_options_at_all(case):
    equations, record, _ = case
    require_exact(identify(Problem(record, JobOptions(seed=1))).model, equations, record)
