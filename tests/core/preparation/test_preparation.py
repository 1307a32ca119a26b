from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter, resample_poly

from narxis.core.data.record import Record
from narxis.core.errors import InvalidInput, TooLarge
from narxis.core.job.identify import identify
from narxis.core.job.options import JobOptions
from narxis.core.job.problem import Problem
from narxis.core.job.refit import refit_options
from narxis.core.model.predict import predict
from narxis.core.preparation.steps import prepare_for_prediction, prepare_for_training
from narxis.core.schema.prediction import PredictOptions
from narxis.core.schema.preparation import Preparation
from tests.support import coefficients, problem, run

NOISE = np.random.default_rng(0).normal(size=1000)


def prepared(y, time=None, breaks=(), **steps):
    stamps = None if time is None else np.array(time, float)
    record = Record({"y": np.array(y, float)}, np.array(breaks, np.int64), time=stamps)
    return prepare_for_training(record, None, Preparation(**steps), []).training


def test_a_jump_in_time_becomes_a_break():
    record = prepared(range(6), [0, 2, 4, 8, 10, 12])
    assert (record.breaks.tolist(), record.sample_period) == ([3], 2)


@pytest.mark.parametrize(
    "time", [[0, 1, 2.3, 3, 4], [0, 1, 1, 2, 3], [0, 2, 1, 3, 4], [4, 3, 2, 1, 0]]
)
def test_uneven_stamps_are_refused_unless_resampling_is_asked_for(time):
    ramp = 2 * np.array(time)
    with pytest.raises(InvalidInput, match=r"at row \d.*preparation.resample"):
        prepared(ramp, time)
    record = prepared(ramp, time, resample=1)
    assert_allclose(record.columns["y"], 2 * np.arange(max(time) + 1))
    assert (record.breaks.size, record.sample_period) == (0, 1)


def test_decimation_without_a_filter_keeps_every_nth_row_of_each_experiment():
    record = prepared(range(12), breaks=[7], decimate=3, anti_alias=False)
    assert (record.columns["y"].tolist(), record.breaks.tolist()) == ([0, 3, 6, 7, 10], [3])


def test_the_zero_phase_filter_agrees_with_scipy():
    expected = resample_poly(NOISE, 1, 5, window="hamming", padtype="antireflect")
    assert_allclose(
        prepared(NOISE, decimate=5, filter="zero_phase").columns["y"], expected, atol=1e-12
    )


@pytest.mark.parametrize("steps", [{"decimate": 10}, {"resample": 10}])
@pytest.mark.parametrize(("filter", "delay"), [("low_pass", 15.3), ("zero_phase", 0)])
def test_the_filter_removes_what_would_alias(steps, filter, delay):
    time = np.arange(3000)
    slow, fast = np.sin(time / 100), np.sin(0.6 * time)
    filtered, raw = (
        prepared(slow + fast, time, anti_alias=on, filter=filter, **steps) for on in (True, False)
    )
    assert abs(filtered.columns["y"] - np.sin((time[::10] - delay) / 100))[10:-10].max() < 0.01
    assert abs(raw.columns["y"] - slow[::10]).max() > 0.9
    assert filtered.sample_period == raw.sample_period == 10


def test_the_filter_reaches_across_no_boundary_or_missing_sample():
    levels = np.repeat([1.0, 50.0, np.nan, -7.0], [20, 20, 4, 20])
    expected = np.repeat([1.0, 50.0, np.nan, -7.0], [5, 5, 1, 5])
    assert_array_equal(prepared(levels, breaks=[20], decimate=4).columns["y"], expected)


def test_nothing_of_the_test_rows_reaches_the_training_rows():
    steps = Preparation(decimate=4, test_fraction=0.2)
    spoilt = np.where(np.arange(1000) < 800, NOISE, 1e9)
    (training, test, _), (other, _, _) = (
        prepare_for_training(Record({"y": y}), None, steps, []) for y in (NOISE, spoilt)
    )
    assert (training.rows, test.rows) == (200, 50)
    assert_array_equal(training.columns["y"], other.columns["y"])


def test_resampling_bridges_no_long_gap_and_no_restart_of_the_clock():
    time = [*range(8), *range(10**9, 10**9 + 8), *range(8)]
    levels = np.repeat([1.0, 2.0, 3.0], 8)
    record = prepared(levels, time, resample=0.5)
    assert_array_equal(record.columns["y"], np.repeat([1.0, 2.0, 3.0], 15))
    assert record.breaks.tolist() == [15, 30]


def test_resampling_interpolates_each_signal_between_its_own_samples():
    y = [np.nan, 2, np.nan, 6, np.nan, np.nan, np.nan, 14, np.nan]
    found = prepared(y, range(9), resample=1, max_gap=3).columns["y"]
    assert_array_equal(found, [np.nan, 2, 4, 6, np.nan, np.nan, np.nan, 14, np.nan])


