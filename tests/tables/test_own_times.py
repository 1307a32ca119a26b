"""Long tables, and signals that were logged at their own times."""

import numpy as np
import pytest

from narxis.core.errors import TooLarge
from tests.tables.writers import notes, signals, units, values


def long(logs):
    rows = sorted((t, tag, value) for tag, log in logs.items() for t, value in log.items())
    return "time,tag,value\n" + "".join(f"{t},{tag},{value}\n" for t, tag, value in rows)


def by_tag(logs):
    rows = ((tag, t, value) for tag, log in logs.items() for t, value in log.items())
    return "Sensor,t,x\n" + "".join(f"{tag},{t},{value}\n" for tag, t, value in rows)


def sparse(logs):
    moments = sorted({t for log in logs.values() for t in log})
    rows = ([t, *(log.get(t, "") for log in logs.values())] for t in moments)
    return "".join(",".join(map(str, row)) + "\n" for row in (["time", *logs], *rows))


def paired(logs):
    pairs = [[f"{t},{value}" for t, value in log.items()] for log in logs.values()]
    rows = ([p[k] if k < len(p) else "," for p in pairs] for k in range(max(map(len, pairs))))
    return "".join(",".join(row) + "\n" for row in ([f"Time,{tag}" for tag in logs], *rows))


