import numpy as np
import pytest

from narxis.core.data.record import Record
from narxis.core.job.identify import identify
from narxis.core.job.options import JobOptions
from narxis.core.job.problem import Problem
from narxis.core.model.export.table import prediction_csv
from narxis.core.model.predict import predict
from narxis.core.schema.prediction import PredictOptions
from testbed.true_models import CASES, coverage, fit


@pytest.mark.parametrize("system", ["S1", "S5", "coloured", "S2-oe", "S4-oe", "S2-both", "series"])
def test_95_percent_intervals_cover_92_to_98_percent_at_every_horizon(system):
    assert all(0.92 <= share <= 0.98 for share in coverage(system, runs=25))


def test_forecast_intervals_widen_as_theory_says():
    model = fit("series", 0, rows=20_000).model
    data = Record(CASES["series"].realise(1))
    prediction = predict(model, data, PredictOptions(forecast=4, interval=0.9))
    interval = prediction.forecast.intervals["y"]
    impulse = np.array([1, 1.5, 1.55, 1.275])
    theory = 2 * 1.645 * 0.1 * np.sqrt(np.cumsum(impulse**2))
    assert np.subtract(interval.upper, interval.lower) == pytest.approx(theory, rel=0.08)
    assert prediction.intervals["y"].lower[:2] == [None, None]
    assert prediction_csv(prediction).startswith("row,y,y lower,y upper\n0,,,\n")


def test_short_experiments_give_intervals_for_their_own_horizons():
    def experiments(seed):
        return Record(CASES["S2"].realise(seed, 4000), np.arange(8, 4000, 8))

    options = JobOptions(algorithm={"name": "frols"}, candidates={"terms": [*CASES["S2"].terms]})
    model, fresh = identify(Problem(experiments(0), options)).model, experiments(1)
    interval = predict(model, fresh, PredictOptions(interval=0.95)).intervals["y"]
    lower, upper = np.array([interval.lower, interval.upper], float).reshape(2, -1, 8)[..., 1:]
    measured = fresh.columns["y"].reshape(-1, 8)[:, 1:]
    assert 0.92 <= np.mean((lower <= measured) & (measured <= upper)) <= 0.98


def test_a_warning_says_when_the_measured_outputs_belie_the_interval():
    model, columns = fit("S4", 0).model, CASES["S4"].realise(1)
    options = PredictOptions(horizon=1, interval=0.95)
    assert predict(model, Record(columns), options).warnings == []
    columns["y"] += np.random.default_rng(0).normal(0, 0.2, 500)
    assert "inside the 95% interval" in predict(model, Record(columns), options).warnings[0]


@pytest.mark.parametrize("horizon", [None, 1, 5])
def test_a_changed_plant_is_reported_with_no_interval_asked_for(horizon):
    model, columns = fit("S2", 0).model, CASES["S2"].realise(1)
    options = PredictOptions(horizon=horizon)
    assert not any("changed" in one for one in predict(model, Record(columns), options).warnings)
    columns["y"] *= 1.3
    assert "has changed" in predict(model, Record(columns), options).warnings[-1]


def test_intervals_widen_where_an_input_leaves_its_training_range():
    model, columns = fit("S1", 0).model, CASES["S1"].realise(1)
    columns["u"] = columns["u"] / 2
    columns["u"][300] = 6
    interval = predict(model, Record(columns), PredictOptions(interval=0.95)).intervals["y"]
    widths = np.subtract(interval.upper[200:], interval.lower[200:])
    assert widths[101] > 10 * widths[99] and widths[-1] == pytest.approx(widths[99])


def test_a_forecast_of_a_growing_seasonal_series_is_covered():
    months = np.arange(144)
    shape = 1 + 0.2 * np.sin(np.pi * months / 6) + 0.1 * np.cos(np.pi * months / 3)
    y = 100 * 1.01**months * shape * np.random.default_rng(0).normal(1, 0.03, 144)
    past = Record({"y": y[:120]})
    model = identify(Problem(past, JobOptions(seed=0))).model
    interval = predict(model, past, PredictOptions(forecast=24, interval=0.95)).forecast.intervals[
        "y"
    ]
    assert np.mean((interval.lower <= y[120:]) & (y[120:] <= interval.upper)) >= 0.85
