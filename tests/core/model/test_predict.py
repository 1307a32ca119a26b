import csv
import io
import itertools
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from narxis.core.data.record import Record
from narxis.core.errors import InvalidInput, TooLarge
from narxis.core.kernels.transforms import fill_channel
from narxis.core.model.export.table import prediction_csv
from narxis.core.model.predict import Predictor, predict, predict_arrays
from narxis.core.schema.prediction import Prediction, PredictOptions
from tests.core.model import reference
from tests.core.model.reference import COUPLED, NOISY, SIMPLE, random_columns, typed

SERIES = ["y(k) = 0.2 + 1.2*y(k-1) - 0.5*y(k-2) + 0.4*e(k-1)"]
MODES = pytest.mark.parametrize("horizon", [None, 1, 4])


def run(model, columns, breaks=(), **options):
    record = Record(columns, np.array(breaks, np.int64))
    return predict_arrays(model, record, PredictOptions(**options))


def expected(model, columns, horizon):
    if horizon is None:
        return reference.free_run(model, columns, model.max_lag)
    return reference.steps_ahead(model, columns, horizon)


def part(columns, rows):
    return {name: column[rows] for name, column in columns.items()}


def assert_same(found, wanted, rows=slice(None)):
    for name, values in wanted.items():
        assert_allclose(found[name][rows], values, rtol=1e-11, atol=1e-12)


@pytest.mark.parametrize("equations", [SIMPLE, NOISY, COUPLED, SERIES, ["y(k) = 2*u(k) + 1"]])
@pytest.mark.parametrize("horizon", [None, 1, 2, 3, 7, 10**9])
def test_every_row_agrees_with_a_plain_loop(equations, horizon):
    model = typed(equations)
    columns = random_columns(model, 300 if horizon == 3 else 40)
    assert_same(run(model, columns, horizon=horizon).outputs, expected(model, columns, horizon))


def test_integer_columns_do_not_truncate_the_run():
    model = typed(["y(k) = 0.5*y(k-1) + 0.25*u(k-1)"])
    columns = {"u": np.array([1, 1, 0, 1]), "y": np.array([1, 0, 0, 0])}
    assert run(model, columns).outputs["y"][1:].tolist() == [0.75, 0.625, 0.3125]


@MODES
def test_warm_up_rows_are_null_and_never_scored(horizon):
    model = typed(SIMPLE)
    columns = random_columns(model, 60)
    prediction = predict(model, Record(columns), PredictOptions(warmup=20, horizon=horizon))
    assert prediction.outputs["y"][:20] == [None] * 20
    errors = columns["y"][20:] - prediction.outputs["y"][20:]
    rmse = np.sqrt(np.mean(errors**2))
    assert prediction.metrics["y"].rmse == pytest.approx(rmse)
    assert prediction.metrics["y"].rrse == pytest.approx(rmse / columns["y"][20:].std())


def test_a_free_run_needs_no_outputs_after_the_warm_up():
    model = typed(COUPLED)
    columns = random_columns(model, 50)
    wanted = reference.free_run(model, columns, 10)
    columns["a"][10:] = columns["b"][10:] = np.nan
    predicted = run(model, columns, warmup=10)
    assert_same(predicted.outputs, wanted)
    assert predicted.metrics["a"].rmse is None


def test_a_missing_output_does_not_interrupt_a_free_run():
    model = typed(SIMPLE)
    columns = random_columns(model, 50)
    wanted = expected(model, columns, None)
    columns["y"][20] = np.nan
    predicted = run(model, columns)
    assert_same(predicted.outputs, wanted)
    assert predicted.metrics["y"].rmse > 0


def test_n_step_predictions_reach_n_rows_past_the_last_output():
    model = typed(NOISY)
    columns = random_columns(model, 40)
    wanted = expected(model, columns, 5)["y"]
    columns["y"][30:] = wanted[35:] = np.nan
    assert_same(run(model, columns, horizon=5).outputs, {"y": wanted})


@MODES
def test_signals_that_the_model_does_not_read_may_be_absent(horizon):
    model = typed(["y(k) = 2*u(k-1) + 0.5*e(k-1)"], inputs=["u", "unused"])
    outputs = run(model, {"u": np.arange(6.0)}, horizon=horizon).outputs
    assert_same(outputs, {"y": [np.nan, 0, 2, 4, 6, 8]})


@MODES
def test_no_lag_reaches_across_a_gap_or_between_experiments(horizon):
    model = typed(COUPLED)
    columns = random_columns(model, 70)
    columns["u"][20] = np.nan
    outputs = run(model, columns, breaks=[45, 47], horizon=horizon).outputs
    for rows in (slice(0, 20), slice(21, 45), slice(47, 70)):
        assert_same(outputs, expected(model, part(columns, rows), horizon), rows)
    assert np.isnan(outputs["a"][[20, 45, 46]]).all()


