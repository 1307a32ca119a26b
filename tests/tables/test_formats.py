import datetime
import gzip
import io
import json
import random
import struct
import tracemalloc
import zipfile
import zlib

import h5py
import numpy as np
import pytest

from narxis.core.errors import InvalidInput, TooLarge
from narxis.tables import limits
from narxis.tables.read import read_table
from tests.tables.writers import hdf5, mat, mat_objects, npy, npz, parquet, tdms, values, workbook

COLUMNS = {"u": [1.0, None, 5.0], "y": [2.0, 4.5, 6.0]}
RECORDS = [{"u": 1, "y": 2}, {"y": 4.5}, {"y": "6", "u": 5}]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"columns": COLUMNS}),
        json.dumps({"rig": "a", **COLUMNS}),
        json.dumps(RECORDS, indent=2),
        json.dumps({"count": 3, "items": RECORDS}),
        "\n".join(map(json.dumps, RECORDS)),
        '{"columns": ["u", "y"], "index": [0, 1, 2], "data": [[1, 2], [NaN, 4.5], [5, 6]]}',
        '{"u": {"0": 1, "1": null, "2": 5}, "y": {"0": 2, "1": 4.5, "2": 6}}',
    ],
)
def test_json_may_hold_columns_or_records(read, text):
    assert values(read(text)) == COLUMNS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"columns": {"u": [1, 2], "y": [1]}}', "'y' has 1"),
        ('{"columns": {"u": [1, "x", 2]}}', "Row 1, column 'u'"),
        ('{"columns": {"u": [1, true]}}', "Row 1, column 'u'"),
        ('{"columns": {"u": [1, [2]]}}', "Row 1, column 'u'"),
        ('{"columns": {"u": ["a", "b"], "y": [1, 2]}}', "Row 0, column 'u'"),
        ('{"columns": {"u": [1], "u": [2]}}', "twice"),
        ('{"columns": {"u": [1]}, "colour": 1}', "'colour'"),
        ('{"columns": {"u": []}}', "no numbers"),
        ('{"columns": {"u": [1,]}}', "line 1"),
        ('{"u": [1' + "0" * 400 + "]}", "out of range"),
        ("[[1, 2], [3]]", "Row 1"),
        ("{}", "not a table"),
        ("[" * 100_000, "nested"),
    ],
    ids=lambda text: text[:40],
)
def test_faulty_json_is_refused_with_its_cause(refusal, text, cause):
    assert cause in refusal(text).message


def test_a_matrix_has_its_signals_along_the_short_side(read):
    matrix = np.array([[5, 2], [3, 4], [1, 6]], dtype=">i2")
    assert (
        values(read(npy(matrix)))
        == values(read(npy(matrix.T)))
        == {"c1": [5, 3, 1], "c2": [2, 4, 6]}
    )
    assert list(read(npz({"u": matrix, "y": matrix[:, 0]})).columns) == ["u1", "u2", "y"]


def test_variables_of_two_records_must_be_chosen_between(read, refusal):
    content = npz({"u": np.ones(30), "y": np.ones(30), "u_test": np.ones(20), "gains": np.ones(3)})
    assert "'u_test' has 20" in refusal(content).message
    assert read(content, columns="u,y").description.rows == 30


def test_arrays_that_would_lose_something_are_refused(refusal):
    assert "Python objects" in refusal(npy(np.array([{}, {}]))).message
    assert "complex" in refusal(npy(np.array([1j, 2]))).message


def test_a_matlab_struct_gives_its_fields_and_says_what_was_left_out(read):
    table = read(mat({"run": {"u": [3.0, 1, 2], "y": [[4.0], [5], [6]]}, "Ts": 0.1, "by": "Kim"}))
    assert values(table) == {"run.u": [3, 1, 2], "run.y": [4, 5, 6]}
    assert all(name in " ".join(table.description.reading.notes) for name in ("'Ts'", "'by'"))


