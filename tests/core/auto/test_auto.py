from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from narxis.core.data.record import Record
from narxis.core.engine.equations import Equations
from narxis.core.engine.frame import Frame
from narxis.core.engine.terms import Polynomial, Variable
from narxis.core.job.identify import identify
from narxis.core.job.options import JobOptions
from narxis.core.job.problem import Problem
from narxis.core.judging.probes import Probes
from narxis.core.model.predict import predict
from narxis.core.schema.prediction import PredictOptions
from testbed.systems import SYSTEMS
from tests.support import CHAPTER, CUBIC, Recorder, coefficients, names, problem, run

BRIEF = {"name": "auto", "effort": 0.2}


def factors(result):
    return [factor for term in result.equations[0].terms for factor in term.factors]


def saturating(seed, rows=400):
    rng = np.random.default_rng(seed)
    u = np.repeat(rng.uniform(2, 4, rows // 8), 8)
    inner = lfilter([0, 0.1, 0.08], [1, -1.4, 0.58], u - 3)
    return {"u": u, "y": 300 + 10 * np.tanh(1.5 * inner) + rng.normal(0, 0.1, rows)}


@pytest.fixture(scope="module")
def unaided():
    return identify(Problem(Record(saturating(0)), JobOptions(seed=1), Record(saturating(1))))


def test_data_alone_gives_a_model_that_runs_well_on_new_data(unaided):
    linear = run(saturating(0), "auto", {"degree": 1}).model
    linear_error = predict(linear, Record(saturating(1)), PredictOptions()).metrics["y"].rmse
    assert unaided.options["algorithm"] == {"name": "auto", "effort": 1.0}
    assert unaided.equations[0].metrics.test.free_run.rmse < 0.6 * linear_error


def test_it_says_why_and_offers_runners_up_that_run(unaided):
    choice = unaided.choice
    assert choice.size == len(names(unaided)) and f"{choice.held_out_rrse:.3g}" in choice.reason
    assert any(other.route.startswith("linear") for other in choice.runners_up)
    for other in choice.runners_up:
        assert other.size == len(other.model.equations[0].terms)
        assert predict(other.model, Record(saturating(1)), PredictOptions()).metrics["y"].rrse < 1


def test_test_data_steers_nothing(unaided):
    assert run(saturating(0), "auto", {}).model == unaided.model


@pytest.mark.parametrize("system", ["S1", "S3", "S6", "coloured", "S2-oe"])
def test_it_recovers_true_terms_with_no_bounds(system):
    assert names(run(SYSTEMS[system].realise(0, 1000), BRIEF, {})) == SYSTEMS[system].terms


def test_a_centred_winner_keeps_its_offsets():
    rng = np.random.default_rng(0)
    u = rng.uniform(-1, 1, 500)
    u -= u.mean()
    y = lfilter([0, 1], [1, -0.6], u**3 * np.roll(u, 1)) + rng.normal(0, 0.002, 500)
    found = names(run({"u": u + 273.15, "y": y}, BRIEF, {}))
    assert found == {"y(k-1)", "(u(k-1) - 273.15)^3*(u(k-2) - 273.15)"}


@pytest.mark.parametrize("delay", [20, 35, 50])
def test_a_long_dead_time_is_found(delay):
    rng = np.random.default_rng(delay)
    u = rng.uniform(-1, 1, 800)
    y = lfilter([0] * delay + [1], [1, -0.7], u + 0.5 * u**2) + rng.normal(0, 0.02, 800)
    expected = {"y(k-1)", f"u(k-{delay})", f"u(k-{delay})^2"}
    assert names(run({"u": u, "y": y}, BRIEF, {})) == expected


@pytest.mark.parametrize("seed", range(3))
def test_pure_noise_gives_no_dynamic_term(seed):
    u, y = np.random.default_rng(seed).normal(size=(2, 300))
    assert names(run({"u": u, "y": y + 5 * seed}, BRIEF, {})) == {"1"}


def test_the_candidate_options_bound_the_winner_and_the_runners_up():
    bounds = {"output_lags": [1, 2], "input_lags": [1, 3], "degree": 2, "transforms": {}}
    bounds |= {"noise_lags": 0, "include": ["u(k-3)"], "exclude": ["y(k-1)^2"]}
    result = run(saturating(0), BRIEF, bounds)
    for model in [result.model, *(other.model for other in result.choice.runners_up)]:
        equation = model.equations[0]
        found = {term.name for term in equation.terms}
        assert "u(k-3)" in found and "y(k-1)^2" not in found and not equation.noise_terms
        for term in equation.terms:
            assert sum(factor.power for factor in term.factors) <= 2
            for factor in term.factors:
                assert factor.lag in bounds["output_lags" if factor.signal == "y" else "input_lags"]
                assert factor.transform is None


def test_an_input_with_two_levels_gets_no_powers():
    rng = np.random.default_rng(0)
    u = np.repeat(rng.choice([2.0, 3.0], 100), 4) + rng.normal(0, 0.003, 400)
    y = np.sqrt(lfilter([0, 0.3], [1, -0.7], u) + 1) + rng.normal(0, 0.002, 400)
    result = run({"u": u, "y": y}, BRIEF, {})
    assert {factor.power for factor in factors(result) if factor.signal == "u"} == {1}


@pytest.mark.parametrize("estimator", ["least_squares", "simulation_error", "ridge"])
def test_a_named_estimator_is_the_one_used(estimator):
    result = run(saturating(0), BRIEF, {"degree": 2}, estimator={"name": estimator})
    assert result.options["estimator"]["name"] == estimator
    assert ("free-run fit" in result.choice.route) == (estimator == "simulation_error")


def test_a_seasonal_series_gets_its_seasonal_lag():
    y = lfilter([1], [1, *[0] * 11, -0.9], np.random.default_rng(0).normal(size=600))
    assert names(run({"y": y}, BRIEF, {})) == {"y(k-12)"}


def test_a_long_record_is_searched_on_a_sample_and_threads_change_nothing():
    long = problem(SYSTEMS["S4"].realise(0, 9000), BRIEF, CHAPTER)
    result = identify(long)
    assert names(result) == SYSTEMS["S4"].terms
    assert identify(long, threads=2) == result


def test_the_probes_tell_a_model_that_is_stable_only_on_the_training_input():
    frame = Frame.of(Record(SYSTEMS["S1"].realise(0)), ["y"], ["u"])
    y, u = Variable(0, 1), Variable(1, 1)
    linear = Equations(frame, [Polynomial(0, [(y,), (u,)], np.array([0.5, 0.5]))])
    brittle = Equations(frame, [Polynomial(0, [(y, y), (u,)], np.array([0.6, 0.5]))])
    probes = Probes(frame, 1, np.random.default_rng(0))
    assert not any(probes.failures(linear, linear))
    assert probes.failures(brittle, linear).wider


def test_probes_fail_an_integrator_whose_products_cancel_only_on_a_smooth_input():
    drive = np.sin(np.arange(4000) / 40)
    record = Record({"u": drive, "y": lfilter([0, 0.01], [1, -1], drive)})
    frame = replace(Frame.of(record, ["y"], ["u"]), integrating=frozenset({0}))
    y, u, earlier = Variable(0, 1), Variable(1, 1), Variable(1, 2)
    linear = Equations(frame, [Polynomial(0, [(y,), (u,)], np.array([1, 0.01]))])
    terms = [(y,), (u,), (u, u), (u, earlier), (earlier, earlier)]
    cancelling = Equations(frame, [Polynomial(0, terms, np.array([1, 0.01, 0.05, -0.1, 0.05]))])
    probes = Probes(frame, 2, np.random.default_rng(0))
    assert not any(probes.failures(linear, linear))
    assert probes.failures(cancelling, linear).alike == 1


def test_progress_rises_and_a_resumed_search_ends_as_an_undisturbed_one():
    columns, recorder = saturating(2, 200), Recorder(checkpoints=True)
    whole = run(columns, BRIEF, {}, observer=recorder)
    fractions = [report.fraction for report in recorder.reports]
    assert fractions == sorted(fractions) and len(set(fractions)) > 30
    for share in (0.1, 0.6):
        state = recorder.saved[int(share * len(recorder.saved))]
        assert run(columns, BRIEF, {}, observer=Recorder(resume_from=state)) == whole


@pytest.mark.parametrize("patience", [0, 5, 150])
def test_a_canceled_search_returns_a_model_that_runs(patience):
    result = run(saturating(0), "auto", {}, observer=Recorder(patience))
    assert result.partial and result.equations[0].metrics.training.free_run.rrse < 0.5


def test_a_time_limit_cuts_it_short():
    result = run(saturating(0), "auto", {}, time_limit=1e-6)
    assert (result.stop_reason, result.partial) == ("time_limit", True)


@pytest.mark.parametrize(
    ("rows", "active"), [(30_000, slice(1, None, 50)), (150_000, slice(70_000, 71_000))]
)
def test_an_input_that_seldom_moves_in_a_long_record_is_kept(rows, active):
    rng, u = np.random.default_rng(0), np.zeros(rows)
    u[active] = rng.uniform(1, 2, u[active].size)
    y = lfilter([0, 1], [1, -0.8], u)
    found = coefficients(run({"u": u, "y": y}, BRIEF, {}))
    assert found == pytest.approx({"y(k-1)": 0.8, "u(k-1)": 1})


@pytest.mark.parametrize(
    ("system", "estimator"), [("S2-oe", "simulation_error"), ("coloured", "least_squares")]
)
def test_an_excluded_noise_term_stays_out(system, estimator):
    columns, options = SYSTEMS[system].realise(0), {"estimator": {"name": estimator}}
    assert "e(k-1)" in coefficients(run(columns, BRIEF, CUBIC, **options))
    bounds = CUBIC | {"exclude": ["e(k-1)"]}
    assert "e(k-1)" not in coefficients(run(columns, BRIEF, bounds, **options))
