import numpy as np
import pytest

from narxis.core.data.record import Record
from narxis.core.engine.frame import Frame
from narxis.core.judging.folds import folds, in_runs, thinned

WARMUP = 5


def counting(rows, breaks=(), u=None):
    """The output is the row's number, so any copy tells where it came from."""
    u = np.random.default_rng(0).normal(size=rows) if u is None else u
    record = Record({"y": np.arange(rows, dtype=float), "u": u}, np.array(breaks, np.int64))
    return Frame.of(record, ["y"], ["u"])


def scored(frame):
    return frame.series[0][frame.rows(WARMUP)].astype(int).tolist()


@pytest.mark.parametrize("breaks", [[], [130, 131, 400]])
def test_a_short_record_holds_out_every_row_once_and_then_trains_on_all(breaks):
    frame = counting(600, breaks)
    *judged, last = folds(frame, WARMUP, effort=1)
    assert last.training is frame and not last.held_out
    assert [row for fold in judged for row in scored(fold.held_out[0])] == scored(frame)
    for fold in judged:
        assert sorted(scored(fold.training) + scored(fold.held_out[0])) == scored(frame)


def test_no_history_reaches_across_a_break():
    for fold in folds(counting(600, [130, 400]), WARMUP, effort=1):
        for part in (fold.training, *fold.held_out):
            for start, stop in part.stretches:
                rows = part.series[0][start:stop]
                assert (np.diff(rows) == 1).all() and not {130, 400} & set(rows[1:])


def test_a_long_record_trains_once_on_a_sample_that_shares_no_row_with_its_blocks():
    [fold] = folds(counting(100_000), WARMUP, effort=1)
    held = [row for block in fold.held_out for row in scored(block)]
    assert len(scored(fold.training)) == len(held) == 16_000
    assert not set(held) & set(scored(fold.training))


def test_a_sample_goes_where_the_input_moves():
    u = np.zeros(200_000)
    u[123_000:123_100:2] = 1
    frame = counting(u.size, u=u)
    assert folds(frame, WARMUP, effort=1)[0].training.series[1].sum() == 50
    assert thinned(frame, WARMUP, 8_000).series[1].sum() == 50


def test_runs_keep_every_row_and_are_no_longer_than_the_horizon():
    frame = counting(100)
    runs = in_runs(frame, WARMUP, 12)
    assert scored(runs) == scored(frame) and np.diff(runs.spans(WARMUP)).max() == 12
