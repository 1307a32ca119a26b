"""Headers, settings and codes as oscilloscopes, loggers and historians write them."""

import numpy as np
import pytest

from narxis.tables.read import ReadOptions, read_table
from tests.tables.writers import notes, signals, units, values

U, Y = np.random.default_rng(0).normal(size=(2, 120)).round(3).tolist()


def body(row):
    return "".join(row.format(k=k, t=k / 1000, u=U[k], y=Y[k]) + "\n" for k in range(len(U)))


def beside(settings, row):
    lines = body(row).splitlines()
    labels = [*settings, *[",,"] * len(lines)]
    return "".join(f"{label},{line}\n" for label, line in zip(labels, lines, strict=False))


LAYOUTS = {
    "numbered channels": (
        "x-axis,1,2\nsecond,Volt,Volt\n" + body("{t},{u},{y}"),
        {"1": "Volt", "2": "Volt"},
    ),
    "a sequence and its increment": (
        "X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-6e-3,1e-3\n" + body("{k},{u},{y},"),
        {"CH1": "Volt", "CH2": "Volt"},
    ),
    "settings above": (
        "Model,MSO\nSample Interval,1e-03,\nRecord Length,120,\nVertical Units,V,A\nLabel,,\n"
        "TIME,CH1,CH2\n" + body("{t},{u},{y}"),
        {"CH1": "V", "CH2": "A"},
    ),
    "settings beside": (
        beside(
            ["Record Length,1.2e+02,Points", "Sample Interval,1e-3,s", ",,", "Source,CH1,"],
            "{u},{y}",
        ),
        {"c1": None, "c2": None},
    ),
    "the time beside each channel": (body("{t},{u},{t},{y}"), {"c2": None, "c4": None}),
    "channels over a row that repeats": (
        "Record Length,Analog:120\nSource,CH1,CH2\nSecond,Value,Value\n" + body("{t},{u},{y}"),
        {"CH1": None, "CH2": None},
    ),
    "decimal commas, and a remark on the first row": (
        "Samples\t120\t120\t\nY_Unit_Label\tN\tg\t\nDelta_X\t1,0E-3\t1,0E-3\t\n***End***\t\t\t\n"
        "X_Value\tF\ta\tComment\n"
        + body("\t{u}\t{y}").replace(".", ",").replace("\n", "\tgo\n", 1),
        {"F": "N", "a": "g"},
    ),
    "descriptions, units and limits": (
        "Time,FC1.OP,FC1.PV\nStamp,Valve,Feed flow\ns,%,m3/h\nMin,0,0\nMax,100,80\n"
        + body("{t},{u},{y}"),
        {"FC1.OP": "%", "FC1.PV": "m3/h"},
    ),
    "a period in a comment": ("# dt = 1 ms\n# u y\n" + body("{u} {y}"), {"u": None, "y": None}),
    "a period in the first row": (
        "u,y,Ts\n" + body("{u},{y},").replace(",\n", ",0.001\n", 1),
        {"u": None, "y": None},
    ),
    "units after a slash": (
        "time/s,Ewe/V,I/mA\n" + body("{t},{u},{y}"),
        {"Ewe/V": "V", "I/mA": "mA"},
    ),
}


@pytest.mark.parametrize(("text", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_an_instruments_header_gives_names_units_and_the_period(read, text, expected):
    table = read(text)
    assert units(table) == expected
    assert list(signals(table).values()) == [U, Y]
    assert table.description.sample_period == pytest.approx(0.001)


@pytest.mark.parametrize(
    ("setting", "period"),
    [
        ("Sampling Rate,2.5 kHz", 4e-4),
        ("Sample rate (Hz):,50", 0.02),
        ("SampleRate=1MSa/s", 1e-6),
        ("Logging interval,5,min", 300),
        ("Interval (ms),20", 0.02),
        ("Scan rate: 10 s", 10),
        ("Interval,5", None),
        ("Increment,5 mm", None),
        ('Sample rate,"1,000"', None),
        ("dt,0", None),
        ("X_Dimension,Frequency\nDelta_X,2", None),
        ("dt,0.1\nSample rate,50", None),
    ],
)
def test_a_setting_gives_the_period_only_where_it_leaves_no_doubt(read, setting, period):
    text = f"{setting}\n\nu,v,w,y\n" + body("{u},1,1,{y}")
    assert read(text).description.sample_period == (period and pytest.approx(period))
    assert read(text, sample_period=7).description.sample_period == 7


def test_channels_at_different_rates_are_not_put_side_by_side(read, refusal):
    text = "Delta_X\t0.1\t0.5\nX_Value\tu\ty\n" + body("\t{u}\t{y}")
    assert "different sample periods" in refusal(text).message
    assert values(read(text, columns="y", sample_period=0.5)) == {"y": Y}


@pytest.mark.parametrize(
    ("top", "names"), [("sep=,", ["SECONDS", "y"]), ("Operator,Kim", ["gain", "y"])]
)
def test_names_that_could_be_units_or_labels_are_names_below_a_setting(read, top, names):
    assert list(read(f"{top}\n{','.join(names)}\n" + body("{t},{y}")).columns) == names


def test_a_label_on_the_first_rows_of_data_does_not_make_them_settings(read):
    assert values(read("event,u,y\nstart" + body(",{u},{y}"))) == {"u": U, "y": Y}


@pytest.mark.parametrize("name", ["y(k)", "x[0]", "x(1)", "S1(CO)", "CO(GT)", "A/F", "Dev0/Ai0"])
def test_brackets_and_slashes_may_hold_no_unit(read, name):
    assert units(read(f"{name}\n1\n2\n")) == {name: None}


def test_brackets_may_be_full_width(read):
    assert units(read("温度（°C）\n1\n2\n")) == {"温度（°C）": "°C"}


def test_a_header_that_comes_again_ends_a_stretch(read):
    header = "Samples\t2\t2\nDelta_X\t0.5\t0.5\n***End***\nX_Value\tu\ty\n"
    table = read(
        f"{header}\t1\t2\n\t3\t4\n\t3\t5\n{header.replace('2', '3')}\t5\t6\n\t7\t8\n\t9\t1\n"
    )
    assert values(table) == {"u": [1, 3, 3, None, 5, 7, 9], "y": [2, 4, 5, None, 6, 8, 1]}
    assert values(read("u,y\n1,2\n3,4\nu,y\n5,6\n")) == {"u": [1, 3, None, 5], "y": [2, 4, None, 6]}


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "1e999", "#DIV/0!", "-1.#IND", "Bad", "---"])
@pytest.mark.parametrize("row", [0, 1, 700])
def test_a_cell_that_is_no_measurement_is_missing_and_noted(read, cell, row):
    table = read("u,y\n" + "1,2\n" * row + f"{cell},3\n4,5\n6,7\n")
    assert values(table) == {"u": [1] * row + [None, 4, 6], "y": [2] * row + [3, 5, 7]}
    assert "'u'" in notes(table)


