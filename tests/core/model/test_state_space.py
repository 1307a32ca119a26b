import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pydantic import ValidationError

from narxis.core.data.record import Record
from narxis.core.errors import InvalidInput
from narxis.core.model.importing import ModelImport, import_model
from narxis.core.model.predict import predict_arrays
from narxis.core.schema.prediction import PredictOptions
from tests.core.model import networks
from tests.core.model.networks import BLEND, EQUATIONS, MEDIAN, NETWORKS, STATE_SPACE
from tests.core.model.reference import random_columns

ROWS = 40


def predicted(model, columns, **options):
    record = columns if isinstance(columns, Record) else Record(columns)
    return np.array([*predict_arrays(model, record, PredictOptions(**options)).outputs.values()])


@pytest.mark.parametrize("warmup", [STATE_SPACE.max_lag, 9])
def test_a_free_run_starts_from_all_of_its_warm_up(warmup):
    columns = random_columns(STATE_SPACE, ROWS)
    found, wanted = (
        predicted(STATE_SPACE, columns, warmup=warmup),
        networks.run(STATE_SPACE.state_space, columns, warmup),
    )
    assert np.isnan(found[:, :warmup]).all()
    assert_allclose(found[:, warmup:], wanted[:, warmup:], atol=1e-12)


@pytest.mark.parametrize("horizon", [1, 4])
def test_steps_ahead_follow_the_measured_outputs(horizon):
    columns, first = random_columns(STATE_SPACE, ROWS), STATE_SPACE.max_lag
    found = predicted(STATE_SPACE, columns, horizon=horizon)
    for row in range(first, ROWS):
        origin = max(row + 1 - horizon, first)
        wanted = networks.run(STATE_SPACE.state_space, columns, origin, tracking=True)
        assert_allclose(found[:, row], wanted[:, row], atol=1e-12)


@pytest.mark.parametrize("horizon", [None, 3])
def test_an_ensemble_is_the_median_of_its_members_moved_toward_its_equation(horizon):
    columns, options = random_columns(BLEND, ROWS), {"warmup": 6, "horizon": horizon}
    for model in (MEDIAN, BLEND):
        spaces = [networks.stored("state_space", one) for one in model.ensemble.state_spaces]
        wanted = np.median([predicted(one, columns, **options) for one in spaces], axis=0)
        wanted += model.ensemble.share * (predicted(EQUATIONS, columns, **options) - wanted)
        assert_allclose(predicted(model, columns, **options), wanted, atol=1e-12)


@pytest.mark.parametrize("model", [STATE_SPACE, BLEND], ids=["state space", "blend"])
def test_gaps_experiments_and_initial_samples_each_start_afresh(model):
    columns, first = random_columns(model, 3 * ROWS), model.max_lag
    columns["v"][ROWS - 1] = np.nan
    whole = predicted(model, Record(columns, np.array([2 * ROWS])))
    for start in (ROWS, 2 * ROWS):
        part = {name: values[start : start + ROWS] for name, values in columns.items()}
        assert_allclose(whole[:, start : start + ROWS], predicted(model, part))
    initial = {name: values[:first].tolist() for name, values in part.items()}
    inputs = {name: part[name][first:] for name in model.inputs}
    assert_allclose(predicted(model, inputs, initial=initial), whole[:, first - ROWS :])


def test_an_unstable_model_is_said_to_diverge():
    space = networks.state_space(0, ["y"], [("u", 0)], (), order=1) | {"transition": [[9, 1, 0]]}
    model = networks.stored("state_space", space, ["y"])
    run = predict_arrays(model, Record(random_columns(model, ROWS)), PredictOptions())
    assert np.isnan(run.outputs["y"][run.diverged_at :]).all()
    assert np.isfinite(run.outputs["y"][run.diverged_at - 1])


@pytest.mark.parametrize("model", NETWORKS.values(), ids=NETWORKS.keys())
def test_an_exported_model_imports_as_it_was(model):
    assert import_model(ModelImport.model_validate(json.loads(model.model_dump_json()))) == model
    assert model.equations[0].terms == []
    assert "state-space model" in model.equations[0].text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"readout": [[1.0]]}, "'readout' needs 2 rows of 11"),
        ({"gain": [[0.0, 0.0]]}, "'gain' needs 3 rows"),
        ({"start_gains": [[[0.0]] * 3]}, "'start_gains' needs"),
        ({"units": []}, "'transition' needs 3 rows of 7"),
        ({"integrators": ["u"]}, "'integrators' must be"),
        ({"outputs": networks.state_space(0, ["b", "a"])["outputs"]}, "same outputs"),
        ({"inputs": networks.state_space(0, taps=[("a", 0)] * 3)["inputs"]}, "no input"),
        ({"inputs": networks.state_space(0, taps=[("u", 1000)] * 3)["inputs"]}, "over 1000 rows"),
    ],
)
def test_a_model_whose_parts_do_not_fit_is_refused(change, cause):
    with pytest.raises((ValidationError, InvalidInput), match=cause):
        networks.stored("state_space", networks.state_space(0) | change)


def test_a_kind_must_come_with_its_parts():
    with pytest.raises(InvalidInput, match="exactly when"):
        networks.stored("state_space", None)
    with pytest.raises(InvalidInput, match="needs its equation"):
        networks.stored("ensemble", {"state_spaces": [networks.state_space(0)], "share": 0.5})
    spaces = [networks.state_space(0), networks.state_space(0, taps=[("u", 7)])]
    with pytest.raises(InvalidInput, match="one longest lag"):
        networks.stored("ensemble", {"state_spaces": spaces})
