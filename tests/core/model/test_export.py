import ctypes
import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose

from narxis.core.data.record import Record
from narxis.core.model.export.formats import export
from narxis.core.model.predict import predict_arrays
from narxis.core.schema.export import ExportOptions
from narxis.core.schema.notation import name_text
from narxis.core.schema.prediction import PredictOptions
from tests.core.model.networks import NETWORKS, STATE_SPACE
from tests.core.model.reference import COUPLED, NOISY, random_columns, typed
from tests.programs import octave

ROWS, WARMUP = 80, 7
ODD_INPUT = '*/ """ \'); disp(1) % {0} ??/ \\'
ODD_OUTPUT = "Température (°C)\u2028# \\x41 `\\input{x}$"
MODELS = {
    "coupled": typed(COUPLED, inputs=["v", "unused", "u"], sample_period=0.1),
    "noisy": typed(NOISY),
    "series": typed("y(k) = 1.8*y(k-1) - 0.9*y(k-2) - 1e-05*y(k-1)^3"),
    "continued": typed(
        "y(k) = 0.5*y(k-1) - 2*y(k-2)^2 + abs(u(k-1) - 0.1)*u(k)",
        continuation={
            "bounds": {"y": (-0.1, 0.2), "u": (-0.5, 0.3)},
            "slopes": {
                "y": [
                    {"signal": "y", "lag": 2, "coefficient": -0.4},
                    {"signal": "u", "lag": 0, "coefficient": 0.7},
                ]
            },
        },
    ),
    **NETWORKS,
    "static": typed("y(k) = -2*u(k)"),
    "odd names": typed(
        f"{name_text(ODD_OUTPUT)}(k) = 0.5*{name_text(ODD_OUTPUT)}(k-1) + {name_text(ODD_INPUT)}(k)"
    ),
}
EVERY_MODEL = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS.keys())


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def matrices(model):
    """The inputs, the outputs with only the warm-up filled in, and the service's free run."""
    columns = random_columns(model, ROWS)
    run = predict_arrays(model, Record(columns), PredictOptions(warmup=WARMUP)).outputs
    u = np.array([columns[name] for name in model.inputs]).reshape(-1, ROWS).T.copy()
    wanted = np.array([[*columns[name][:WARMUP], *run[name][WARMUP:]] for name in model.outputs]).T
    y = wanted.copy(order="C")
    y[WARMUP:] = np.nan
    assert np.isfinite(wanted).all()
    return u, y, wanted


def python_module(model):
    module = {}
    exec(export(model, ExportOptions(format="python")).text, module)
    return module


@EVERY_MODEL
def test_python_code_matches_the_free_run(model):
    u, y, wanted = matrices(model)
    module = python_module(model)
    inputs = dict(zip(module["INPUTS"], u.T, strict=True))
    initial = dict(zip(module["OUTPUTS"], y[:WARMUP].T, strict=True))
    outputs = module["simulate"](inputs, initial, **({} if inputs else {"rows": ROWS}))
    assert list(outputs) == model.outputs
    assert_allclose(np.transpose(list(outputs.values())), wanted, rtol=1e-9, atol=1e-12)


def test_python_code_refuses_too_few_or_too_many_initial_outputs_and_reports_divergence():
    simulate = python_module(typed("y(k) = y(k-2)^2 + u(k)"))["simulate"]
    with pytest.raises(ValueError, match="needs 2 initial outputs"):
        simulate({"u": [0] * 5}, {"y": [1]})
    with pytest.raises(ValueError, match="cover every row"):
        simulate({"u": [0] * 5}, {"y": [1] * 5})
    with pytest.raises(OverflowError, match="row"):
        simulate({"u": [1] * 50}, {"y": [1, 1]})


def test_python_code_for_the_largest_equation_compiles():
    model = typed("y(k) = " + " + ".join(f"u(k-{lag})^10" for lag in range(500)))
    assert python_module(model)["simulate"]({"u": [1] * 500}, {})["y"][-1] == 500


@needs("gcc")
@EVERY_MODEL
def test_c_code_builds_without_warnings_and_matches_the_free_run(model, tmp_path):
    exported = export(model, ExportOptions(format="c"))
    (tmp_path / exported.filename).write_text(exported.text)
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run(
        ["gcc", *flags, exported.filename, "-o", "m.so", "-lm"], cwd=tmp_path, check=True
    )
    library = ctypes.CDLL(str(tmp_path / "m.so"))
    library.narxis_simulate.restype = ctypes.c_long
    u, y, wanted = matrices(model)
    assert library.narxis_simulate(u.ctypes, y.ctypes, *map(ctypes.c_long, (WARMUP, ROWS))) == -1
    assert_allclose(y, wanted, rtol=1e-9, atol=1e-12)
    for symbol, names in (("input", model.inputs), ("output", model.outputs)):
        found = (ctypes.c_char_p * len(names)).in_dll(library, f"narxis_{symbol}_names")
        assert [name.decode() for name in found] == names


@needs("octave")
@EVERY_MODEL
def test_octave_code_matches_the_free_run(model, tmp_path):
    exported = export(model, ExportOptions(format="matlab"))
    (tmp_path / exported.filename).write_text(exported.text)
    u, y, wanted = matrices(model)
    np.savetxt(tmp_path / "data.txt", np.hstack((u, y)))
    count = len(model.inputs)
    script = (
        f"m = narxis_model(); d = load('data.txt'); y0 = d(1:{WARMUP}, {count + 1}:end);"
        f"y = m.simulate(d(:, 1:{count}), y0); save('-ascii', '-double', 'y.txt', 'y');"
        r"printf('%s\n', m.inputs{:}, m.outputs{:});"
    )
    printed = octave(script, tmp_path)
    assert_allclose(np.loadtxt(tmp_path / "y.txt", ndmin=2), wanted, rtol=1e-9, atol=1e-12)
    assert printed.decode().split("\n")[:-1] == model.inputs + model.outputs


def test_latex_reads_as_mathematics_and_escapes_names():
    model = typed(r"y1(k) = -1.5e-7*abs(`a_%\b`(k-1) - 2)^2 + y1(k-1)*e(k-2) + 3 + `e`(k)")
    assert export(model, ExportOptions(format="latex")).text.splitlines()[2:4] == [
        r"  y_{1}(k) &= - 1.5 \times 10^{-7}\,\left|\text{a\_\%\textbackslash{}b}(k-1) - 2"
        r"\right|^{2} + 3 + 1\,\text{e}(k) \\",
        r"    &\quad + 1\,y_{1}(k-1)\,e(k-2)",
    ]


def test_latex_sets_greek_names_units_and_matrices():
    model = typed("`Δθ`(k) = `ΑΒ流量`(k)", units={"Δθ": "µΩ"})
    assert export(model, ExportOptions(format="latex")).text.splitlines()[2::2] == [
        r"  \text{$\Delta$$\theta$}(k) &= 1\,\text{AB[U+6D41][U+91CF]}(k)",
        r"with $\text{$\Delta$$\theta$}$ in µ$\Omega$.",
    ]
    text = export(STATE_SPACE, ExportOptions(format="latex")).text
    assert r"x(k+1) &= A\,x(k) + B\,v(k) + b + V\,g(W [x; v; 1])" in text
    assert text.count(r"\begin{array}") == 9


@pytest.mark.parametrize("body", ["sign(u(k))", "pos(u(k))"])
def test_python_code_passes_nan_on(body):
    step = python_module(typed(f"y(k) = {body}"))["step"]
    assert np.isnan(step({"u": [np.nan]}, {}, 0)["y"])
