"""The default job on data as plants log it. These fail when its accuracy falls."""

import numpy as np
import pytest
from scipy.signal import lfilter

from narxis.core.data.record import Record
from narxis.core.errors import InvalidInput
from narxis.core.model.insight import InsightOptions, insight
from narxis.core.model.predict import predict_arrays
from narxis.core.schema.prediction import PredictOptions
from testbed.log_scores import scored
from testbed.logs import log
from tests.support import coefficients, names, run

BRIEF = {"name": "auto", "effort": 0.2}


def found(result):
    return {finding.kind: finding for finding in result.data_check.findings}


def verdict(result):
    return result.equations[0].validation.verdict


def steps(seed, rows=1500, hold=8):
    return np.repeat(np.random.default_rng(seed).uniform(-1, 1, rows), hold)[:rows]


def lag(u, pole=0.9):
    return lfilter([0, 1 - pole], [1, -pole], u)


def noise(std, rows=1500):
    return np.random.default_rng(99).normal(0, std, rows)


@pytest.mark.parametrize(
    ("plant", "condition", "kind", "most"),
    [
        ("tank", "clean", None, 0.02),
        ("soft sensor", "clean", None, 0.03),
        ("oven", "real pulses", None, 0.03),
        ("bent gain", "feedback", "feedback", 0.06),
        ("feedthrough", "feedback", "feedback", 0.06),
        ("resonant", "drift", "drift", 0.04),
        ("bilinear", "dropouts + spikes", "outliers", 0.02),
        ("delayed", "early step", "weak_excitation", 0.06),
        ("inverse response", "two levels", "weak_excitation", 0.03),
        ("oven", "spikes + long dead time", "dead_time", 0.04),
        ("first order", "saturation", "saturation", 0.03),
        ("resonant", "dead band", "dead_band", 0.04),
    ],
)
def test_the_model_is_close_to_the_truth_and_says_what_was_done(plant, condition, kind, most):
    result, rrse, _ = scored(plant, condition, 1)
    assert rrse < most
    assert kind is None or found(result)[kind].action


def test_a_saturation_comes_out_as_its_corners():
    u = np.random.default_rng(0).uniform(-1, 1, 1500)
    result = run({"u": u, "y": lag(u.clip(-0.5, 0.4)) + noise(0.001)}, BRIEF, {})
    factors = [factor for term in result.equations[0].terms for factor in term.factors]
    assert sorted(f.offset for f in factors if f.transform) == pytest.approx([-0.5, 0.4], abs=0.005)
    assert all(len(term.factors) <= 1 for term in result.equations[0].terms)
    assert {factor.power for factor in factors} == {1} and "saturation" in found(result)


def test_a_loop_with_no_setpoint_change_is_called_unidentifiable():
    result = run(log("first order", "no setpoint change", 0).logged, BRIEF, {})
    assert verdict(result) == "poor" and "u(k)" not in names(result)
    assert "cannot be identified" in result.equations[0].validation.summary


def test_an_unstable_plant_is_identified_inside_its_loop():
    setpoint, e, (u, y) = steps(0, hold=50), noise(0.05), np.zeros((2, 1500))
    for k in range(1, 1500):
        y[k] = 1.05 * y[k - 1] + 0.2 * u[k - 1] + e[k]
        u[k] = 2 * (setpoint[k] - y[k])
    result = run({"u": u, "y": y}, BRIEF, {})
    assert coefficients(result) == pytest.approx({"y(k-1)": 1.05, "u(k-1)": 0.2}, abs=0.01)
    validation = result.equations[0].validation
    assert (validation.verdict, validation.expected_error.horizon) == ("fair", 1)


@pytest.mark.parametrize("direct", [0.5, -0.5])
@pytest.mark.parametrize("hold", [1, 8])
def test_true_feedthrough_is_no_feedback(direct, hold):
    u = steps(0, hold=hold)
    result = run({"u": u, "y": lfilter([direct, 0.9], [1, -0.6], u) + noise(0.02)}, BRIEF, {})
    assert coefficients(result)["u(k)"] == pytest.approx(direct, abs=0.01)
    assert "feedback" not in found(result)


def test_a_drifting_plant_is_predicted_at_its_last_level_with_intervals_that_allow_for_more():
    u = steps(0)
    result = run({"u": u, "y": lag(u) + noise(0.02) + np.linspace(0, 1, 1500)}, BRIEF, {})
    curve = insight(result.model, InsightOptions(low=0, high=0, points=1)).curves[0]
    assert (curve.gains["y"][0], curve.outputs["y"][0]) == pytest.approx((1, 1), abs=0.02)
    assert result.model.equations[0].error_growth.beyond > 0.5 and verdict(result) == "fair"


def test_an_integrator_has_a_pole_at_1_no_gain_and_intervals_that_keep_widening():
    columns = log("first order", "integrator", 1).logged
    result = run(columns, BRIEF, {})
    poles = sum(c for name, c in coefficients(result).items() if "y(" in name)
    assert poles == pytest.approx(1, abs=1e-12) and "drift" not in found(result)
    assert insight(result.model, InsightOptions(points=2)).curves[0].gains["y"] == [None, None]
    run_ = predict_arrays(result.model, Record(columns), PredictOptions(interval=0.95))
    assert run_.half_widths["y"][-1] > run_.half_widths["y"][1000]


