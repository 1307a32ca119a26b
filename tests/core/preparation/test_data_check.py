import numpy as np
import pytest
from scipy.signal import lfilter

from narxis.core.data.record import Record
from narxis.core.errors import InvalidInput
from narxis.core.preparation.check.survey import check_data, diagnose
from narxis.core.schema.treatments import Treatments
from testbed.logs import PLANTS, log
from testbed.systems import SYSTEMS


def plant(rows=1000, delay=1, u=None):
    rng = np.random.default_rng(0)
    u = rng.uniform(-1, 1, rows) if u is None else u
    y = lfilter([0] * delay + [0.5], [1, -0.6], u) + rng.normal(0, 0.01, u.size)
    return {"u": u, "y": y}


def findings(columns, *roles, **record):
    return {f.kind: f for f in check_data(Record(columns, **record), *roles).findings}


def test_sound_records_seldom_raise_an_alarm():
    checks = [findings(system.realise(seed)) for system in SYSTEMS.values() for seed in range(10)]
    assert sum(map(bool, checks)) <= 0.05 * len(checks), [list(found) for found in checks if found]


def test_an_input_held_for_long_is_not_oversampling_or_saturation():
    assert not findings(plant(u=np.repeat(np.random.default_rng(1).uniform(size=30), 100)))


@pytest.mark.parametrize("factor", [50, 500])
def test_the_suggested_step_cures_oversampling(factor):
    coarse = plant(400)
    fine = {
        n: np.interp(np.arange(399 * factor) / factor, range(400), v) for n, v in coarse.items()
    }
    step = findings(fine)["oversampling"].suggested_step
    assert factor / 10 <= step <= factor
    assert "oversampling" not in findings({name: v[::step] for name, v in fine.items()})


@pytest.mark.parametrize("delay", [3, 12, 30])
def test_dead_time_is_found_to_the_sample_even_with_gaps(delay):
    columns = plant(delay=delay)
    assert findings(columns)["dead_time"].delay == delay
    columns["y"][[300, 700]] = np.nan
    assert findings(columns, breaks=np.array([500]))["dead_time"].delay == delay


def test_an_input_needs_more_levels_than_the_degree():
    columns = plant(u=np.random.default_rng(1).integers(3, size=500).astype(float))
    assert not findings(columns, ["y"], ["u"], 2)
    assert findings(columns, ["y"], ["u"], 3)["few_levels"].signals == ["u"]


def test_constant_and_duplicate_channels_are_named_with_no_roles_given():
    u, y = plant().values()
    found = findings({"valve": u, "supply": np.full(1000, 24.0), "level": y, "copy": 3 - 2 * u})
    assert {kind: finding.signals for kind, finding in found.items()} == {
        "constant": ["supply"],
        "duplicate": ["valve", "copy"],
    }


def test_one_pulse_in_a_long_record_is_not_a_constant():
    u = np.zeros(100_000)
    u[50_001] = 1
    assert "constant" not in findings(plant(u=u))


@pytest.mark.parametrize("rows", [1000, 100_000])
def test_clipping_and_spikes_are_found(rows):
    u, y = plant(rows).values()
    assert findings({"u": u, "y": np.minimum(y, 0.5)})["saturation"].signals == ["y"]
    y[[123, rows - 7]] = 9, -9
    assert findings({"u": u, "y": y})["outliers"].rows == [123, rows - 7]


def test_uneven_stamps_are_a_finding_and_an_unknown_column_is_an_error():
    assert "irregular_time" in findings(plant(), time=np.sqrt(np.arange(1000.0)))
    with pytest.raises(InvalidInput, match="no column 'z'"):
        findings(plant(), ["z"])


@pytest.mark.parametrize("rows", [1, 2, 60, 600])
@pytest.mark.parametrize("scale", [0, 1e-300, 1e300, np.nan])
def test_no_record_is_too_short_or_too_odd_to_check(rows, scale):
    columns = {name: column * scale for name, column in plant(rows).items()}
    columns["y"][::2] = np.nan
    assert set(findings(columns)) <= {"constant", "few_levels"}


