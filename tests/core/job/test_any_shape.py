"""Every job ends with a result or a reason, whatever the shape of its data."""

import math

import numpy as np
import pytest

from benchmarks.speed.cases import ALGORITHMS, ESTIMATORS
from narxis.core.data.record import Record
from narxis.core.errors import InvalidInput
from narxis.core.job.identify import identify
from narxis.core.job.options import JobOptions
from narxis.core.job.problem import Problem
from narxis.core.schema.result import Result
from testbed.plants import saturating_plant
from tests.support import POPULATION, Recorder, run

ODDITIES = [
    lambda values, rng: np.full(values.size, 3.0),
    lambda values, rng: np.zeros(values.size),
    lambda values, rng: values * 10.0 ** rng.choice([-200, -20, 20, 60, 200]),
    lambda values, rng: values + 1e9,
    lambda values, rng: np.sign(values),
    lambda values, rng: np.cumsum(values),
    lambda values, rng: 1.0 * (np.arange(values.size) > rng.integers(values.size)),
    lambda values, rng: 1.0 * (np.arange(values.size) == rng.integers(values.size)),
    lambda values, rng: np.where(rng.random(values.size) < 0.02, 1e4, values),
    lambda values, rng: np.where(rng.random(values.size) < rng.random() / 3, np.nan, values),
]
BRIEF = {name: {"max_iter": 3} for name in POPULATION} | {"entropic": {"n_shuffles": 5}}
BRIEF |= {name: {"effort": 0.1} for name in ("auto", "best", "state_space")}


def random_job(algorithm, seed):
    rng = np.random.default_rng([seed, *algorithm.encode()])

    def one_of(*options):
        return options[rng.integers(len(options))]

    rows, inputs, outputs = one_of(6, 25, 40, 70, 150, 300), one_of(0, 1, 1, 2, 7), one_of(1, 1, 2)
    columns = saturating_plant(rows, max(inputs, 1), outputs)
    for name, values in columns.items():
        columns[name] = one_of(*ODDITIES)(values, rng) if rng.random() < 0.3 else values
    names, breaks = list(columns), np.unique(rng.integers(1, rows, one_of(0, 0, 1, 6)))
    own = f"{names[-1]}(k-1)"
    candidates = {
        "output_lags": one_of(None, 0, 1, 3, [rows // 3]),
        "input_lags": one_of(None, 0, [0], 2, [1, rows // 2]),
        "degree": one_of(None, 1, 2, 3),
        "noise_lags": one_of(None, None, 0, 2),
        "constant": one_of(True, True, False),
        "transforms": one_of(None, None, {names[-1]: [one_of("exp", "sqrt", "sign")]}),
        one_of("include", "exclude"): one_of([], [], [own], ["1"], ["e(k-1)"]),
    }
    plain = algorithm == "state_space"
    options = JobOptions(
        inputs=names[:inputs],
        outputs=names[-outputs:],
        algorithm={"name": algorithm, **BRIEF.get(algorithm, {})},
        candidates={} if plain else one_of({}, candidates, candidates, {"terms": ["1", own]}),
        estimator=None if plain else one_of(None, {"name": one_of(*ESTIMATORS)}),
        treatments=one_of({}, {}, {one_of("outliers", "drift", "integrator"): True}),
        preparation=one_of({}, {}, {}, {"test_fraction": 0.2}, {"decimate": 2}),
        seed=seed,
    )
    return Problem(Record(columns, breaks), options), Recorder(one_of(None, None, 0, 1, 5))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_job_ends_with_a_result_or_a_reason(algorithm, monkeypatch):
    results = 0
    for seed in range(12):
        # Every other job that is stopped has to wind up in haste.
        monkeypatch.setattr("narxis.core.progress.monitor._GRACE", math.inf if seed % 2 else 0)
        try:
            result = identify(*random_job(algorithm, seed))
        except InvalidInput:
            continue
        assert Result.model_validate_json(result.model_dump_json()).equations
        results += 1
    assert results


def test_auto_takes_more_inputs_than_an_equation_has_room_for():
    columns, bounds = saturating_plant(120, 260), {"degree": 1, "noise_lags": 0}
    result = run(columns, {"name": "auto", "effort": 0.1}, bounds, estimator={"name": "ridge"})
    assert any(other.route.startswith("linear") for other in result.choice.runners_up)


def test_auto_keeps_room_in_its_folds_for_a_long_noise_lag():
    result = run(saturating_plant(4_500), {"name": "auto", "effort": 0.1}, {"noise_lags": [450]})
    assert result.equations[0].metrics.training.free_run.rrse < 0.3


@pytest.mark.parametrize("seed", [882, 933])
def test_huge_terms_that_turn_out_dependent_spoil_no_fit(seed):
    job, _ = random_job("free_run", seed)
    result = identify(job, Recorder(0))
    assert any(term.coefficient == 0 for one in result.equations for term in one.terms)
