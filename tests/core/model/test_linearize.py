import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from narxis.core.data.record import Record
from narxis.core.errors import InvalidInput
from narxis.core.model.insight import InsightOptions, insight
from narxis.core.model.linearize import linearize
from narxis.core.model.predict import predict_arrays
from narxis.core.schema.linear import LinearizeOptions
from narxis.core.schema.prediction import PredictOptions
from tests.core.model.networks import BLEND, LINEAR, MEDIAN, STATE_SPACE
from tests.core.model.reference import COUPLED, SIMPLE, typed

MODELS = {
    "equation": typed(SIMPLE),
    "coupled": typed(COUPLED),
    "state space": STATE_SPACE,
    "linear": LINEAR,
    "median": MEDIAN,
    "blend": BLEND,
}
SETTLING, ROWS, NUDGE = 400, 30, 1e-6


def at(model, **levels):
    return linearize(model, LinearizeOptions(at=levels))


def simulated(found, inputs):
    system = signal.StateSpace(*map(np.array, (found.A, found.B, found.C, found.D)), dt=1)
    return signal.dlsim(system, inputs)[1]


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS.keys())
def test_it_agrees_with_finite_differences(model):
    levels = dict(zip(model.inputs, (0.45, 0.2), strict=False))
    found = at(model, **levels)
    pattern = np.random.default_rng(0).normal(size=(ROWS, len(levels)))

    def run(size):
        moves = np.vstack((np.zeros((SETTLING, len(levels))), size * pattern))
        columns = {name: levels[name] + own for name, own in zip(levels, moves.T, strict=True)}
        columns |= {name: np.zeros(len(moves)) for name in model.outputs}
        outputs = predict_arrays(model, Record(columns), PredictOptions()).outputs
        return np.transpose([*outputs.values()])[SETTLING:]

    assert found.steady
    assert_allclose(run(0)[0], [found.at[name] for name in model.outputs], atol=1e-9)
    slopes = (run(NUDGE) - run(-NUDGE)) / (2 * NUDGE)
    assert_allclose(simulated(found, pattern), slopes, atol=1e-7)


def test_an_output_that_is_given_finds_its_input():
    model = typed("y(k) = 0.5*y(k-1) + u(k-1)^3", ranges={"u": (-2, 2), "y": (-16, 16)})
    assert at(model, y=2.0).at == pytest.approx({"u": 1, "y": 2})
    with pytest.raises(InvalidInput, match="No steady state has these outputs"):
        at(typed("y(k) = u(k)^2"), y=-1)
    with pytest.raises(InvalidInput, match="'v' is not a signal"):
        at(model, v=1)


def test_an_output_chooses_among_steady_states():
    model = typed("y(k) = 1.5*tanh(y(k-1)) + u(k-1)", ranges={"y": (-2, 2)})
    assert at(model, u=0, y=1).at["y"] == pytest.approx(-at(model, u=0, y=-1).at["y"])
    assert at(model, u=0, y=1).at["y"] == pytest.approx(1.2878, abs=1e-4)


def test_an_integrator_is_linearised_at_the_level_that_is_given():
    found = at(typed("y(k) = y(k-1) + u(k-1)^2"), u=3, y=7)
    assert (found.steady, found.at) == (False, {"u": 3, "y": 7})
    assert_allclose(simulated(found, np.ones(4))[:, 0], [0, 6, 12, 18])


def test_responses_are_in_the_plants_own_time():
    model = typed("y(k) = 1.2*y(k-1) - 0.5*y(k-2) + 2*u(k-30) + u(k-31)", sample_period=0.25)
    (found,) = insight(model, InsightOptions(points=1)).responses
    numerator, denominator = [0] * 30 + [2, 1], [1, -1.2, 0.5]
    steps = signal.lfilter(numerator, denominator, np.ones(len(found.step.time)))
    assert found.step.time[:3] == [0, 0.25, 0.5]
    assert_allclose(found.step.outputs["y"], steps, atol=1e-12)
    assert steps[-1] == pytest.approx(10, rel=0.01)
    frequencies = np.array(found.frequency.frequencies)
    assert frequencies[-1] == pytest.approx(2)
    undelayed = signal.freqz([2, 1], denominator, frequencies, fs=4)[1]
    assert_allclose(found.frequency.magnitudes["y"], np.abs(undelayed))
    phases = np.degrees(np.unwrap(np.angle(undelayed))) - 360 * frequencies * 30 * 0.25
    assert_allclose(found.frequency.phases["y"], phases)