@pytest.mark.parametrize("write", [long, by_tag, sparse, paired])
@pytest.mark.parametrize("seed", range(4))
def test_each_row_holds_the_latest_sample_at_or_before_its_time(read, write, seed):
    rng = np.random.default_rng(seed)
    logs = {}
    for tag, step in {"u": 1.0, "v": 1.7, "y": 2.3}.items():
        times = (step * (np.arange(60 // step) + rng.uniform(0, 0.4, int(60 // step)))).round(3)
        logs[tag] = dict(zip(times.tolist(), rng.normal(size=times.size).tolist(), strict=True))
    table = read(write(logs))
    time = table.description.time
    assert (time.gaps, time.problem) == (0, None)
    assert table.description.sample_period == pytest.approx(1, abs=0.11)
    rows = table.columns[time.column] + 1e-4
    assert signals(table) == {
        tag: [log.get(max((t for t in log if t <= row), default=None)) for row in rows]
        for tag, log in logs.items()
    }


def test_jitter_neither_repeats_nor_skips_a_sample(read):
    jitter = np.random.default_rng(0).uniform(-0.02, 0.02, (2, 200))
    logs = {tag: {k + at / 3 + jitter[at, k]: k for k in range(200)} for at, tag in enumerate("uy")}
    assert signals(read(long(logs)))["u"][:200] == list(range(200))


def test_tags_on_one_clock_keep_their_rows_and_a_lost_sample_stays_missing(read):
    logs = {"u": {0: 5, 1: 6, 2: 7, 3: 8, 4: 9}, "y": {0: 1, 1: 2, 3: 4, 4: 5}, "set": {0: 3, 3: 4}}
    assert signals(read(long(logs))) == {
        "set": [3, 3, 3, 4, 4],
        "u": [5, 6, 7, 8, 9],
        "y": [1, 2, None, 4, 5],
    }


def test_an_outage_is_a_gap_and_a_silent_signal_is_missing(read):
    steps = [*range(40), *range(1000, 1040)]
    logs = {"u": {k: k for k in steps}, "y": {k + 0.3: k for k in steps if not 10 <= k < 30}}
    table = read(long(logs))
    assert (table.description.rows, table.description.time.gaps) == (82, 1)
    assert signals(table)["y"][9:33] == [8, 9, *[None] * 20, 30, 31]
    assert read(long(logs), max_hold=2000).description.time.gaps == 0


def test_the_grid_can_be_chosen_or_declined(read, refusal):
    text = long({"u": {0: 1, 1: 2, 2: 3}, "y": {0.4: 5, 1.4: 6}})
    assert values(read(text, grid=2, columns="u")) == {"time": [0, 2], "u": [1, 3]}
    assert values(read(text, grid="none"))["y"] == [None, 5, None, 6, None]
    assert list(read(text, tag="none").columns) == ["time", "value"]
    assert "'u', 'y'" in refusal(text, columns="z").message
    assert isinstance(refusal(text, grid=1e-9), TooLarge)


def test_choosing_paired_signals_keeps_their_clocks(read):
    text = paired({"u": {0: 1, 1: 2, 2: 3}, "v": {0: 7}, "y": {1: 5, 2: 6}})
    assert signals(read(text, columns="u,y")) == {"u": [1, 2, 3], "y": [None, 5, 6]}


def test_dated_clocks_count_from_one_origin(read):
    days = [f"2024-05-{day}" for day in (13, 14, 15)]
    table = read(paired({"u": dict(zip(days, "123", strict=True)), "y": {days[1]: 5, days[2]: 6}}))
    assert signals(table) == {"u": [1, 2, 3], "y": [None, 5, 6]}


def test_a_historians_units_quality_switches_and_words(read):
    rows = [
        f"{t},Flow,{t}.5,m3/h,{'Bad' if t == 1 else 'Good'}\n"
        f"{t},On,{t > 0},,Good\n{t},Mode,Auto,,Good\n"
        for t in range(3)
    ]
    table = read("Timestamp,TagName,Value,Units,Quality\n" + "".join(rows))
    assert signals(table) == {"Flow": [0.5, None, 2.5], "On": [0, 1, 1]}
    assert (units(table)["Flow"], "'Mode'" in notes(table)) == ("m3/h", True)


def test_a_tag_is_one_whatever_its_spaces(read):
    text = long({"air flow": {0: 1, 1: 2}, "y": {0: 3, 1: 4}}).replace(" ", "\u00a0", 1)
    assert signals(read(text)) == {"air flow": [1, 2], "y": [3, 4]}


def test_two_columns_may_name_a_series_together(read):
    keys = [(q, c, i) for c in ("DE", "FR") for i in ("gdp", "cpi") for q in (1, 2)]
    rows = (f"{c},{i},2020-Q{q},{k}\n" for k, (q, c, i) in enumerate(keys))
    table = read("geo,indicator,TIME_PERIOD,OBS_VALUE\n" + "".join(rows))
    assert signals(table) == {
        "gdp DE": [0, 1],
        "cpi DE": [2, 3],
        "gdp FR": [4, 5],
        "cpi FR": [6, 7],
    }


def test_a_named_tag_spreads_every_column(read):
    text = "t,room,temp,hum\n0,1,20,50\n0,2,21,51\n1,1,22,52\n1,2,23,53\n"
    assert signals(read(text, tag="room"))["room 2 hum"] == [51, 53]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("time,phase,value\n" + "".join(f"{k},{'ab'[k // 10]},1\n" for k in range(20)), ["value"]),
        (
            "time,channel,value\n" + "".join(f"{k % 9},{k // 9},1\n" for k in range(18)),
            ["channel", "value"],
        ),
        (
            "time,u,lab\n" + "".join(f"{k},1,{'' if k % 9 else 2}\n" for k in range(20)),
            ["u", "lab"],
        ),
        ("time,u,run_time,y\n" + "".join(f"{k},1,{k + 5},2\n" for k in range(20)), ["u", "y"]),
        (
            "time,valve,value\n"
            + "".join(f"{k},{'aabab'[k % 5] if k % 2 else 'a'},1\n" for k in range(20)),
            ["value"],
        ),
        (
            "time,mode,set value,real value\n"
            + "".join(f"{k // 2},{'ab'[k % 2]},1,2\n" for k in range(20)),
            ["set value", "real value"],
        ),
    ],
    ids=["a state", "experiments", "a rare sample", "a second clock", "a switch", "two values"],
)
def test_a_wide_table_is_left_as_it_is(read, text, names):
    table = read(text)
    assert (list(signals(table)), table.description.rows) == (names, text.count("\n") - 1)
    assert "own times" not in notes(table)
