"""A table written in any supported form reads back equal."""

import csv
import gzip
import io
import json

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.tables.writers import (
    hdf5,
    mat,
    mat_objects,
    npy,
    npz,
    old_workbook,
    parquet,
    signals,
    tdms,
    units,
    values,
    workbook,
)

NAMES = ["u", "y", "flow_2", "Level", "valve"]
AWKWARD_NAMES = ["Température (°C)", "p [bar]", "a,b", "x;y", 'bore 2"']
NUMBERS = st.one_of(
    # The largest single is a code for a missing sample.
    st.floats(allow_nan=False, allow_infinity=False).filter(lambda x: not 1e36 < abs(x) < 1e39),
    st.integers(-5000, 5000).map(float),
    st.integers(-(10**6), 10**6).map(lambda thousandths: thousandths / 1000),
)


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
    )


@st.composite
def tables(draw, names=NAMES, numbers=NUMBERS):
    """A full row at each end frames rows with gaps, and 0.5 settles the decimal mark."""
    chosen = draw(st.lists(st.sampled_from(names), min_size=1, max_size=4, unique=True))
    rows = draw(st.integers(4, 10))
    inner = st.lists(numbers | st.none(), min_size=rows, max_size=rows)
    return {name: [draw(numbers), *draw(inner), 0.5] for name in chosen}


def arrays(table):
    return {name: np.array(column, np.float64) for name, column in table.items()}