def test_one_step_predictions_start_afresh_after_a_missing_output():
    model = typed(NOISY)
    columns = random_columns(model, 40)
    columns["y"][15] = np.nan
    outputs = run(model, columns, horizon=1).outputs
    assert_same(outputs, expected(model, part(columns, slice(16, 40)), 1), slice(16, 40))


@MODES
def test_initial_samples_stand_in_for_the_warm_up(horizon):
    model = typed(SIMPLE)
    columns = random_columns(model, 30)
    # y is read two rows back and u three, and no more than that is asked for.
    initial = {"y": columns["y"][1:3].tolist(), "u": columns["u"][:3].tolist()}
    outputs = run(model, part(columns, slice(3, None)), initial=initial, horizon=horizon).outputs
    assert_same(outputs, part(expected(model, columns, horizon), slice(3, None)))


def test_with_initial_samples_the_output_column_may_be_absent():
    model = typed(["y(k) = 0.5*y(k-1) + u(k)"])
    outputs = run(model, {"u": np.ones(3)}, initial={"y": [4.0]}, warmup=0).outputs
    assert outputs["y"].tolist() == [3, 2.5, 2.25]


def test_longer_initial_samples_give_the_noise_terms_their_residuals():
    model = typed(NOISY)
    columns = random_columns(model, 30)
    initial = {name: column[:10].tolist() for name, column in columns.items()}
    outputs = run(model, part(columns, slice(10, None)), initial=initial, horizon=1).outputs
    assert_same(outputs, part(expected(model, columns, 1), slice(10, None)))


def test_a_free_run_asks_for_no_history_of_the_noise():
    model = typed(["y(k) = 0.5*y(k-1) + u(k) + e(k-4)"])
    outputs = run(model, {"u": np.ones(3), "y": np.array([4, np.nan, np.nan])}, warmup=1).outputs
    assert outputs["y"][1:].tolist() == [3, 2.5]


@MODES
def test_a_forecast_starts_from_the_last_measured_state_and_residual(horizon):
    model = typed(SERIES)
    columns = random_columns(model, 20)
    longer = {"y": np.append(columns["y"], np.zeros(3))}
    wanted = [reference.steps_ahead(model, longer, step + 1)["y"][20 + step] for step in range(3)]
    prediction = predict(model, Record(columns), PredictOptions(forecast=3, horizon=horizon))
    assert len(prediction.outputs["y"]) == 20
    assert prediction.forecast.outputs["y"] == pytest.approx(wanted)


@MODES
def test_a_forecast_needs_only_the_warm_up(horizon):
    model = typed(["y(k) = 2*y(k-1)"])
    outputs = run(model, {"y": np.ones(1)}, forecast=3, horizon=horizon).outputs
    assert_same(outputs, {"y": [np.nan, 2, 4, 8]})


@pytest.mark.parametrize("horizon", [None, 30])
def test_a_run_that_diverges_says_where_and_holds_no_zeros_or_nan(horizon):
    model = typed(["y(k) = 10*y(k-1)"])
    prediction = predict(model, Record({"y": np.full(50, 2.0)}), PredictOptions(horizon=horizon))
    assert prediction.diverged_at == 7
    assert prediction.outputs["y"] == [None, 20, 200, 2e3, 2e4, 2e5, 2e6] + [None] * 43
    assert prediction.metrics["y"].rmse is None
    assert "row 7" in prediction.warnings[0]
    assert Prediction.model_validate(json.loads(prediction.model_dump_json())) == prediction


def test_a_later_experiment_still_runs_after_one_has_diverged():
    model = typed(["y(k) = y(k-1)^2"])
    predicted = run(model, {"y": np.repeat([3.0, 0.5], 10)}, breaks=[10])
    assert predicted.diverged_at == 4
    assert predicted.outputs["y"][11] == 0.25


@pytest.mark.parametrize("ranges", [{}, {"y": (0, 4e9)}])
def test_a_run_from_rest_to_a_large_level_has_not_diverged(ranges):
    model = typed(["y(k) = 0.5*y(k-1) + 1e9*u(k)"], ranges=ranges)
    predicted = run(model, {"u": np.ones(60)}, initial={"y": [1e-9]})
    assert predicted.diverged_at is None
    assert predicted.outputs["y"][-1] == pytest.approx(2e9)


def test_an_input_outside_its_training_range_gets_a_notice():
    model = typed(SIMPLE, ranges={"u": (-1, 1)})
    columns = random_columns(model, 30)
    assert run(model, columns).warnings == []
    columns["u"][[7, 9]] = 1.5, -1.2
    predicted = run(model, columns)
    assert predicted.out_of_range == {"u": 2}
    assert "from row 7" in predicted.warnings[0]


