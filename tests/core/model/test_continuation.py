import json

import numpy as np
import pytest

from narxis.core.data.record import Record
from narxis.core.errors import InvalidInput
from narxis.core.model.importing import ModelImport, import_model
from narxis.core.model.insight import InsightOptions, insight
from narxis.core.model.predict import predict_arrays
from narxis.core.schema.prediction import PredictOptions
from testbed.systems import SYSTEMS
from tests.support import run

S3 = {"terms": sorted(SYSTEMS["S3"].terms)}


def fitted(continuation):
    return run(
        SYSTEMS["S3"].realise(0), "frols", S3, treatments={"continuation": continuation}
    ).model


def predicted(model, gain, horizon=None):
    columns = {name: gain * column for name, column in SYSTEMS["S3"].realise(1).items()}
    return columns, predict_arrays(model, Record(columns), PredictOptions(horizon=horizon))


def step(model, columns, k):
    """The documented formula, from the stored fields alone."""
    bounds, total = model.continuation.bounds, 0.0

    def clipped(signal, lag):
        return np.clip(columns[signal][k - lag], *bounds.get(signal, (None, np.inf)))

    for term in model.equations[0].terms:
        total += term.coefficient * np.prod(
            [clipped(f.signal, f.lag) ** f.power for f in term.factors]
        )
    for one in model.continuation.slopes["y"]:
        total += one.coefficient * (columns[one.signal][k - one.lag] - clipped(one.signal, one.lag))
    return total


def test_inside_the_training_range_it_changes_nothing():
    tamed, plain = (predicted(fitted(on), 0.9)[1].outputs["y"] for on in (True, False))
    np.testing.assert_allclose(tamed, plain, atol=1e-14)


def test_far_outside_a_run_grows_no_faster_than_its_input():
    assert predicted(fitted(False), 100)[1].diverged_at is not None
    columns, found = predicted(fitted(True), 100)
    assert found.diverged_at is None
    assert np.nanmax(np.abs(found.outputs["y"])) < 3 * np.abs(columns["u"]).max()


@pytest.mark.parametrize("horizon", [1, 3, None])
def test_every_mode_of_predict_follows_the_stored_formula(horizon):
    model = fitted(True)
    columns, found = predicted(model, 4, horizon)
    for last in (10, 57, 300):
        own = {"u": columns["u"], "y": columns["y"].copy()}
        for k in range(last + 1 - horizon if horizon else 2, last + 1):
            own["y"][k] = step(model, own, k)
        assert found.outputs["y"][last] == pytest.approx(own["y"][last])


def test_insight_follows_it_too():
    model = fitted(True)
    level = insight(model, InsightOptions(low=5, high=5, points=1)).curves[0].outputs["y"][0]
    assert step(model, {"u": [5] * 3, "y": [level] * 3}, 2) == pytest.approx(level)


def test_auto_gives_a_nonlinear_model_one_and_a_linear_model_none():
    brief = {"name": "auto", "effort": 0.2}
    nonlinear, linear = (run(SYSTEMS[name].realise(0), brief).model for name in ("S4", "S1"))
    assert nonlinear.continuation and nonlinear.format_version == 2
    assert linear.continuation is None and linear.format_version == 1


def test_an_import_keeps_it_and_refuses_slopes_that_no_term_reads():
    model = fitted(True)
    content = json.loads(model.model_dump_json())
    assert import_model(ModelImport.model_validate(content)) == model
    content["continuation"]["slopes"]["y"][0]["lag"] = 900
    with pytest.raises(InvalidInput, match="slope"):
        import_model(ModelImport.model_validate(content))
