import numpy as np
import pytest
from scipy.optimize import nnls

from narxis.core.errors import InvalidInput
from testbed import records
from testbed.systems import SYSTEMS
from tests.support import CUBIC, SMALL, Recorder, coefficients, noise_free, run

DATA = SYSTEMS["S4"].realise(0)
U, Y = DATA["u"], DATA["y"]
COLUMNS = {
    "y(k-2)": Y[:-2],
    "u(k-2)^2": U[:-2] ** 2,
    "y(k-1)*u(k-1)": Y[1:-1] * U[1:-1],
    "y(k-2)*u(k-2)^2": Y[:-2] * U[:-2] ** 2,
}
X, TARGET = np.column_stack(list(COLUMNS.values())), Y[2:]
NORMS = np.linalg.norm(X, axis=0)
RMS = NORMS / np.sqrt(TARGET.size)
BOUNDED = {"name": "bounded_least_squares"}
ESTIMATORS = [
    {"name": "ridge"},
    {"name": "total_least_squares"},
    {"name": "recursive_least_squares", "forgetting": 0.999},
    BOUNDED | {"lower": -1e30},
    {"name": "lms", "passes": 100, "step": 0.005},
]
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda one: one["name"])


def fit(estimator, data=DATA, **options):
    return run(data, "frols", {"terms": list(COLUMNS)}, estimator=estimator, **options)


def estimate(estimator, data=DATA):
    found = coefficients(fit(estimator, data))
    return np.array([found[name] for name in COLUMNS])


@each_estimator
def test_units_do_not_change_an_estimate(estimator):
    rescaled = estimate(estimator, {"u": U * 1e5, "y": Y * 1e-4})
    assert rescaled * [1, 1e14, 1e5, 1e10] == pytest.approx(estimate(estimator), rel=1e-7)


@each_estimator
def test_noise_free_data_gives_the_true_coefficients(estimator):
    assert estimate(estimator, noise_free("S4")) == pytest.approx([-0.5, 0.6, 0.7, -0.7], abs=1e-4)


@each_estimator
def test_an_estimator_follows_any_selector_and_fits_noise_terms(estimator):
    data = SYSTEMS["coloured"].realise(0, 1500)
    found = coefficients(run(data, "metamss", SMALL | {"noise_lags": 1}, estimator=estimator))
    assert found["e(k-1)"] == pytest.approx(0.8, abs=0.1)
    assert found["u(k-2)"] == pytest.approx(0.8, abs=0.05)


@each_estimator
def test_on_emps_an_estimate_is_close_or_says_that_it_is_not(estimator, shared):
    data = records.load("emps")
    least = run(data, "frols").equations[0].metrics.training.one_step.rmse
    result = run(data, "frols", estimator=estimator)
    close = result.equations[0].metrics.training.one_step.rmse < 3 * least
    assert close or "times the least possible" in result.warnings[0]


def test_ridge_solves_the_penalised_normal_equations():
    scaled = X / NORMS
    expected = np.linalg.solve(scaled.T @ scaled + 0.3 * np.eye(4), scaled.T @ TARGET) / NORMS
    assert estimate({"name": "ridge", "alpha": 0.3}) == pytest.approx(expected)


def test_ridge_without_a_penalty_has_the_errors_of_least_squares():
    ridge, plain = fit({"name": "ridge", "alpha": 0}), fit({"name": "least_squares"})
    for ours, theirs in zip(ridge.equations[0].terms, plain.equations[0].terms, strict=True):
        assert ours.std_error == pytest.approx(theirs.std_error)


def test_cross_validated_ridge_beats_least_squares_with_too_many_terms():
    terms = list(coefficients(run(DATA, {"name": "frols", "n_terms": 30}, CUBIC)))
    truth = dict(zip(COLUMNS, [-0.5, 0.6, 0.7, -0.7], strict=True))

    def miss(name):
        short = SYSTEMS["S4"].realise(1, 40)
        found = coefficients(run(short, "frols", {"terms": terms}, estimator={"name": name}))
        return sum((value - truth.get(term, 0)) ** 2 for term, value in found.items())

    assert miss("ridge") < miss("least_squares")


def test_total_least_squares_is_the_weakest_direction_of_the_scaled_data():
    size = np.linalg.norm(TARGET)
    weakest = np.linalg.svd(np.column_stack((X / NORMS, TARGET / size)), False)[2][-1]
    expected = -weakest[:4] / weakest[4] * size / NORMS
    assert estimate({"name": "total_least_squares"}) == pytest.approx(expected)


@pytest.mark.parametrize("forgetting", [1.0, 0.99, 0.8])
def test_recursive_least_squares_matches_the_covariance_recursion(forgetting):
    weights, covariance = np.zeros(4), 0.1 * np.eye(4)
    for row, value in zip(X / RMS, TARGET, strict=True):
        gain = covariance @ row / (forgetting + row @ covariance @ row)
        weights += gain * (value - row @ weights)
        covariance = (covariance - np.outer(gain, row @ covariance)) / forgetting
        covariance = (covariance + covariance.T) / 2
    options = {"forgetting": forgetting, "initial_covariance": 0.1}
    assert estimate({"name": "recursive_least_squares"} | options) == pytest.approx(weights / RMS)