def test_a_workbook_gives_the_one_sheet_that_holds_a_table(read):
    start = datetime.datetime(2024, 5, 1)
    rows = [[None, start + datetime.timedelta(hours=k), 0.1 * k, "2,5"] for k in range(3)]
    sheet = [
        ["Rig 4"],
        [],
        [None, "when", "u", "y"],
        [None, None, "V", "mm"],
        rows[0],
        [],
        *rows[1:],
    ]
    sheet = [[0.5 if cell == "2,5" else cell for cell in row] for row in sheet]
    table = read(workbook(About=[["Operator", "Kim"], ["Gain", 2]], Run=sheet))
    assert values(table) == {"when": [0, 3600, 7200], "u": [0, 0.1, 0.2], "y": [0.5] * 3}
    assert (table.description.reading.sheet, table.description.reading.first_data_line) == (
        "Run",
        5,
    )


def test_several_sheets_of_data_must_be_chosen_between(read, refusal):
    content = workbook(A=[["y"], [1], [2], [3]], B=[["y"], [4], [5], ["six"], [7]])
    assert refusal(content).field == "sheet"
    assert values(read(content, sheet="A")) == {"y": [1, 2, 3]}
    assert "Line 4" in refusal(content, sheet="B").message


@pytest.mark.parametrize(
    "content",
    [
        workbook(A=[["u", "y"], ["2,5", 1.125], ["3,5", 2.0]]),
        '{"u": ["2,5", 3.5], "y": [1.125, "2"]}',
    ],
    ids=["xlsx", "json"],
)
def test_a_decimal_comma_applies_to_text_and_not_to_cells_that_are_numbers(read, content):
    assert values(read(content, decimal="comma")) == {"u": [2.5, 3.5], "y": [1.125, 2]}


def test_a_whole_number_fits_among_text_cells_with_decimal_commas(read):
    assert values(read(workbook(A=[["y"], ["2,5"], [3], ["0,25"]]))) == {"y": [2.5, 3, 0.25]}


def test_parquet_keeps_dates_integers_and_switches(read):
    days = [datetime.date(2024, 5, day) for day in (1, 2, 3)]
    table = read(parquet({"day": days, "u": [True, False, None], "y": [1, 2, 3], "x": [[1]] * 3}))
    assert values(table) == {"day": [0, 86400, 172800], "u": [1, 0, None], "y": [1, 2, 3]}
    assert "'x'" in table.description.reading.notes[0]


WHOLE = {"y": np.arange(500.0) ** 0.5}


