import numpy as np
import pytest
from scipy.signal import lfilter

from narxis.core.data.record import Record
from narxis.core.engine.equations import Equations
from narxis.core.engine.frame import Frame
from narxis.core.engine.program import Run
from narxis.core.engine.terms import Polynomial, Variable
from narxis.core.judging.folds import Fold
from narxis.core.judging.held_out import WORST, Trial


def frame_of(u, y):
    return Frame.of(Record({"u": u, "y": y}), ["y"], ["u"])


def first_order(frame, pole, gain=1.0):
    terms = [(Variable(0, 1),), (Variable(1, 1),)]
    return Equations(frame, [Polynomial(0, terms, np.array([pole, gain]))])


def errors(frame, model, horizon=None):
    return Trial([Fold(frame, [frame])], 1, np.array([2.0]), horizon).errors(0, model)


U, NOISE = np.random.default_rng(0).normal(size=(2, 401))


def test_each_part_has_its_own_free_run_error_over_the_spread():
    y = lfilter([0, 1], [1, -0.8], U)
    misses = (y - lfilter([0, 1], [1, -0.5], U))[1:].reshape(4, -1)
    frame = frame_of(U, y)
    expected = np.sqrt(np.mean(misses**2, axis=1)) / 2
    assert errors(frame, first_order(frame, 0.5)) == pytest.approx(expected)


def test_a_run_that_diverges_counts_as_the_worst_but_serves_over_a_horizon():
    frame = frame_of(U, lfilter([0, 1], [1, -0.95], U))
    assert errors(frame, first_order(frame, 1.1))[1:].tolist() == [WORST] * 3
    assert errors(frame, first_order(frame, 1.1), horizon=3).max() < 1


def test_one_step_ahead_coloured_noise_is_not_held_against_a_model():
    frame = frame_of(U, lfilter([0, 1], [1, -0.5], U) + lfilter([1], [1, -1.45, 0.475], NOISE))
    assert errors(frame, first_order(frame, 0.5), horizon=1).mean() == pytest.approx(0.5, rel=0.1)


def test_a_model_of_another_kind_is_judged_alike():
    class Persistent:
        outputs = [0]

        def free_run(self, frame, warmup, limit=None):
            return Run(np.full((1, frame.samples), frame.series[0][0]), None)

    frame = frame_of(U, np.append(0.0, np.full(400, 3.0)))
    assert errors(frame, Persistent()).tolist() == [1.5] * 4
