"""The library and the client take the same data, and refuse the same mistakes."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import narxis
from narxis.client import Client
from testbed.systems import SYSTEMS

FROLS = {
    "algorithm": "frols",
    "candidates": {"output_lags": 1, "input_lags": 1, "degree": 3},
    "seed": 1,
}
DATA = SYSTEMS["S2"].realise(0, 300)
U, Y = DATA["u"], DATA["y"]
FRAME = pd.DataFrame(DATA)


@pytest.fixture(params=["library", "client"])
def identify(request):
    if request.param == "library":
        yield narxis.identify
        return
    with Client(request.getfixturevalue("server").url) as client:
        yield client.identify


def text(result):
    return result.equations[0].text


def test_every_form_of_one_record_gives_the_same_equation(identify, tmp_path):
    FRAME.to_csv(tmp_path / "record.csv", index=False)
    for name in DATA:
        np.savetxt(tmp_path / f"{name}.txt", DATA[name])
    files = [tmp_path / "u.txt", tmp_path / "y.txt"]
    forms = [
        str(tmp_path / "record.csv"),
        FRAME,
        pl.DataFrame(DATA),
        {"u": U.tolist(), "y": pd.array(Y)},
        {"columns": FRAME},
        (U, Y),
        (U[:, None], Y.tolist()),
        (FRAME[["u"]], FRAME["y"]),
        (pd.DataFrame(U), pd.DataFrame(Y)),
        [(pl.Series(U), pl.Series(Y))],
        files,
        dict(zip("uy", files, strict=True)),
    ]
    wanted = text(identify(DATA, **FROLS))
    assert [text(identify(data, **FROLS)) for data in forms] == [wanted] * len(forms)
    assert text(identify(U, Y, **FROLS)) == text(identify(*files, **FROLS)) == wanted


def test_a_pair_gives_its_columns_their_roles(identify):
    frame = pd.DataFrame({"volts": U, "load": U[::-1], "speed": Y})
    arrays = frame[["volts", "load"]].to_numpy(), Y
    model = identify(frame[["volts", "load"]], frame["speed"], test_data=arrays, **FROLS).model
    assert (model.inputs, model.outputs) == (["volts", "load"], ["speed"])
    assert identify(arrays, **FROLS).model.inputs == ["u1", "u2"]
    assert identify(arrays, inputs="u1", outputs="speed", **FROLS).model.inputs == ["u1"]
    assert identify(None, Y, **FROLS).model.inputs == []


def test_tables_with_the_same_columns_are_experiments_in_a_tuple_too(identify):
    halves = FRAME[:150], FRAME[150:]
    assert text(identify(halves, **FROLS)) == text(identify(list(halves), **FROLS))
    assert text(identify(halves, **FROLS)) != text(identify(FRAME, **FROLS))


def test_a_list_of_two_signals_is_experiments_with_a_warning(identify):
    with pytest.warns(UserWarning, match="taken as experiments") as caught:
        assert identify([U, Y], **FROLS).model.inputs == []
    assert caught[0].filename == __file__


@pytest.mark.parametrize("name", ["time", "t", "Time (ms)", "sample"])
def test_a_numeric_index_named_as_time_shows_the_gaps(identify, name):
    step = 1 if name == "sample" else 0.5
    frame = FRAME.set_axis(pd.Index(np.arange(300) * step, name=name))[np.arange(300) % 100 < 50]
    result = identify(frame, **FROLS)
    assert result.model == identify(frame.reset_index(), **FROLS).model
    assert text(result) == text(identify([FRAME[at : at + 50] for at in (0, 100, 200)], **FROLS))
    for data in ((frame[["u"]], frame["y"]), {"u": frame["u"], "y": frame["y"]}):
        assert text(identify(data, **FROLS)) == text(result)


def test_any_other_numeric_index_is_left_out(identify):
    model = identify(FRAME.set_axis(pd.Index(U[::-1], name="batch")), **FROLS).model
    assert (model.inputs, model.sample_period) == (["u"], None)


@pytest.mark.parametrize(
    ("stamps", "days"),
    [
        (pd.date_range("2024-01-01", periods=300, freq="D", tz="Asia/Kolkata", name="day"), 1),
        (pd.timedelta_range("0D", periods=300, freq="2D"), 2),
        (pd.period_range("2000-01", periods=300, freq="M"), 30.44),
        (pd.date_range("2024-01-01", periods=300, freq="500ns", tz="UTC"), 5e-7 / 86_400),
        (pd.date_range("2024-01-01", periods=300, freq="D").astype(str), 1),
    ],
    ids=["zoned", "durations", "months", "nanoseconds", "text"],
)
def test_stamps_are_the_time_axis(identify, stamps, days):
    for frame in (FRAME.set_axis(stamps), FRAME.assign(logged=stamps)):
        model = identify(frame, **FROLS).model
        assert model.sample_period == pytest.approx(days * 86_400, rel=1e-3)


def test_a_frame_is_read_as_its_file_would_be(identify):
    stamps = pd.date_range("2024-01-01", periods=300, freq="min").astype(str)
    model = identify(FRAME.assign(date=stamps, rig="north"), **FROLS).model
    assert (model.inputs, model.sample_period) == (["u"], 60)


def test_arrays_take_reading_options_and_numpy_numbers(identify):
    options = FROLS | {"candidates": {"input_lags": range(1, 3), "degree": np.int64(1)}}
    result = identify(U, Y, read={"sample_period": 0.25}, **options)
    assert result.model.sample_period == 0.25
    assert result.options["candidates"]["input_lags"] == [1, 2]


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((U, Y[1:]), {}, "300 and 299 rows"),
        ((FRAME, FRAME["y"]), {}, "both hold 'y'"),
        ((FRAME, "y"), {}, "outputs='y'"),
        (("record.csv",), {"y": "speed"}, "outputs='speed'"),
        ((np.array([U, Y]),), {}, "transpose"),
        ((FRAME[:0],), {}, "no rows"),
        ((None,), {}, "Pass one table"),
        ((FRAME,), {"outputs": Y}, "names of columns"),
        ((FRAME,), {"output": "y"}, "Write outputs="),
        ((FRAME,), {"degree": 2}, "candidates={'degree'"),
        ((FRAME,), {"ylag": 2}, "candidates={'output_lags'"),
        ((FRAME,), {"test_fraction": 0.2}, "preparation={'test_fraction'"),
        ((FRAME,), {"dt": 0.1}, "read={'sample_period'"),
    ],
)
def test_a_mistake_names_its_cause(identify, arguments, options, words):
    with pytest.raises(narxis.InvalidInput) as caught:
        identify(*arguments, **options)
    assert words in str(caught.value)