def test_a_closing_total_is_no_sample_but_a_tag_of_that_name_is(read):
    table = read("date,y\n2024-05-01,1\n2024-05-02,2\n2024-05-03,4\nTotal,7\n")
    assert (signals(table), "Total" in notes(table)) == ({"y": [1, 2, 4]}, True)
    assert values(read("site,y\nnorth,1\nsouth,2\nTotal,3\n")) == {"y": [1, 2]}
    assert values(read("kind,y\nTotal,1\nPart,2\nTotal,3\n")) == {"y": [1, 2, 3]}


def spoilt(code, columns, others=(U, Y)):
    first, second = ([code, *v[1:]] if at < columns else v for at, v in enumerate(others))
    return "u,y\n" + "".join(f"{u},{y}\n" for u, y in zip(first, second, strict=True))


@pytest.mark.parametrize(("code", "columns"), [(-9999, 1), (-999.25, 1), (9.9e37, 1), (-200, 2)])
def test_an_evident_code_is_missing_unless_it_is_said_to_be_a_measurement(read, code, columns):
    table = read(spoilt(code, columns))
    assert (values(table)["u"], "'missing' to none" in notes(table)) == ([None, *U[1:]], True)
    assert values(read(spoilt(code, columns), missing="none"))["u"][0] == code


def test_a_number_that_may_be_a_measurement_is_kept(read):
    lone = read(spoilt(-200, 1))
    assert (values(lone)["u"][0], "'missing' to -200" in notes(lone)) == (-200, True)
    switched = [[0, -200] * 60] * 2
    assert values(read(spoilt(-200, 2, switched)))["u"][0] == -200
    wide = [[300 * value for value in column] for column in (U, Y)]
    assert values(read(spoilt(-999, 2, wide)))["u"][0] == -999


def test_a_declared_code_is_missing_and_a_count_of_missing_samples_is_no_code(read):
    assert values(read("Missing value: -1\nu,y\n-1,2\n3,4\n")) == {"u": [None, 3], "y": [2, 4]}
    assert values(read("Missing values: 3\nu,y\n-1,2\n3,4\n"))["u"] == [-1, 3]


@pytest.mark.parametrize(
    ("name", "options", "rows", "period", "named"),
    [
        ("keysight_scope.csv", {}, 2000, 2.5e-5, {"1": "Volt", "2": "Volt"}),
        ("rigol_scope_in_out.csv", {}, 1200, 2e-5, {"CH1": "Volt", "CH2": "Volt"}),
        ("labview_three_channels.lvm", {}, 16_384, 0.000977, {"F": "g", "m_2": "m/s^2"}),
        ("labview_sweep_big_endian.tdms", {}, 3500, 0.001, {"Phase sweep": None}),
        ("refinery_historian_loop.txt", {}, 751, 10, {"2411FIC20102.PV": None}),
        ("air_quality_semicolon_decimal_comma.csv", {}, 9357, 3600, {"CO(GT)": None}),
        ("carscanner_long_format.csv", {}, 1374, 1.1, {"Power from MAF": "hp"}),
        ("battery_cycler.xls", {"sheet": "Detail_14_1_3"}, 2943, None, {"Cur(mA)": "mA"}),
        ("iddata_objects.mat", {"group": "id"}, 182, 0.0891368, {"u1": None, "y1": None}),
        ("soft_robot_v73.mat", {}, 16_782, None, {"in": None, "zn": None}),
        ("simulink_simulation_output.mat", {}, 2501, 0.01, {"PID_f": None, "output_pos3": None}),
    ],
)
def test_public_exports_read_as_they_were_saved(shared, name, options, rows, period, named):
    table = read_table(shared / "files" / name, None, ReadOptions(**options))
    found = table.description
    assert (found.rows, found.sample_period) == (rows, period and pytest.approx(period))
    assert named.items() <= units(table).items()
    assert all(column.min != -200 for column in found.columns)