def test_forgetting_follows_a_drift_and_survives_an_input_at_rest():
    u, v = np.random.default_rng(0).normal(size=(2, 12_000))
    v[1000:] = 0
    y = np.roll(np.where(np.arange(u.size) < 6000, 1, 2) * u + 3 * v, 1)
    estimator = {"name": "recursive_least_squares", "forgetting": 0.9}
    terms, signals = {"terms": ["u(k-1)", "v(k-1)"]}, {"outputs": ["y"], "inputs": ["u", "v"]}
    found = coefficients(
        run({"u": u, "v": v, "y": y}, "frols", terms, estimator=estimator, **signals)
    )
    assert found["u(k-1)"] == pytest.approx(2)
    assert found["v(k-1)"] == pytest.approx(3, abs=0.1)


def test_a_lower_bound_of_zero_is_non_negative_least_squares():
    assert estimate(BOUNDED | {"lower": 0}) == pytest.approx(nnls(X, TARGET)[0])


def test_signs_bounds_and_fixed_values_hold_and_the_rest_is_refitted():
    bounds = {"u(k-2)^2": [None, 0.5], "u(k-1)*y(k-1)": [0.1, 0.1]}
    estimator = BOUNDED | {"signs": {"y(k-2)": "positive"}, "bounds": bounds}
    rest = np.linalg.lstsq(X[:, 3:], TARGET - X[:, :3] @ [0, 0.5, 0.1])[0]
    assert estimate(estimator).tolist() == [0, 0.5, 0.1, pytest.approx(rest[0])]
    errors = [term.std_error is not None for term in fit(estimator).equations[0].terms]
    assert errors == [False, False, False, True]


def test_an_output_can_have_limits_of_its_own():
    estimator = BOUNDED | {"upper": 0.1, "outputs": {"z": {"upper": 0.2}}}
    signals = {"outputs": ["y", "z"], "inputs": ["u"]}
    result = run(DATA | {"z": Y}, "frols", {"terms": ["u(k-2)^2"]}, estimator=estimator, **signals)
    assert [coefficients(result, output)["u(k-2)^2"] for output in (0, 1)] == [0.1, 0.2]


def test_a_limit_on_a_term_that_was_not_selected_is_pointed_out():
    assert "u(k-7)" in fit(BOUNDED | {"signs": {"u(k-7)": "negative"}}).warnings[0]


@pytest.mark.parametrize(
    ("limits", "field"),
    [
        ({"lower": 1, "upper": 0}, "estimator.lower"),
        ({"bounds": {"y(k-2)": [1, 0]}}, "estimator.bounds"),
        ({"bounds": {"y(k-2)": [1, 2]}, "signs": {"y(k-2)": "negative"}}, "estimator.bounds"),
        ({"signs": {"w(k-1)": "positive"}}, "estimator.signs"),
        ({"outputs": {"u": {}}}, "estimator.outputs"),
    ],
)
def test_impossible_limits_are_refused_by_field(limits, field):
    with pytest.raises(InvalidInput) as refusal:
        fit(BOUNDED | limits)
    assert refusal.value.field == field


@pytest.mark.parametrize("sign", ["none", "error", "regressor", "both"])
@pytest.mark.parametrize("normalised", [False, True])
@pytest.mark.parametrize("leakage", [0, 0.1])
def test_each_lms_variant_matches_its_textbook_update(sign, normalised, leakage):
    weights, size = np.zeros(4), np.sqrt(np.mean(TARGET**2))
    for row, value in [*zip(X / RMS, TARGET / size, strict=True)] * 2:
        error = value - row @ weights
        direction = np.sign(row) if sign in ("regressor", "both") else row
        update = 0.01 * (np.sign(error) if sign in ("error", "both") else error) * direction
        weights *= 1 - 0.01 * leakage
        weights += update / (1e-6 + direction @ row) if normalised else update
    options = {"sign": sign, "normalised": normalised, "leakage": leakage, "step": 0.01}
    assert estimate({"name": "lms", "passes": 2} | options) == pytest.approx(weights * size / RMS)


def test_lms_that_diverges_or_is_stopped_says_so_and_keeps_least_squares():
    diverged = fit({"name": "lms", "normalised": False, "step": 1.9})
    stopped = fit({"name": "lms"}, observer=Recorder(patience=0))
    assert "diverged" in diverged.warnings[0]
    assert "cut short" in stopped.warnings[0]
    assert coefficients(diverged) == coefficients(stopped) == coefficients(fit(None))


def test_the_robust_estimator_is_not_moved_by_spikes_that_ruin_least_squares():
    columns = SYSTEMS["S2"].realise(0)
    terms = {"terms": sorted(SYSTEMS["S2"].terms)}
    clean = coefficients(run(columns, "frols", terms))
    columns["y"][[40, 41, 200, 330, 450]] += [5, -7, 30, 4, -999]
    robust = coefficients(run(columns, "frols", terms, estimator={"name": "robust"}))
    assert robust == pytest.approx(clean, abs=0.005)
    assert abs(coefficients(run(columns, "frols", terms))["y(k-1)"]) < 0.1
