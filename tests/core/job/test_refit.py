import numpy as np
import pytest
from scipy.signal import lfilter

from narxis.core.data.record import Record
from narxis.core.errors import InvalidInput
from narxis.core.estimators.ridge import Ridge
from narxis.core.job.identify import identify
from narxis.core.job.problem import Problem
from narxis.core.job.refit import refit_options
from narxis.core.schema.model import Fitting
from testbed.systems import SYSTEMS
from tests.support import CHAPTER, SMALL, coefficients, run

BRIEF = {"name": "auto", "effort": 0.2}


def noisy_output(seed, gain=1.0):
    rng = np.random.default_rng(seed)
    u = np.repeat(rng.uniform(0, 2, 75), 8)
    y = gain * lfilter([0, 0.1], [1, -1.5, 0.56], u + 0.3 * u**2)
    return {"u": u, "y": y + rng.normal(0, 0.03, u.size)}


def two_outputs():
    columns = noisy_output(0)
    drive = np.random.default_rng(1).normal(0, 0.05, 600) + np.roll(columns["u"], 1)
    return {"u": columns["u"], "y1": columns["y"], "y2": lfilter([1], [1, -0.5], drive)}


def refit(model, columns, estimator=None):
    return identify(Problem(Record(columns), refit_options(model, estimator)))


@pytest.mark.parametrize(
    ("columns", "algorithm", "candidates", "estimator"),
    [
        (noisy_output(0), BRIEF, {}, None),
        (two_outputs(), BRIEF, {}, None),
        ({"y": noisy_output(0)["y"]}, BRIEF, {}, None),
        (SYSTEMS["coloured"].realise(0), BRIEF, {}, None),
        (SYSTEMS["S4"].realise(0), "floating", CHAPTER, None),
        (noisy_output(0), "free_run", SMALL, None),
        (noisy_output(0), "frols", SMALL, {"name": "simulation_error", "horizon": 50}),
        (noisy_output(0), "frols", SMALL, {"name": "ridge", "alpha": 0.01}),
    ],
)
def test_a_refit_on_the_same_data_changes_nothing(columns, algorithm, candidates, estimator):
    first = run(columns, algorithm, candidates, estimator=estimator)
    again = refit(first.model, columns)
    assert again.model.fitting == first.model.fitting
    for output in range(len(first.equations)):
        assert coefficients(again, output) == pytest.approx(coefficients(first, output), rel=1e-4)


def test_a_refit_on_new_data_keeps_the_estimator_unless_another_is_named():
    model = run(noisy_output(0), BRIEF, {}).model
    other = noisy_output(1, gain=1.2)
    kept = refit(model, other)
    assert kept.options["estimator"]["name"] == "simulation_error"
    assert kept.equations[0].metrics.training.free_run.rmse < 0.04
    assert refit(model, other, Ridge()).options["estimator"]["name"] == "ridge"


def test_an_imported_model_with_an_unknown_estimator_is_refused_by_name():
    model = run(noisy_output(0), "frols").model
    edited = model.model_copy(update={"fitting": Fitting(estimator={"name": "x"}, warmup=0)})
    with pytest.raises(InvalidInput, match="estimator"):
        refit_options(edited)