@pytest.mark.parametrize(
    "write",
    [
        npz,
        mat,
        mat_objects,
        hdf5,
        parquet,
        lambda c: npy(c["y"]),
        lambda c: gzip.compress(str(c).encode()),
    ],
    ids=["npz", "mat", "mat 7.3", "hdf5", "parquet", "npy", "gzip"],
)
def test_a_file_cut_short_is_refused(refusal, write):
    content = write(WHOLE)
    assert "damaged" in refusal(content[: len(content) // 2]).message


def test_damaged_bytes_give_a_table_or_a_refusal_and_never_a_crash(read):
    rng = random.Random(1)
    text = b'# log\ndate;u;"y"\n;V;m\n' + b"".join(
        b"2024-01-1%d 10:00;1,5;%d\n" % (k, k) for k in range(5)
    )
    seeds = [text, b"t u y\n0 1.5 2\n1 2 3e1\n2 4 5\n", json.dumps(RECORDS).encode()]
    seeds += [npy(np.ones((4, 2))), npz({"y": np.ones(4)}), gzip.compress(text, mtime=0)]
    outcomes = set()
    for _ in range(600):
        content = bytearray(rng.choice(seeds))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(content))
            content[at : at + rng.randint(0, 3)] = rng.choices(
                b'\n\r\t ,;."#:-e019[{\xff', k=rng.randint(0, 3)
            )
        try:
            outcomes.add(read(bytes(content)).description.rows > 0)
        except InvalidInput:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def _declaring(shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    return header.getvalue()


def _zipped(name, content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr(name, content)
    return archive.getvalue()


def _matlab_declaring(rows):
    content = mat({"y": np.ones((3, 1))})
    return content.replace(struct.pack("<ii", 3, 1), struct.pack("<ii", rows, 1))


def _matlab_73_declaring():
    buffer = io.BytesIO(mat_objects({"u": np.ones(3)}))
    with h5py.File(buffer, "a") as file:
        file.create_dataset("run/y", (1, 10**10), "f8", compression="gzip")
    return buffer.getvalue()


def _matlab_struct_declaring(size):
    content = mat({"run": {"y": np.ones(3)}})
    packed = zlib.compress(struct.pack("<II", 14, size) + content[136:])
    return content[:128] + struct.pack("<II", 15, len(packed)) + packed


BOMBS = {
    "gzip": lambda: gzip.compress(b"1" * 2**20) * 64,
    "npy": lambda: _declaring((10**7, 10**3)),
    "npz": lambda: _zipped("y.npy", _declaring((10**10,))),
    "zipped sheet": lambda: _zipped("xl/worksheets/sheet1.xml", b" " * 2**26),
    "far corner of a sheet": lambda: workbook(A={(0, 0): 1, (1_048_575, 16_383): 1}),
    "mat": lambda: _matlab_declaring(2**31 - 1),
    "hdf5": lambda: hdf5({"y": {"shape": (10**10,), "dtype": "f8", "compression": "gzip"}}),
    "mat struct": lambda: _matlab_struct_declaring(2**32 - 8),
    "mat 7.3": _matlab_73_declaring,
    "tdms": lambda: tdms({f"Run/x{at}": [1.0, 2.0] for at in range(limits.MAX_COLUMNS + 1)}),
    "parquet": lambda: parquet({f"x{at}": [1] for at in range(limits.MAX_COLUMNS + 1)}),
    "wide text": lambda: b"1," * (limits.MAX_COLUMNS + 1) + b"1\n",
    "sparse text": lambda: b"1," * 1999 + b"1\n" + b"\n" * 200_000 + b"1\n",
    "sparse records": lambda: json.dumps([{f"x{at}": 1} for at in range(3000)]),
    "one long line": lambda: b"1 " * 2**20,
}


@pytest.mark.parametrize("bomb", BOMBS.values(), ids=BOMBS)
def test_a_file_past_a_limit_is_refused_before_memory_is_spent(refusal, monkeypatch, bomb):
    monkeypatch.setattr(limits, "MAX_DECOMPRESSED_BYTES", 2**26 - 1)
    content = bomb()
    tracemalloc.start()
    try:
        error = refusal(content)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert isinstance(error, TooLarge), error
    assert peak < 2**24


def test_too_many_rows_are_refused_before_the_file_is_held(read, refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 1000)
    assert read("y\n" + "1.5\n" * 1000).description.rows == 1000
    assert "or more rows" in refusal("y\n" + "1.5\n" * 1001).message


def test_a_repetitive_gzip_within_the_limit_is_read_whole(read):
    assert read(gzip.compress(b"1,2\n" * 300_000)).description.rows == 300_000


@pytest.mark.parametrize(
    ("name", "rows", "signals", "time"),
    [
        ("x_cc.csv", 500_000, "c1", None),
        ("y_cc.csv", 500_000, "c1", None),
        ("buck_id.csv", 1001, "input y", "sampling_time"),
        ("dataBenchmark.csv", 1024, "uEst uVal yEst yVal", None),
        ("DATAUNIF.csv", 500, "u11 u12 z11 z12", None),
        ("gas-furnace.csv", 296, "InputGasRate CO2", None),
        ("air_passengers.csv", 144, "y", "ds"),
        ("F0407.DAT", 250, "c1 c2", None),
        ("dryer.dat", 1000, "c1 c2", None),
        ("winding.dat", 2500, "c1 c2 c3 c4 c5 c6 c7", None),
        ("DATA_EMPS.mat", 24_841, "qg qm vir", "t"),
    ],
)
def test_public_records_read_as_their_authors_saved_them(shared, name, rows, signals, time):
    found = read_table(shared / "files" / name).description
    whole = [c.name for c in found.columns if c.role == "signal" and not c.missing]
    assert (found.rows, whole, found.time and found.time.column) == (rows, signals.split(), time)
    assert not found.time or (found.time.gaps, found.time.problem) == (0, None)
