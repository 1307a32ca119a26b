import numpy as np
import pytest

from narxis.core.data.record import Record
from narxis.core.errors import InvalidInput, TooLarge
from narxis.core.model.insight import InsightOptions, insight
from narxis.core.model.predict import predict_arrays
from narxis.core.schema.prediction import PredictOptions
from tests.core.model.reference import COUPLED, typed


def curve(equations, ranges=None, **options):
    return insight(typed(equations, ranges=ranges or {}), InsightOptions(**options)).curves[0]


def poles(found, point):
    return np.sort_complex([complex(pole.real, pole.imag) for pole in found.poles[point]])


def test_a_hammerstein_model_has_its_known_curve_gain_and_poles():
    found = curve("y(k) = 1.2*y(k-1) - 0.45*y(k-2) + u(k-1)^2", {"u": (0, 2)}, points=5)
    u = np.linspace(0, 2, 5)
    assert found.levels == pytest.approx(u)
    assert found.outputs["y"] == pytest.approx(4 * u**2)
    assert found.gains["y"] == pytest.approx(8 * u)
    assert poles(found, 3) == pytest.approx([0.6 - 0.3j, 0.6 + 0.3j])
    assert found.time_constants[0] == pytest.approx(-2 / np.log(0.45))


def test_poles_move_with_the_operating_point():
    found = curve("y(k) = y(k-1)*u(k-1) + 1", low=0, high=2, points=5)
    assert found.stable == [True, True, None, False, False]
    assert found.outputs["y"] == pytest.approx([1, 2, None, -2, -1])
    assert poles(found, 3) == pytest.approx([1.5])


def test_of_two_steady_states_the_stable_one_is_given():
    found = curve("y(k) = y(k-1)^2 + u(k)", {"y": (0, 1.6)}, low=0.09, high=0.09, points=1)
    assert found.outputs["y"] == pytest.approx([0.1])


def test_coupled_outputs_settle_where_a_long_run_does():
    model = typed(COUPLED)

    def settled(u):
        columns = {"u": np.full(200, u), "v": np.full(200, 0.4), "a": np.zeros(200)}
        record = Record(columns | {"b": np.zeros(200)})
        return predict_arrays(model, record, PredictOptions()).outputs

    options = InsightOptions(input="u", low=0.8, high=0.8, points=1, hold={"v": 0.4})
    (found,) = insight(model, options).curves
    for name in "ab":
        assert found.outputs[name] == pytest.approx([settled(0.8)[name][-1]])
        slope = (settled(0.8001)[name][-1] - settled(0.7999)[name][-1]) / 0.0002
        assert found.gains[name] == pytest.approx([slope], rel=1e-5)
    assert [each.input for each in insight(model, InsightOptions()).curves] == ["u", "v"]


def test_coupled_poles_are_the_eigenvalues():
    found = curve(["a(k) = 0.5*a(k-1) + 0.2*b(k-1) + u(k)", "b(k) = 0.3*a(k-2)"], points=1)
    assert poles(found, 0) == pytest.approx(np.sort_complex(np.roots([1, -0.5, 0, -0.06])))


def test_models_with_no_input_no_feedback_or_no_steady_state():
    series = curve("y(k) = 1 + 0.5*y(k-1)")
    assert (series.input, series.outputs, series.gains) == (None, {"y": [2]}, {})
    static = curve("y(k) = 3*u(k-2)", points=2)
    assert (static.gains, static.poles, static.stable) == ({"y": [3, 3]}, [[], []], [True, True])
    assert curve("y(k) = y(k-1) + u(k)", points=2).outputs == {"y": [None, None]}
    assert curve("y(k) = 3").outputs == {"y": [3]}


def test_bad_options_name_their_cause():
    with pytest.raises(InvalidInput, match="not an input"):
        curve("y(k) = u(k)", hold={"y": 1})
    with pytest.raises(InvalidInput, match="cannot run from"):
        curve("y(k) = u(k)", low=2)
    with pytest.raises(TooLarge, match="fewer points"):
        curve("y(k) = 0.5*y(k-1000) + u(k)")
