"""Models as each release exported them, with what that release predicted from them."""

import json
from pathlib import Path

import numpy as np
import pytest

from narxis.core.data.record import Record
from narxis.core.model.importing import ModelImport, import_model
from narxis.core.model.predict import predict_arrays
from narxis.core.schema.model import Model
from narxis.core.schema.prediction import PredictOptions

CASES = sorted((Path(__file__).parent / "released").glob("*/*.json"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_model_opens_whole_and_predicts_the_same(path):
    case = json.loads(path.read_text())
    stored = Model.model_validate(case["model"])
    assert stored.model_dump(mode="json", exclude_unset=True) == case["model"]
    assert import_model(ModelImport.model_validate(case["model"])) == stored
    columns = {name: np.array(values) for name, values in case["data"].items()}
    for run in case["runs"]:
        options = PredictOptions(horizon=run["horizon"], interval=0.95)
        found = predict_arrays(stored, Record(columns, sample_period=case["period"]), options)
        assert found.diverged_at == run["diverged_at"]
        for name in stored.outputs:
            upper = found.outputs[name] + found.half_widths[name]
            expected = np.array([run["outputs"][name], run["upper"][name]], float)
            np.testing.assert_allclose([found.outputs[name], upper], expected, 1e-9, 1e-9)
