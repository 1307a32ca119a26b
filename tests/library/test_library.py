import json
import pickle
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import narxis
from narxis.cli.main import app
from narxis.client import Client
from testbed.systems import SYSTEMS

FROLS = {"algorithm": "frols", "candidates": {"output_lags": 2, "input_lags": 2, "degree": 3}}
DATA, FRESH = (SYSTEMS["S2"].realise(seed, 300) for seed in (0, 1))


@pytest.fixture(scope="module")
def result():
    return narxis.identify(DATA, **FROLS)


@pytest.fixture
def client(server):
    with Client(server.url) as connected:
        yield connected


def test_importing_narxis_loads_nothing_and_using_it_nothing_of_the_service():
    code = """
import sys, narxis
assert not {"numpy", "pydantic"} & set(sys.modules)
narxis.load("y(k) = u(k-1)")
assert not {"httpx", "fastapi", "sqlalchemy", "sklearn", "matplotlib", "polars"} & set(sys.modules)
assert narxis.client.Client
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    assert all(getattr(narxis, name) for name in narxis.__all__)
    with pytest.raises(AttributeError, match=r"narxis\.identify"):
        _ = narxis.fit


@pytest.mark.parametrize("algorithm", ["auto", "metamss"])
def test_library_command_and_service_give_the_same_model_for_a_seed(algorithm, client, tmp_path):
    path = tmp_path / "record.csv"
    pl.DataFrame(DATA).write_csv(path)
    command = ["identify", str(path), "-a", algorithm, "--seed", "7", "--json"]
    printed = CliRunner().invoke(app, command, env={"NARXIS_SERVER": None}).stdout
    served = client.identify(path, algorithm=algorithm, seed=7).model
    assert json.loads(printed)["model"] == served.model_dump(mode="json")
    for data in (path, DATA):
        assert narxis.identify(data, algorithm=algorithm, seed=7).model.document == served


def test_a_model_does_here_what_it_does_on_the_service(result, client):
    model, stored = result.model, client.import_model(result.model)
    for options in ({}, {"horizon": 3, "interval": 0.9}):
        here, there = model.predict(FRESH, **options), client.predict(stored, FRESH, **options)
        np.testing.assert_array_equal(here.outputs["y"], np.array(there.outputs["y"], float))
        assert here.metrics == there.metrics
    np.testing.assert_array_equal(
        here.intervals["y"].upper, np.array(there.intervals["y"].upper, float)
    )
    assert np.flatnonzero(np.isnan(here["y"])).tolist() == [*range(model.max_lag)]
    assert model.insight(points=3) == client.insight(stored, points=3)
    assert model.export("c") == client.export(stored, "c")
    refitted = client.wait(client.refit(stored, FRESH, estimator="ridge"))
    assert model.refit(FRESH, estimator="ridge").model.document == refitted.model
    assert narxis.load(stored) == model
    assert narxis.load(refitted).document == refitted.model


def test_a_refit_keeps_the_preparation_and_takes_plain_arrays():
    model = narxis.identify(DATA, preparation={"decimate": 2}, **FROLS).model
    refitted = model.refit(FRESH["u"], FRESH["y"], preparation={"test_fraction": 0.2})
    assert refitted.model.preparation.decimate == 2
    assert refitted.equations[0].metrics.test
    assert model.predict(FRESH).rows[:2].tolist() == [0, 2]


def test_a_model_is_saved_pickled_and_exported(result, tmp_path):
    model = result.model
    wanted = result.predict(FRESH).outputs["y"]
    model.save(tmp_path / "model.json")
    (tmp_path / "result.json").write_text(result.model_dump_json())
    copies = [narxis.load(tmp_path / "model.json"), narxis.load(str(tmp_path / "result.json"))]
    for copy in [*copies, narxis.load(model.export()), pickle.loads(pickle.dumps(result)).model]:
        assert copy == model
        np.testing.assert_array_equal(copy.predict(FRESH).outputs["y"], wanted)
    assert model.export(tmp_path / "model.c") == model.export("c")
    assert (tmp_path / "model.c").read_text() == model.export("c")


def test_typed_equations_run_from_given_samples_and_forecast():
    plant = narxis.load("speed(k) = 0.5*speed(k-1) + volts(k-1)")
    initial = {"speed": np.array([4]), "volts": [0]}
    assert plant.predict(np.ones(3), initial=initial).outputs["speed"].tolist() == [2, 2, 2]
    np.testing.assert_array_equal(plant.predict([0, 0], [4, 9]), [np.nan, 2])
    assert narxis.load("`a;b`(k) = u(k); y(k) = u(k-1);").outputs == ["a;b", "y"]
    prediction = narxis.load("y(k) = 2*y(k-1)").predict([1, 2], forecast=2)
    assert prediction.outputs["y"].size == 2
    assert prediction.forecast.outputs["y"].tolist() == [4, 8]


def test_the_callers_arrays_are_left_as_they_are():
    spiked = {"u": DATA["u"].copy(), "y": DATA["y"].copy()}
    spiked["y"][150] = 50
    before = spiked["y"].copy()
    narxis.identify(spiked, seed=1).model.predict(spiked)
    np.testing.assert_array_equal(spiked["y"], before)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda _: narxis.identify(DATA, candidates={"degree": 0}), "candidates.degree: Input"),
        (lambda _: narxis.identify(DATA, colour=1), "colour: There is no such option"),
        (lambda _: narxis.identify(DATA, labels={"rig": "a"}), "on a service"),
        (lambda _: narxis.identify(DATA, threads=-1), "threads"),
        (lambda _: narxis.identify({"dataset": "abc"}), "narxis.client"),
        (lambda _: narxis.identify({"columns": DATA, "step": 0}), "data.step"),
        (lambda _: narxis.identify([]), "data"),
        (lambda _: narxis.identify(__file__), "test_library.py: "),
        (lambda _: narxis.load(__file__), "not a model"),
        (lambda _: narxis.load(pl.DataFrame(DATA)), "of type DataFrame"),
        (lambda model: model.predict(DATA["u"]), "`initial`"),
        (lambda model: model.predict(DATA, horizon=0), "horizon: "),
        (lambda model: model.predict(DATA, steps_ahead=2), "There are horizon, "),
        (lambda model: model.export("fortran"), "format: Input should be"),
        (lambda model: model.export("model.txt"), "Give the format"),
        (lambda model: model.save("model.c"), "use export"),
        (lambda model: model.plot(DATA, path="figure.doc"), ".png"),
    ],
)
def test_a_mistake_names_its_cause(result, call, words):
    with pytest.raises(narxis.InvalidInput) as caught:
        call(result.model)
    assert words in str(caught.value)