def test_decimation_is_repeated_and_its_rows_and_period_are_reported():
    preparation = {"decimate": 3, "anti_alias": False}
    model = typed(SIMPLE, preparation=preparation, sample_period=0.3)
    columns = random_columns(model, 60)
    prediction = predict(model, Record(columns, sample_period=0.1), PredictOptions())
    assert prediction.rows == list(range(0, 60, 3))
    assert prediction.sample_period == pytest.approx(0.3)
    wanted = expected(model, part(columns, slice(None, None, 3)), None)
    assert prediction.outputs["y"][3:] == pytest.approx(wanted["y"][3:])
    assert prediction_csv(prediction).splitlines()[2] == "3,"


@pytest.mark.parametrize(
    ("change", "options", "field", "words"),
    [
        ({}, {"warmup": 2}, "warmup", "3 rows of history"),
        ({}, {"warmup": 20}, "data", "None of the 20 rows"),
        ({"u": None}, {}, "data", "no column 'u'"),
        ({"y": None}, {}, "data", "no column 'y'"),
        ({"y": np.full(20, np.nan)}, {}, "data", "measured"),
        ({"u": np.full(20, np.nan)}, {"horizon": 2}, "data", "measured"),
        ({"u": np.full(20, np.inf)}, {}, "data", "infinite"),
        ({}, {"initial": {"y": [0, 0], "u": [0]}}, "initial", "'u' at lag 3"),
        ({}, {"initial": {"z": [0]}}, "initial", "no signal 'z'"),
        ({}, {"forecast": 2}, "forecast", "future values"),
        ({}, {"interval": 0.9}, "interval", "Refit"),
    ],
)
def test_bad_input_names_its_cause(change, options, field, words):
    model = typed(SIMPLE)
    columns = {n: c for n, c in (random_columns(model, 20) | change).items() if c is not None}
    with pytest.raises(InvalidInput, match=words) as caught:
        run(model, columns, **options)
    assert caught.value.field == field


def test_work_and_replies_past_the_limits_are_refused():
    model = typed(["y(k) = 0.5*y(k-1)"])
    with pytest.raises(TooLarge, match="horizon"):
        run(model, {"y": np.zeros(200_000)}, horizon=100_000)
    with pytest.raises(TooLarge, match="numbers"):
        predict(model, Record({"y": np.broadcast_to(0.0, 10_000_001)}), PredictOptions())


def test_csv_keeps_every_digit_and_no_name_becomes_a_formula():
    model = typed(['`=HYPERLINK("x"),1`(k) = 0.1*`=HYPERLINK("x"),1`(k-1)', "row(k) = 2"])
    columns = {model.outputs[0]: np.array([1 / 3, 0])}
    prediction = predict(model, Record(columns), PredictOptions(forecast=1))
    header, *lines = csv.reader(io.StringIO(prediction_csv(prediction)))
    assert header == ["row", '\'=HYPERLINK("x"),1', "row"]
    assert lines[0] == ["0", "", ""]
    assert [[float(cell) for cell in line] for line in lines[1:]] == [
        [1, 0.1 * (1 / 3), 2],
        [2, 0, 2],
    ]


@pytest.mark.parametrize("equations", [SIMPLE, COUPLED, SERIES])
def test_scattered_gaps_give_what_each_unbroken_piece_gives_alone(equations):
    model = typed(equations)
    for seed in range(20):
        rng, columns = np.random.default_rng(seed), random_columns(model, 60, seed)
        breaks, horizon = np.unique(rng.integers(1, 60, 4)), [None, 1, 2, 9][seed % 4]
        if model.inputs:
            columns["u"][rng.integers(0, 60, 3)] = np.nan
        wanted = {name: np.full(60, np.nan) for name in model.outputs}
        for start, stop in Record(columns, breaks).stretches(list(columns)):
            if stop - start > model.max_lag:
                piece = expected(model, part(columns, slice(start, stop)), horizon)
                for name in model.outputs:
                    wanted[name][start:stop] = piece[name]
        assert_same(run(model, columns, breaks, horizon=horizon).outputs, wanted)


def test_a_predictor_keeps_nothing_of_one_run_for_the_next():
    model = typed(NOISY)
    predictor, first = Predictor(model), random_columns(model, 50)
    later = {name: column[::-1][:30] for name, column in first.items()}
    for columns, horizon in itertools.product((first, later, first), (None, 1, 4)):
        found = predictor.arrays(Record(columns), PredictOptions(horizon=horizon))
        assert_same(found.outputs, expected(model, columns, horizon))


def test_read_only_and_strided_columns_need_no_kernels_of_their_own():
    model = typed(SIMPLE)
    columns = random_columns(model, 40)
    run(model, columns)
    compiled = len(fill_channel.signatures)
    strided = {name: column[::2] for name, column in columns.items()}
    for unusual in (strided, {name: np.frombuffer(c.tobytes()) for name, c in columns.items()}):
        assert_same(run(model, unusual).outputs, expected(model, unusual, None))
    assert len(fill_channel.signatures) == compiled
