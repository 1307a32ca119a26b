"""The C export as firmware uses it, and the preparation that every export carries."""

import ctypes
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pydantic import ValidationError
from scipy.signal import lfilter

from narxis.core.data.record import Record
from narxis.core.errors import InvalidInput
from narxis.core.model.export.formats import export
from narxis.core.model.predict import predict_arrays
from narxis.core.preparation.decimation import decimated
from narxis.core.schema.export import ExportOptions
from narxis.core.schema.prediction import PredictOptions
from tests.core.model.networks import BLEND
from tests.core.model.reference import COUPLED, random_columns, typed
from tests.programs import octave
from tests.support import run

STRICT = ["gcc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wdouble-promotion", "-Werror"]


def written(folder, model, format="c", **options):
    exported = export(model, ExportOptions(format=format, **options))
    (folder / exported.filename).write_text(exported.text)
    return exported.filename


def library(folder, model, **options):
    source = written(folder, model, **options)
    subprocess.run(
        [*STRICT, "-shared", "-fPIC", source, "-o", "m.so", "-lm"], cwd=folder, check=True
    )
    return ctypes.CDLL(str(folder / "m.so"))


def free_run_in_float(folder, model, columns):
    u, y = (
        np.array([columns[n] for n in names], "f4").T.copy()
        for names in (model.inputs, model.outputs)
    )
    rows = map(ctypes.c_long, (model.max_lag, len(y)))
    library(folder, model, precision="single").narxis_simulate(u.ctypes, y.ctypes, *rows)
    wanted = predict_arrays(model, Record(columns), PredictOptions()).outputs
    return y.T[:, model.max_lag :], np.array([*wanted.values()])[:, model.max_lag :]


def test_two_models_link_into_one_program_and_step_a_sample_at_a_time(tmp_path):
    tank = typed(
        "y(k) = 0.5*y(k-1) + u(k-2)", sample_period=2, units={"y": "m³"}, ranges={"y": (0, 8)}
    )
    sources = []
    for prefix, model, precision in (("tank", tank, "single"), ("mixer", BLEND, "double")):
        written(tmp_path, model, "header", prefix=prefix, precision=precision)
        sources.append(written(tmp_path, model, prefix=prefix, precision=precision))
    (tmp_path / "main.c").write_text(r"""
        #include <stdio.h>
        #include "tank_model.h"
        #include "mixer_model.h"
        int main(void) {
            tank_state tank;
            mixer_state mixer;
            float u = 1, y = 2;
            double inputs[MIXER_INPUTS] = {0}, outputs[MIXER_OUTPUTS] = {0};
            tank_state_init(&tank, &u, &y);
            mixer_state_init(&mixer, inputs, outputs);
            mixer_state_step(&mixer, inputs, outputs);
            u = 3;
            for (int k = 0; k < 4; k++) {
                tank_state_step(&tank, &u, &y);
                printf("%g ", (double)y);
            }
            printf("%s %g ", tank_output_units[0], (double)tank_ranges[1][1]);
            printf("%g", (double)TANK_SAMPLE_PERIOD);
            return 0;
        }
    """)
    subprocess.run([*STRICT, "main.c", *sources, "-lm"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a.out").decode() == "2 2 4 5 m³ 8 2"


def test_the_released_step_works_on_the_callers_arrays(tmp_path):
    u, y = np.array([1.0, 2, 3]), np.array([4.0, 5, np.nan])
    library(tmp_path, typed("y(k) = y(k-2)*u(k-1)")).narxis_step(
        u.ctypes, y.ctypes, ctypes.c_long(2)
    )
    assert y.tolist() == [4, 5, 8]


@pytest.mark.parametrize("model", [typed(COUPLED, ranges={"a": (0, 1), "u": (-1, 3)}), BLEND])
def test_single_precision_follows_the_free_run(model, tmp_path):
    found, wanted = free_run_in_float(tmp_path, model, random_columns(model, 60))
    assert_allclose(found, wanted, atol=1e-5)


@pytest.mark.parametrize("algorithm", ["auto", {"name": "state_space", "effort": 0.1}])
def test_single_precision_stays_accurate_on_a_slow_pressure_with_a_large_offset(
    algorithm, tmp_path
):
    rng = np.random.default_rng(3)
    valve = np.repeat(rng.uniform(-1, 1, 14), 150)
    slow = lfilter([0.005], [1, -0.995], lfilter([0.01], [1, -0.99], valve + 0.2 * valve**2))
    columns = {"u": 50 + 20 * valve, "y": 101_325 + 200 * slow + rng.normal(0, 0.02, valve.size)}
    found, wanted = free_run_in_float(tmp_path, run(columns, algorithm, {}).model, columns)
    assert np.abs(found - wanted).max() < 1e-3 * np.ptp(columns["y"])


@pytest.mark.parametrize("body", ["sign(u(k))", "pos(u(k))", "u(k)^2"])
def test_nan_in_gives_nan_out(body, tmp_path):
    model = typed(f"y(k) = {body}", continuation={"bounds": {"u": (0, 1)}, "slopes": {}})
    u, y = np.array([np.nan]), np.zeros(1)
    library(tmp_path, model).narxis_step(u.ctypes, y.ctypes, ctypes.c_long(0))
    assert np.isnan(y[0])
    script = f"m = {written(tmp_path, model, 'matlab')[:-2]}(); exit(~isnan(m.step(NaN, 0, 1)));"
    octave(script, tmp_path)


@pytest.mark.parametrize("filter", ["hold", "low_pass", None])
def test_each_language_lowers_the_rate_as_training_did(filter, tmp_path):
    preparation = {"decimate": 4, "filter": filter, "anti_alias": bool(filter)}
    model = typed("y(k) = u(k-1)", preparation=preparation)
    columns = {name: 5 + values for name, values in random_columns(model, 40).items()}
    wanted = np.array([*decimated(Record(columns), 4, filter, ["u"])[0].columns.values()])

    module = {}
    exec(export(model, ExportOptions(format="python")).text, module)
    assert_allclose([*module["prepare"](columns).values()], wanted)

    prepare, row = library(tmp_path, model).narxis_prepare, ctypes.c_double()
    for name, own in zip(columns, wanted, strict=True):
        state = ctypes.create_string_buffer(200)
        samples = map(ctypes.c_double, columns[name])
        assert_allclose(
            [row.value for x in samples if prepare(state, name == "u", x, ctypes.byref(row))], own
        )

    written(tmp_path, model, "matlab")
    np.savetxt(tmp_path / "raw.txt", np.transpose([*columns.values()]))
    script = (
        "m = narxis_model(); d = load('raw.txt'); [u, y] = m.prepare(d(:, 1), d(:, 2));"
        "d = [u, y]; save('-ascii', '-double', 'rows.txt', 'd');"
    )
    octave(script, tmp_path)
    assert_allclose(np.loadtxt(tmp_path / "rows.txt").T, wanted)


def test_bad_options_name_their_cause():
    with pytest.raises(ValidationError, match="prefix"):
        ExportOptions(prefix="a;b")
    with pytest.raises(InvalidInput, match="Only C"):
        export(BLEND, ExportOptions(format="python", precision="single"))
    with pytest.raises(InvalidInput, match="too large for a float"):
        export(typed("y(k) = 1e50*u(k)"), ExportOptions(format="c", precision="single"))
