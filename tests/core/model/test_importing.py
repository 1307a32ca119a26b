import json
from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError

from narxis.core.data.record import Record
from narxis.core.errors import InvalidInput, TooLarge
from narxis.core.job.identify import identify
from narxis.core.job.problem import Problem
from narxis.core.job.refit import refit_options
from narxis.core.model.export.formats import export
from narxis.core.model.importing import ModelImport, import_model
from narxis.core.model.predict import predict
from narxis.core.schema.export import ExportOptions
from narxis.core.schema.prediction import PredictOptions
from testbed.true_models import CASES, fit
from tests.core.model.reference import COUPLED, SIMPLE, typed


def imported(content):
    return import_model(ModelImport.model_validate(content))


def test_an_exported_model_comes_back_whole():
    model = fit("S5", 0).model
    assert imported(json.loads(export(model, ExportOptions(format="json")).text)) == model


def test_a_file_in_format_1_opens_and_runs():
    content = json.loads((Path(__file__).parent / "model_format_1.json").read_text())
    model = imported(content)
    record = Record({"u": np.array([0.0, 2.0]), "y": np.array([4.0, 0.0])})
    prediction = predict(model, record, PredictOptions(interval=0.95))
    assert prediction.outputs["y"] == [None, 2.25]
    assert prediction.intervals["y"].upper[1] == pytest.approx(2.25 + 1.96 * 0.2, abs=1e-4)


def test_the_text_of_an_equation_is_the_same_model():
    model = typed(COUPLED)
    assert (model.outputs, model.inputs, model.max_lag) == (["a", "b"], ["u", "v"], 3)
    assert typed([equation.text for equation in model.equations]) == model


def test_like_terms_are_merged():
    model = typed("y(k) = u(k)*y(k-1) + 2*y(k-1)*u(k) - u(k)*u(k)")
    assert model.equations[0].text == "y(k) = 3*y(k-1)*u(k) - 1*u(k)^2"


def test_names_text_and_lag_are_rebuilt_from_the_factors():
    model = typed(SIMPLE)
    content = model.model_dump(mode="json") | {"max_lag": 0}
    content["equations"][0]["text"] = "<script>"
    content["equations"][0]["terms"][1]["name"] = "__import__('os')"
    assert imported(content) == model


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ({"equations": ["y(k) = y(k)"]}, "not known at k"),
        ({"equations": ["y(k) = e(k)"]}, "not known at k"),
        ({"equations": ["y(k) = abs(e(k-1))"]}, "no offset or transform"),
        ({"equations": ["y(k) = 1", "y(k) = 2"]}, "twice"),
        ({"equations": ["y(k) = u(k)"], "inputs": ["y", "u"]}, "twice"),
        ({"equations": ["y(k) = u(k)"], "inputs": []}, "none of the signals"),
        ({"equations": ["y(k) = u(k)"], "outputs": ["z"]}, "equations are for 'y'"),
        ({"equations": ["y(k) = 1e999*u(k)"]}, "not finite"),
        ({"equations": ["y(k) = 1e308 + 1e308"]}, "not finite"),
        ({"equations": ["y(k) = __import__('os')"]}, "Cannot read"),
        ({"equations": ["y = u"]}, "starts with its output"),
        ({"equations": ["`a\nb`(k) = 1"]}, "control codes"),
        ({"equations": ["y(k) = u(k)"], "ranges": {"u": [1, 0]}}, "lowest, highest"),
        ({"equations": ["y(k) = u(k)"], "ranges": {"z": [0, 1]}}, "not a signal"),
    ],
)
def test_a_model_that_could_not_run_is_refused(content, words):
    with pytest.raises(InvalidInput, match=words):
        imported(content)


def test_edited_json_is_checked_as_closely_as_typed_text():
    def edited(**changes):
        content = typed(["y(k) = u(k)"]).model_dump(mode="json")
        content["equations"][0] |= changes
        return content

    factors = [{"signal": "u", "lag": lag, "power": 10} for lag in (1, 2)]
    with pytest.raises(InvalidInput, match="at most 10 factors"):
        imported(edited(terms=[{"name": "", "factors": factors, "coefficient": 1}]))
    with pytest.raises(InvalidInput, match="must rise"):
        imported(edited(error_growth={"steps": [2, 1], "rmse": [1, 1]}))
    with pytest.raises(ValidationError, match="format_version"):
        imported(edited() | {"format_version": 3})


@pytest.mark.parametrize("terms", [501, 50_000])
def test_an_equation_with_too_many_terms_is_refused(terms):
    with pytest.raises(TooLarge):
        typed("y(k) = " + "+".join(f"u(k-{lag % 1000})" for lag in range(terms)))


def test_a_refit_keeps_the_terms_and_finds_their_coefficients():
    model = typed(
        "y(k) = y(k-1)*u(k-1) + y(k-2) + u(k-2)^2 + y(k-2)*u(k-2)^2 + e(k-1) + u(k-1)*e(k-2)"
    )
    result = identify(Problem(Record(CASES["S5"].realise(0, 4000)), refit_options(model)))
    equation = result.equations[0]
    found = {term.name: term.coefficient for term in equation.terms + equation.noise_terms}
    names = [term.name for term in model.equations[0].terms + model.equations[0].noise_terms]
    truth = dict(zip(names, [0.7, -0.5, 0.6, -0.7, 0.2, -0.3], strict=True))
    assert found == pytest.approx(truth, abs=0.08)
