import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import solve_discrete_lyapunov

from narxis.core.data.record import Record
from narxis.core.engine.frame import Frame
from narxis.core.engine.network import Wiring
from narxis.core.kernels.network_sensitivity import gramian
from narxis.core.statespace.descent import descended
from narxis.core.statespace.linear_start import LinearStarts
from narxis.core.statespace.parameters import Parameters, slowness
from narxis.core.statespace.samples import Samples
from narxis.core.statespace.trained import Trained, linear_net
from testbed.plants import wiener_hammerstein

NUDGE = 1e-6


def samples_of(columns, outputs, inputs, breaks=()):
    frame = Frame.of(Record(columns, np.array(breaks, np.int64)), outputs, inputs)
    values = np.array(frame.series[: len(frame.names)])
    lags = np.zeros(len(inputs), np.int64)
    wiring = Wiring(np.arange(len(values)), values.mean(axis=1), values.std(axis=1), lags)
    return Samples.of(frame, wiring, np.ones(len(outputs)))


def random_net(predicts):
    """Two outputs, two inputs, two segments and a unit of each shape."""
    rng = np.random.default_rng(0)
    samples = samples_of(
        dict(zip("abuv", rng.normal(size=(4, 50)), strict=True)), [*"ab"], [*"uv"], [20]
    )
    net = linear_net(0.3 * rng.normal(size=(5, 6)), 0.1 * rng.normal(size=(3, 2)) * predicts)
    grown = Trained(net, samples, rng.normal(size=(2, 3))).grown(range(4), rng, False)
    grown.net.weights[:, 6:] = 0.03 * rng.normal(size=(5, 4))
    return grown.with_mean_slopes()


@pytest.mark.parametrize("predicts", [False, True])
def test_sensitivities_agree_with_finite_differences(predicts):
    trained = random_net(predicts)
    parameters, count = (made := Parameters(trained, predicts)), made.start.size
    slopes = parameters.slopes(trained)

    def net(move):
        return parameters.net(parameters.start + move, trained.net.bounds)

    def errors(move):
        return Trained(
            net(move[:count]), trained.samples, trained.starts + move[count:]
        ).errors.ravel()

    moves = NUDGE * np.eye(count + 3)
    wanted = np.transpose([errors(-move) - errors(move) for move in moves]) / (2 * NUDGE)
    assert_allclose(slopes.jacobian[:, : count + 3], wanted, atol=2e-5, rtol=1e-4)
    second = slopes.jacobian[40:].astype(float)
    assert_allclose(slopes.crossed[1], second[:, count : count + 3].T @ second, atol=1e-3)
    barrier = [slowness(net(move)) - slowness(net(-move)) for move in moves[:count, :count]]
    assert_allclose(
        parameters.slowness_gradient(trained.net), np.divide(barrier, 2 * NUDGE), atol=1e-6
    )


def test_whitening_changes_the_states_and_not_the_model():
    trained = random_net(predicts=True)
    whitened = trained.whitened()
    assert_allclose(whitened.errors, trained.errors, atol=1e-9)
    assert_allclose(whitened.states.T @ whitened.states / 50, np.eye(3), atol=1e-6)


def test_the_gramian_solves_lyapunovs_equation_and_is_infinite_past_stability():
    matrix = np.array([[0.999, 0.3], [0, -0.5]])
    assert_allclose(gramian(matrix), solve_discrete_lyapunov(matrix, np.eye(2)), rtol=1e-8)
    assert np.isinf(gramian(matrix + 0.002 * np.eye(2))).all()


def test_units_take_a_linear_start_down_to_the_noise():
    samples = samples_of(wiener_hammerstein(1500), ["y"], ["u"])
    linear = descended(LinearStarts(samples, False).of_order(4).whitened(), 1, 10, False, bool)
    bent = descended(
        linear.whitened().grown([0, 1] * 3, np.random.default_rng(0), False), 0.1, 60, False, bool
    )
    noise = 20 * 0.003 / samples.wiring.scales[0]
    assert linear.errors.std() > 30 * noise
    assert bent.errors.std() < 1.2 * noise