@seeded(250)
@given(table=tables(NAMES + AWKWARD_NAMES), data=st.data())
def test_delimited_text_reads_back_equal(read, table, data):
    def any_of(*choices):
        return data.draw(st.sampled_from(choices))

    delimiter, line_end = any_of(",", ";", "\t", "|"), any_of("\n", "\r\n", "\r")
    decimal, mark = any_of(".", ","), any_of("", "NA", "NaN")
    trailing, header = any_of([], [""]), any_of(True, False)
    text = io.StringIO()
    quoting = any_of(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    writer = csv.writer(text, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
    text.write(any_of("", f"# logger 2.1, rig 4{line_end}", f"Second run{line_end}" * header))
    if header:
        writer.writerow([*table, *trailing])
        writer.writerows(any_of([], [["mV"] * len(table) + trailing]))
    for row in zip(*table.values(), strict=True):
        cells = [mark if value is None else repr(value).replace(".", decimal) for value in row]
        writer.writerow(cells + trailing)
        text.write(line_end * (len(table) > 1 and any_of(False, False, False, True)))
    content = text.getvalue().encode(any_of("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    # With no header, one column of 12,5 is also two columns of whole numbers.
    ambiguous = len(table) == 1 and decimal == "," and delimiter != "," and not header
    options = {"decimal": "comma"} if ambiguous else {}
    found = values(read(any_of(bytes, gzip.compress)(content), **options))
    assert list(found.values()) == list(table.values())
    assert list(found) == (list(table) if header else [f"c{at + 1}" for at in range(len(table))])


@seeded(40)
@given(table=tables(), gap=st.sampled_from([" ", "   ", " \t"]), width=st.sampled_from([0, 26]))
def test_aligned_text_reads_back_equal(read, table, gap, width):
    text = io.StringIO()
    matrix = np.column_stack(list(arrays(table).values()))
    np.savetxt(text, matrix, f"%{width}.17e", delimiter=gap, header=gap.join(table))
    assert values(read(text.getvalue())) == table


def _records(table):
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def _structured(table):
    return npy(np.rec.fromarrays(list(arrays(table).values()), names=list(table)))


IN_PROCESS = {
    "JSON columns": lambda table: json.dumps({"columns": table}),
    "JSON records": lambda table: gzip.compress(json.dumps(_records(table)).encode()),
    "npy": _structured,
    "npz": lambda table: npz(arrays(table)),
}
CONVERTED = {
    "mat": lambda table: mat(arrays(table), do_compression=True),
    "mat 7.3": lambda table: mat_objects(arrays(table)),
    "hdf5": lambda table: hdf5({f"run/{name}": v for name, v in arrays(table).items()}),
    "tdms": lambda table: tdms({f"Run/{name}": v for name, v in arrays(table).items()}),
    "parquet": lambda table: parquet(arrays(table)),
}


@pytest.mark.parametrize("write", IN_PROCESS.values(), ids=IN_PROCESS)
@seeded(25)
@given(table=tables())
def test_json_and_numpy_files_read_back_equal(read, write, table):
    assert values(read(write(table))) == table


@pytest.mark.parametrize("write", CONVERTED.values(), ids=CONVERTED)
@seeded(4)
@given(table=tables())
def test_binary_files_read_back_equal(read, write, table):
    assert values(read(write(table))) == table


@pytest.mark.parametrize(
    "write", [lambda rows: workbook(Run=rows), old_workbook], ids=["xlsx", "xls"]
)
@seeded(10)
@given(table=tables(NAMES + AWKWARD_NAMES, NUMBERS.map(lambda number: float(f"{number / 2:.15g}"))))
def test_a_workbook_reads_back_equal(read, write, table):
    rows = [["#N/A" if cell is None else cell for cell in row.values()] for row in _records(table)]
    assert values(read(write([list(table), *rows]))) == table


def _lines(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def _instrument_layouts(table, unit_row, period):
    """Each way to write the table with its units and its period."""
    names, count = list(table), len(table)
    cells = [["NaN" if value is None else value for value in v] for v in table.values()]
    rows = list(zip(*cells, strict=True))
    stamped = [(repr(k * period), *row) for k, row in enumerate(rows)]
    each = [
        ["Samples", *[len(rows)] * count],
        ["Y_Unit_Label", *unit_row],
        ["Delta_X", *[period] * count],
    ]
    blank_x = [("", *row) for row in rows]
    return {
        "units row": _lines(["x-axis", *names], ["second", *unit_row], *stamped),
        "settings in the header": _lines(
            [*names, "Start", "Increment"], [*unit_row, -1, period], *rows
        ),
        "settings for each channel": _lines(*each, ["X_Value", *names, "Comment"], *blank_x),
        "settings alone": _lines(["TraceName", *names], *each, *blank_x),
        "rate above": _lines([f"Sample rate: {1 / period} Hz"], names, unit_row, *rows),
        "remarks below the names": _lines(
            ["time", *names],
            ["desc", *(f"The {n}" for n in names)],
            ["unit", *unit_row],
            ["low=0", "high=2"],
            *stamped,
        ),
        "a clock each": _lines(
            [cell for name in names for cell in ("Time", name)],
            [cell for unit in unit_row for cell in ("s", unit)],
            *([cell for value in row for cell in (time, value)] for time, *row in stamped),
        ),
        "long": _lines(
            ["time", "tag", "value", "unit"],
            *(
                (time, *item)
                for time, *row in stamped
                for item in zip(names, row, unit_row, strict=True)
            ),
        ),
    }


@pytest.mark.parametrize("layout", _instrument_layouts({"u": [1]}, ["V"], 1))
@seeded(15)
@given(table=tables().filter(lambda table: len(table) > 1), data=st.data())
def test_an_instruments_layout_reads_back_with_its_units_and_period(read, layout, table, data):
    stated = {name: data.draw(st.sampled_from(["Volt", "mA", "m/s^2", "°C"])) for name in table}
    period = data.draw(st.sampled_from([2e-5, 0.25, 10]))
    text = _instrument_layouts(table, list(stated.values()), period)[layout]
    found = read(text.replace("\t", data.draw(st.sampled_from("\t,;"))), blank_rows="missing")
    assert (signals(found), units(found)) == (table, stated)
    assert found.description.sample_period == pytest.approx(period)
