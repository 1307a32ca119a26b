import casadi
import control
import numpy as np
import pytest
from numpy.testing import assert_allclose

import narxis
from tests.core.model.networks import LINEAR, NETWORKS
from tests.core.model.reference import COUPLED, random_columns, typed

MODELS = NETWORKS | {"coupled": typed(COUPLED), "static": typed("y(k) = u(k)^2")}
ROWS, WARMUP = 30, 7


@pytest.mark.parametrize("document", MODELS.values(), ids=MODELS.keys())
def test_casadi_runs_as_predict_does(document):
    model, columns = narxis.load(document), random_columns(document, ROWS)
    u, y = (
        np.reshape([columns[n] for n in names], (-1, ROWS))
        for names in (model.inputs, model.outputs)
    )
    symbolic = model.to_casadi()
    state, found = symbolic.initial_state(u.T[:WARMUP], y.T[:WARMUP]), []
    for row in u.T[WARMUP:]:
        state, outputs = symbolic.step(state, row)
        found.append(outputs.full().ravel())
    wanted = np.transpose([*model.predict(columns, warmup=WARMUP).outputs.values()])
    assert_allclose(found, wanted[WARMUP:], atol=1e-12)


def test_casadi_can_optimise_through_a_model():
    symbolic = narxis.load("y(k) = 0.5*y(k-1) + u(k)^3").to_casadi()
    problem = casadi.Opti()
    u = problem.variable()
    problem.minimize((symbolic.step(symbolic.initial_state([0], [2]), u)[1] - 9) ** 2)
    problem.set_initial(u, 1)
    problem.solver("ipopt", {"print_time": False}, {"print_level": 0, "sb": "yes"})
    assert problem.solve().value(u) == pytest.approx(2)


@pytest.mark.parametrize(
    "document",
    [LINEAR, typed("y(k) = 3 + 1.1*y(k-1) - 0.4*y(k-2) + u(k) - u(k-3)", sample_period=0.5)],
)
def test_python_control_runs_as_predict_does(document):
    model, moves = narxis.load(document), np.random.default_rng(0).normal(size=ROWS)
    system, rest = model.to_control({"u": 2}), model.linearize({"u": 2}).at["y"]
    columns = {"u": 2 + np.append(np.zeros(200), moves), "y": np.full(200 + ROWS, rest)}
    assert (system.dt, system.input_labels) == (document.sample_period or 1, ["u"])
    found = control.forced_response(system, U=moves).outputs
    assert_allclose(rest + found, model.predict(columns).outputs["y"][200:], atol=1e-9)