def test_signals_that_agree_only_at_a_regular_stride_are_not_duplicates():
    u, y = plant(5 * 4096).values()
    copy = np.where(np.arange(u.size) % 5, y[::-1], u)
    assert not findings({"u": u, "copy": copy, "y": y})


@pytest.mark.parametrize("name", PLANTS)
def test_clean_data_is_left_exactly_as_it_is(name):
    for seed in range(4):
        record = Record(log(name, "clean", seed).logged)
        found, treated, facts = diagnose(record, ["y"], ["u"], None, Treatments())
        assert (
            treated.columns["y"] is record.columns["y"]
            and treated.columns["u"] is record.columns["u"]
        )
        assert (
            [f.delay for f in found if f.kind != "oversampling"]
            == [*facts.delays.values()]
            == [8] * (name == "delayed")
        )


@pytest.mark.parametrize("signal", ["u", "y"])
@pytest.mark.parametrize("fault", [0, -999, "frozen"])
def test_a_dropout_in_any_signal_is_listed_row_by_row(signal, fault):
    columns = {name: column + 5 for name, column in plant().items()}
    columns[signal][400:420] = columns[signal][399] if fault == "frozen" else fault
    found = findings(columns)["outliers"]
    assert (found.signals, found.rows) == ([signal], list(range(400, 420)))


def test_spikes_at_a_regular_interval_are_faults_of_a_plant_and_the_season_of_a_series():
    columns = plant()
    columns["y"][50::100] += 8
    assert findings(columns)["outliers"].rows == list(range(50, 1000, 100))
    found = findings({"y": columns["y"]}, ["y"], [])
    assert list(found) == ["season"] and found["season"].periods == [100]


@pytest.mark.parametrize("delay", [1, 6])
def test_real_impulses_and_disturbances_stay(delay):
    impulses = np.zeros(1000)
    impulses[[100, 333, 610, 800]] = 2, 3, -2, 4
    assert "outliers" not in findings(plant(delay=delay, u=impulses))
    assert "outliers" not in findings(plant(delay=delay, u=plant()["u"] + 4 * impulses))
    columns = plant(delay=delay)
    columns["y"] += lfilter([3], [1, -0.6], impulses)
    assert "outliers" not in findings(columns)


@pytest.mark.parametrize("delay", [150, 600])
def test_a_dead_time_of_hundreds_of_samples_is_found(delay):
    u = np.repeat(np.random.default_rng(1).uniform(size=200), 30)
    assert findings(plant(delay=delay, u=u))["dead_time"].delay == delay


def test_a_slow_start_is_no_dead_time():
    rng = np.random.default_rng(0)
    u = np.repeat(rng.uniform(size=40), 100)
    y = lfilter([0, 0.001], np.poly([0.98, 0.95]), u) + rng.normal(0, 0.01, u.size)
    assert "dead_time" not in findings({"u": u, "y": y})


def test_two_seasons_are_found_at_once():
    hours = np.arange(3000)
    load = np.sin(2 * np.pi * hours / 24) - (hours // 24 % 7 >= 5)
    series = {"y": load + np.random.default_rng(0).normal(0, 0.2, hours.size)}
    assert findings(series, ["y"], [])["season"].periods == [24, 168]


def test_a_slow_plant_that_warms_up_is_not_drifting():
    u = np.repeat(np.random.default_rng(1).uniform(1, 2, 20), 15)
    assert not {"drift", "integrator"} & set(
        findings({"u": u, "y": lfilter([0, 0.02], [1, -0.98], u)})
    )


def test_one_frequency_and_inputs_that_move_together_are_weak_excitation():
    assert (
        "frequency" in findings(plant(u=np.sin(0.3 * np.arange(1000))))["weak_excitation"].message
    )
    u, y = plant().values()
    twin = u + np.random.default_rng(1).normal(0, 0.01, u.size)
    assert findings({"u1": u, "u2": twin, "y": y})["weak_excitation"].signals == ["u1", "u2"]
