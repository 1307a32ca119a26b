import numpy as np
import pytest

from tests.tables.writers import timed, values


@pytest.mark.parametrize(
    ("name", "stamps", "period"),
    [
        ("t", [0, 0.1, 0.2, 0.3], 0.1),
        ("Time (ms)", [100, 120, 140], 0.02),
        ("time_min", [0, 2, 4], 120),
        ("elapsedMillis", [0, 5, 10], 0.005),
        ("timestamp", [1.7e9, 1.7e9 + 60, 1.7e9 + 120], 60),
        ("date", [45292, 45293, 45294], 86400),
        ("t", np.round(np.arange(91) / 30, 2), 1 / 30),
        ("t", [0, 1.01, 1.99, 3], 1),
        ("when", ["2024-05-01T23:59:59.75", "2024-05-02T00:00:00", "2024-05-02T00:00:00.25"], 0.25),
        ("when", ["2024-03-31 01:30+01:00", "2024-03-31 03:00+02:00", "2024-03-31 01:30Z"], 1800),
        ("when", ["2024-05-01T10:00:00Z", "2024-05-01 10:00:01 UTC", "2024-05-01T10:00:02Z"], 1),
        ("when", ["2024-05-01T10:00", "2024-05-01T10:01", "2024-05-01T10:02:00"], 60),
        ("when", ["30/04/2024 12:00", "01/05/2024", "01/05/2024 12:00"], 43200),
        ("when", ["5/13/24 11:59:00 AM", "5/13/24 12:00:00 PM", "5/13/24 12:01:00 PM"], 60),
        ("when", ["01.05.2024", "02.05.2024", "03.05.2024"], 86400),
        ("when", ["30-Apr-2024", "01-May-2024", "02-May-2024"], 86400),
        ("when", ["23:59:58", "23:59:59", "00:00:00", "00:00:01"], 1),
        ("when", ["00:59.5", "01:00.0", "01:00.5"], 0.5),
        ("when", ["2024-01-31", "2024-02-29", "2024-03-31", "2024-04-30"], 2_629_746),
        ("when", ["2023-12", "2024-01", "2024-02", "2024-03"], 2_629_746),
    ],
)
def test_a_time_column_gives_the_sample_period_in_seconds(read, name, stamps, period):
    description = read(timed(name, stamps)).description
    assert [column.role for column in description.columns] == ["time", "signal"]
    assert description.sample_period == pytest.approx(period)
    assert (description.time.gaps, description.time.problem) == (0, None)


@pytest.mark.parametrize(
    ("name", "stamps", "role"),
    [
        ("k", range(5), "index"),
        ("", range(10), "index"),
        ("Sample No", range(1, 5), "index"),
        ("u", range(10), "signal"),
        ("T", [20, 24, 26, 27, 27.5], "signal"),
        ("t (°C)", [20, 24, 26, 27, 27.5], "signal"),
        ("i", [0.5, 0.1, 0.7, 0.2], "signal"),
        ("step", [0, 0, 1, 1, 1], "signal"),
        ("residence_time", [3, 5, 2, 6, 1], "signal"),
    ],
)
def test_both_name_and_values_decide_whether_a_column_is_a_signal(read, name, stamps, role):
    description = read(timed(name, stamps)).description
    assert (description.columns[0].role, description.sample_period) == (role, None)


def test_separate_date_and_time_columns_are_one_axis_and_a_counter_is_no_signal(read):
    table = read("no;date;time;y\n1;01.05.2024;23:59:59;5\n2;02.05.2024;00:00:00;3\n")
    assert values(table) == {"no": [1, 2], "date": [0, 1], "y": [5, 3]}
    assert [column.role for column in table.description.columns] == ["index", "time", "signal"]
    assert table.description.time.origin == "2024-05-01T23:59:59"


def test_dates_that_read_two_ways_need_their_pattern(read, refusal):
    text = timed("day", ["01/01/2024", "02/01/2024", "03/01/2024"])
    assert "time_format" in refusal(text).message
    assert read(text, time_format="%d/%m/%Y").description.sample_period == 86400
    assert "Line 2" in refusal(text, time_format="%Y-%m-%d").message
    assert refusal(text, time_format="%Y %Q").field


def test_stamps_of_digits_alone_are_read_by_their_pattern(read):
    text = timed("when", [20240131, 20240201, 20240202])
    assert read(text, time="when", time_format="%Y%m%d").description.sample_period == 86400


@pytest.mark.parametrize(
    ("stamps", "problem"),
    [
        ([0, 1, 1, 2, 3], "repeats at row 2"),
        ([0, 1, 2, 1.5, 3, 4], "backward at row 3"),
        ([0, 1, 2, 3.3, 4, 5], "irregular"),
        ([*range(20), *range(20, 40, 2)], "changes"),
        ([*range(0, 200, 10), *range(200, 400, 12)], "irregular"),
    ],
)
def test_uneven_stamps_upload_with_their_fault_stated(read, stamps, problem):
    description = read(timed("time", stamps)).description
    assert problem in description.time.problem
    assert description.sample_period is None


def test_a_jump_in_time_is_a_gap_and_an_empty_row_is_not(read):
    description = read("t,y\n0,1\n,\n1,2\n2,3\n7,4\n8,5\n").description
    assert (description.rows, description.time.gaps, description.sample_period) == (5, 1, 1)


def test_the_time_axis_can_be_overruled(read, refusal):
    text = timed("t", [0, 1, 2])
    plain = read(text, time="none", sample_period=0.5).description
    assert (plain.time, plain.sample_period, plain.columns[0].role) == (None, 0.5, "signal")
    assert read(timed("clock", [0, 2, 4]), time="clock").description.sample_period == 2
    assert refusal(text, sample_period=0.5).field == "sample_period"


def test_seconds_that_could_be_serial_dates_get_a_note_whose_remedy_works(read):
    text = timed("time", [45292, 45292.25, 45292.5])
    assert "'time (d)'" in read(text).description.reading.notes[0]
    renamed = read(text, names="time (d),y").description
    assert (renamed.sample_period, renamed.reading.notes) == (6 * 3600, [])