@pytest.mark.parametrize(
    ("time", "steps", "error", "cause"),
    [
        (None, {"resample": 1}, InvalidInput, "needs a time column"),
        ([5] * 4, {"resample": 1}, InvalidInput, "never advances"),
        (range(4), {"resample": 1e-9}, TooLarge, "nearer"),
        (range(4), {"resample": 1e-320}, TooLarge, "nearer"),
        (None, {"test_fraction": 0.01}, InvalidInput, "none of the 4 rows"),
    ],
)
def test_a_preparation_that_cannot_be_done_says_why(time, steps, error, cause):
    with pytest.raises(error, match=cause):
        prepared(range(4), time, **steps)


def test_test_data_and_a_test_fraction_exclude_each_other():
    record = Record({"y": NOISE})
    with pytest.raises(InvalidInput, match="not both"):
        prepare_for_training(record, record, Preparation(test_fraction=0.2), [])


def gain(period, u=NOISE):
    return Record({"u": u, "y": 2 * u}, time=100 + period * np.arange(u.size))


def model_of_gain(**steps):
    options = {
        "candidates": {"terms": ["u(k)"]},
        "algorithm": {"name": "frols"},
        "preparation": steps,
    }
    return identify(Problem(gain(0.1), JobOptions(**options))).model


def test_predict_repeats_the_decimation_and_says_which_rows_it_is_for():
    found = predict(model_of_gain(decimate=4, test_fraction=0.5), gain(0.1), PredictOptions())
    assert (found.rows, found.sample_period) == (list(range(0, 1000, 4)), 0.4)
    assert_allclose(found.outputs["y"], 2 * prepared(NOISE, decimate=4).columns["y"])


def test_a_resampling_model_takes_data_at_any_rate():
    found = prepare_for_prediction(gain(0.05, NOISE[:13]), model_of_gain(resample=0.2))
    assert found.rows.tolist() == [0, 4, 8, 12]
    assert_allclose(found.time, [100, 100.2, 100.4, 100.6])


def test_data_at_another_rate_than_the_training_data_is_refused():
    model = model_of_gain(decimate=2)
    with pytest.raises(InvalidInput, match=r"period of 0.2 s.*had 0.1 s"):
        prepare_for_prediction(gain(0.2), model)
    with pytest.raises(InvalidInput, match="period") as caught:
        prepare_for_training(gain(0.1), gain(0.2), Preparation(), [])
    assert caught.value.field == "test_data"
    assert prepare_for_prediction(Record(gain(0.2).columns), model).record.rows == 500


@pytest.mark.parametrize(("hold", "offset"), [(10, 0), (30, 4), (25, 0)])
def test_a_held_input_gains_no_feedthrough_from_decimation(hold, offset):
    rng = np.random.default_rng(0)
    u = np.repeat(rng.uniform(-1, 1, 300), hold)[offset:]
    y = lfilter([0, 0.01], [1, -0.99], u) + rng.normal(0, 0.001, u.size)
    terms = {"terms": ["y(k-1)", "u(k)", "u(k-1)"]}
    result = run({"u": u, "y": y}, "frols", terms, preparation={"decimate": 10})
    assert result.model.preparation.filter == "hold"
    expected = {"y(k-1)": 0.99**10, "u(k)": 0, "u(k-1)": 1 - 0.99**10}
    assert coefficients(result) == pytest.approx(expected, abs=0.002)


def test_by_default_no_prediction_depends_on_a_later_sample():
    columns = {"u": NOISE, "y": lfilter([0, 0.1], [1, -0.9], NOISE)}
    model = run(columns, "frols", preparation={"decimate": 4}).model
    spoilt = {name: np.where(np.arange(1000) <= 600, x, 9.0) for name, x in columns.items()}
    first, second = (
        predict(model, Record(c), PredictOptions(horizon=1)) for c in (columns, spoilt)
    )
    assert model.preparation.filter == "low_pass"
    assert first.outputs["y"][:151] == second.outputs["y"][:151]


@pytest.mark.parametrize("period", [None, 0.5])
def test_a_model_trained_with_a_step_matches_new_data_to_its_rate(period):
    u = np.repeat(NOISE[:300], 2)
    raw = Record({"u": u, "y": lfilter([0, 0.1], [1, -0.9], u)}, sample_period=period)
    columns = {name: column[::2] for name, column in raw.columns.items()}
    thinned = Record(columns, sample_period=period and 2 * period, step=2)
    result = identify(replace(problem(thinned, "frols"), test_data=raw))
    assert result.equations[0].metrics.test.free_run.rrse < 1e-9
    for data in (raw, thinned, replace(thinned, step=1)):
        found = predict(result.model, data, PredictOptions())
        assert found.metrics["y"].rrse < 1e-9 and len(found.outputs["y"]) == 300
        assert bool(found.warnings) == (data is raw and period is None)
    again = identify(Problem(raw, refit_options(result.model)))
    assert coefficients(again) == pytest.approx({"y(k-1)": 0.81, "u(k-1)": 0.19})
    with pytest.raises(InvalidInput, match=r"one (rate|period) only"):
        other = replace(thinned, step=3, sample_period=period and 3 * period)
        predict(result.model, other, PredictOptions())