@pytest.mark.parametrize("before", [2, 5, 15])
def test_one_early_step_gives_the_first_order_model(before):
    u = np.where(np.arange(200) < before, 0.0, 50.0)
    result = run({"u": u, "y": 21 + 0.6 * lag(u, 0.95)}, "auto", {})
    curve = insight(result.model, InsightOptions(points=1)).curves[0]
    assert (curve.gains["y"][0], curve.poles[0][0].real) == pytest.approx((0.6, 0.95))
    assert result.choice.size == 3 and verdict(result) == "fair"


def test_no_term_holds_a_two_level_input_twice():
    result = run(log("bent gain", "two levels", 0).logged, BRIEF, {})
    for model in [result.model, *(other.model for other in result.choice.runners_up)]:
        for term in model.equations[0].terms:
            assert sum(factor.power for factor in term.factors if factor.signal == "u") <= 1


@pytest.mark.parametrize("bounds", [{}, {"output_lags": 100}])
def test_a_long_season_is_found_and_forecast(bounds):
    shape = np.random.default_rng(0).normal(size=96)
    y = np.resize(shape, 1500) + noise(0.2)
    result = run({"y": y}, BRIEF, bounds)
    forecast = predict_arrays(result.model, Record({"y": y}), PredictOptions(forecast=96))
    assert found(result)["season"].periods == [96]
    assert np.std(forecast.outputs["y"][1500:] - np.resize(shape, 1596)[1500:]) < 0.25


def test_a_product_at_long_lags_that_the_user_allows_is_found():
    u = steps(0, hold=1)
    y = 0.5 * np.roll(u, 1) + 0.4 * np.roll(u, 30) * np.roll(u, 37) + noise(0.02)
    assert names(run({"u": u, "y": y}, BRIEF, {"input_lags": 40})) == {"u(k-1)", "u(k-30)*u(k-37)"}


def test_a_chaotic_plant_is_judged_over_the_horizon_that_it_allows():
    u, y = steps(0, 600, 1), np.zeros(600)
    for k in range(2, 600):
        y[k] = 1 - 1.3 * y[k - 1] ** 2 + 0.3 * y[k - 2] + 0.03 * u[k - 1]
    result = run({"u": u, "y": y + noise(0.002, 600)}, BRIEF, {})
    assert names(result) == {"1", "y(k-1)^2", "y(k-2)", "u(k-1)"}
    assert "short_horizon" in found(result) and verdict(result) != "poor"
    assert 2 <= result.equations[0].validation.expected_error.horizon <= 32


def test_each_output_gets_its_own_treatment_and_an_idle_input_is_named():
    u1, u2, idle = steps(0), steps(1, hold=13), steps(2, hold=1)
    y1 = lag(u1) + lag(np.append(np.zeros(40), u2[:-40])) + np.linspace(0, 1, 1500) + noise(0.02)
    y2 = lag(u2, 0.7) + noise(0.02)[::-1]
    y2[[100, 500, 900]] = -999
    result = run({"u1": u1, "u2": u2, "u3": idle, "y1": y1, "y2": y2}, BRIEF, {})
    assert {kind: finding.signals for kind, finding in found(result).items()} == {
        "dead_time": ["u2", "y1"],
        "drift": ["y1"],
        "outliers": ["y2"],
        "unused_input": ["u3"],
    }
    assert names(result, 1) == {"y2(k-1)", "u2(k-1)"}
    assert [equation.validation.verdict for equation in result.equations] == ["fair", "good"]


@pytest.mark.parametrize(
    ("estimator", "fit"), [("ridge", "one-step"), ("simulation_error", "free-run")]
)
def test_coupled_equations_honour_the_estimator(estimator, fit):
    u = steps(0, 600)
    y1 = lag(u + noise(0.5, 600), 0.5)
    columns = {"u": u, "y1": y1, "y2": lag(y1, 0.7) + noise(0.002, 600)[::-1]}
    bounds = {"degree": 1}
    result = run(columns, BRIEF, bounds, estimator={"name": estimator})
    routes = [result.choice.route, *(other.route for other in result.choice.runners_up)]
    assert all(route.endswith(f"{fit} fit") for route in routes) and not result.warnings
    assert any(route.startswith("coupled") for route in routes)


def test_a_named_selector_reports_and_treats_only_when_told_to():
    u = steps(0)
    columns = {"u": u, "y": lag(u) + noise(0.002)}
    columns["y"][700:703] = -999
    plain, forced = (run(columns, "frols", treatments={"outliers": on}) for on in (None, True))
    assert found(plain)["outliers"].action.startswith("Nothing") and verdict(plain) == "poor"
    assert found(forced)["outliers"].rows == [700, 701, 702]
    assert forced.equations[0].metrics.training.free_run.rrse < 0.02
    with pytest.raises(InvalidInput, match="auto") as caught:
        run(columns, "frols", treatments={"season": True})
    assert caught.value.field == "treatments.season"


def test_a_treatment_can_be_turned_off_or_forced():
    columns = log("first order", "drift", 1).logged
    untreated = run(columns, BRIEF, {"degree": 1}, treatments={"drift": False})
    assert found(untreated)["drift"].action == "Nothing: treatments.drift is off."
    assert untreated.model.ranges["y"] == (columns["y"].min(), columns["y"].max())
    u = steps(0)
    forced = run({"u": u, "y": lag(u) + u}, BRIEF, {"degree": 1}, treatments={"feedback": True})
    assert not any("u(k)" in name for name in names(forced))
