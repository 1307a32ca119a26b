"""`state_space` and `best`, on plants whose truth is known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.signal import lfilter

from narxis.core.data.record import Record
from narxis.core.errors import InvalidInput
from narxis.core.job.identify import identify
from narxis.core.job.options import JobOptions
from narxis.core.job.problem import Problem, check
from narxis.core.job.refit import refit_options
from narxis.core.model.linearize import linearize
from narxis.core.model.predict import predict_arrays
from narxis.core.schema.linear import LinearizeOptions
from narxis.core.schema.prediction import PredictOptions
from testbed.log_scores import CLOSE, scored
from testbed.plants import saturating_plant, wiener_hammerstein
from testbed.systems import SYSTEMS
from tests.support import Recorder, names, problem, run

NOISE = 20 * 0.003
FRESH = wiener_hammerstein(1000, seed=9)
QUICK = {"name": "state_space", "effort": 0.1}


@cache
def fitted(algorithm):
    return run(wiener_hammerstein(600), algorithm, {})


def predicted(model, columns=FRESH, **options):
    return predict_arrays(model, Record(columns), PredictOptions(**options))


def rmse(model, columns=FRESH):
    return predicted(model, columns).metrics["y"].rmse


def test_state_space_comes_near_the_noise_and_foretells_its_error():
    result = fitted("state_space")
    (equation,), run = result.equations, predicted(result.model, interval=0.95)
    assert (result.model.kind, equation.terms, equation.criteria) == ("state_space", [], {})
    assert rmse(result.model) < 2 * NOISE
    assert equation.validation.verdict == "good"
    assert 0.5 < equation.validation.expected_error.rmse / rmse(result.model) < 4
    inside = np.abs(run.outputs["y"] - FRESH["y"]) <= run.half_widths["y"]
    assert inside[result.max_lag :].mean() > 0.9
    assert result.choice.runners_up[0].route == "linear state space"


def test_best_says_what_it_gains_and_keeps_the_equation():
    result = fitted("best")
    equation = result.choice.runners_up[0]
    assert (result.model.kind, equation.model.kind) == ("ensemble", "narx")
    assert rmse(result.model) < min(2 * NOISE, rmse(equation.model) / 5)
    gain = 1 - result.choice.held_out_rrse / equation.held_out_rrse
    assert f"{gain:.0%} below the equation's" in result.choice.reason


def test_best_returns_the_equation_where_that_is_the_truth():
    result = run(SYSTEMS["S2"].realise(0), {"name": "best", "effort": 0.3}, {})
    assert (result.model.kind, names(result)) == ("narx", SYSTEMS["S2"].terms)


def test_an_equation_that_falls_short_points_to_best():
    assert "`best`" in run(wiener_hammerstein(600), "frols").equations[0].validation.advice


@pytest.mark.parametrize("algorithm", ["state_space", "best"])
def test_a_run_stays_in_proportion_far_outside_the_training_range(algorithm):
    wide = FRESH | {"u": 50 + 100 * (FRESH["u"] - 50)}
    outputs = predicted(fitted(algorithm).model, wide).outputs["y"]
    assert np.nanmax(np.abs(outputs - 300)) < 300 * np.abs(FRESH["y"] - 300).max()


@pytest.mark.parametrize("algorithm", ["state_space", "best"])
def test_a_refit_keeps_the_structure_and_follows_a_changed_plant(algorithm):
    def changed(columns):
        return columns | {"y": 1.2 * columns["y"] - 55}

    model = fitted(algorithm).model
    result = identify(
        Problem(Record(changed(wiener_hammerstein(600, seed=5))), refit_options(model))
    )
    assert result.equations[0].text == model.equations[0].text
    assert result.equations[0].validation.expected_error.repeated == "fit"
    assert rmse(result.model, changed(FRESH)) < 3 * NOISE < rmse(model, changed(FRESH)) / 10


def test_a_refit_of_a_blend_fits_its_equation_too():
    result, columns = fitted("best"), wiener_hammerstein(300, seed=5)
    equation = result.choice.runners_up[0].model
    parts = {
        "state_spaces": result.model.ensemble.state_spaces[:1],
        "share": 0.2,
        "equations": equation.equations,
    }
    update = {
        "ensemble": result.model.ensemble.model_copy(update=parts),
        "fitting": equation.fitting,
    }
    refitted = identify(
        Problem(Record(columns), refit_options(result.model.model_copy(update=update)))
    ).model
    alone = identify(Problem(Record(columns), refit_options(equation))).model
    assert refitted.ensemble.share == 0.2
    assert refitted.ensemble.equations[0].terms == alone.equations[0].terms


def test_a_linear_plant_gets_a_linear_model_with_its_poles():
    rng = np.random.default_rng(0)
    u = rng.normal(size=600)
    y = lfilter([0, 1, 0.5], [1, -1.5, 0.7], u) + rng.normal(0, 0.1, 600)
    model = run({"u": u, "y": y}, QUICK, {}).model
    assert model.equations[0].text == "y(k) = a linear state-space model with 2 states"
    assert np.poly(linearize(model, LinearizeOptions()).A) == pytest.approx(
        [1, -1.5, 0.7], abs=0.003
    )


def test_several_inputs_outputs_and_experiments_with_gaps_and_an_idle_input():
    columns = saturating_plant(900, inputs=2, outputs=2) | {"u3": np.ones(900)}
    columns["y1"][[100, 400]] = columns["u2"][700] = np.nan
    result = run(Record(columns, np.array([550])), QUICK, {})
    assert all(one.validation.expected_error.rmse < 0.04 for one in result.equations)
    assert {tap.signal for tap in result.model.state_space.inputs} == {"u1", "u2"}


@pytest.mark.parametrize(
    ("plant", "condition"),
    [
        ("resonant", "feedback"),
        ("resonant", "integrator"),
        ("first order", "long dead time"),
        ("resonant", "early step"),
        ("first order", "drift + dropouts"),
    ],
)
def test_the_diagnosis_and_its_treatments_serve_state_space(plant, condition):
    result, rrse, _ = scored(plant, condition, 0, algorithm=QUICK)
    assert rrse < CLOSE
    assert bool(result.model.state_space.integrators) == (condition == "integrator")


def test_a_series_is_forecast():
    noise = np.random.default_rng(0).normal(size=500)
    result = run({"y": 10 + lfilter([1, 0.6], [1, -1.6, 0.9], noise)}, QUICK, {})
    assert result.equations[0].metrics.training.one_step.rmse == pytest.approx(1, abs=0.07)


SMALL = wiener_hammerstein(200)


@pytest.mark.parametrize("name", ["state_space", "best"])
def test_a_resumed_job_ends_as_an_undisturbed_one_and_a_stopped_one_has_a_model(name):
    algorithm, whole = {"name": name, "effort": 0.1}, Recorder(checkpoints=True)
    result = run(SMALL, algorithm, {}, observer=whole)
    fractions = [report.fraction for report in whole.reports]
    assert fractions == sorted(fractions)
    resumed = Recorder(resume_from=whole.saved[-12])
    assert run(SMALL, algorithm, {}, observer=resumed) == result
    for patience in (0, len(fractions) - 20):
        stopped = run(SMALL, algorithm, {}, observer=Recorder(patience))
        assert stopped.stop_reason == "canceled"
        assert rmse(stopped.model) < FRESH["y"].std()


def test_threads_do_not_change_the_result():
    job = problem(saturating_plant(4200), QUICK, {})
    assert identify(job, threads=2) == identify(job)


def test_runs_keep_the_lowest_held_out_error():
    result = run(SMALL, QUICK | {"runs": 2}, {})
    runs = result.equations[0].search.runs
    assert (runs.counted, runs.structures) == (2, [])
    assert result.choice.held_out_rrse <= run(SMALL, QUICK, {}).choice.held_out_rrse
    assert run(SMALL, QUICK, {}, seed=runs.best_seed).model == result.model


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"candidates": {"degree": 2}}, "candidates.degree"),
        ({"estimator": {"name": "ridge"}}, "estimator"),
        ({"treatments": {"corners": True}}, "treatments.corners"),
        ({"treatments": {"continuation": False}}, "treatments.continuation"),
        ({"algorithm": {"name": "best"}, "candidates": {"terms": ["u(k)"]}}, "candidates.terms"),
        ({"preparation": {"decimate": 10}}, "data"),
    ],
)
def test_what_has_no_meaning_is_refused_by_name(options, field):
    job = replace(problem(SMALL, QUICK), options=JobOptions(**{"algorithm": QUICK} | options))
    with pytest.raises(InvalidInput) as refusal:
        check(job)
    assert refusal.value.field == field


def test_a_mass_with_friction_logged_in_a_loop_answers_pulses_that_it_never_saw():
    def logged(seed, pulses):
        rng, u, y, speed = np.random.default_rng(seed), np.zeros(6000), np.zeros(6000), 0.0
        wanted = lfilter([0.0004], [1, -1.96, 0.9604], np.repeat(rng.uniform(-1, 1, 20), 300))
        pushes = pulses * np.repeat(rng.choice([0, 0, 1, -1], 150), 40)
        for k in range(5999):
            u[k] = 8 * (wanted[k] - y[k]) - 18 * speed + pushes[k]
            speed += 0.002 * (u[k] - 8 * speed - 0.15 * np.tanh(speed / 0.002))
            y[k + 1] = y[k] + 0.3 * speed
        return {"u": u, "y": y.round(5)}

    model = run(logged(0, 0), QUICK | {"effort": 0.3}, {}, treatments={"integrator": True}).model
    pulsed = logged(1, 0.4)
    assert rmse(model, pulsed) < 0.02 * pulsed["y"].std()
