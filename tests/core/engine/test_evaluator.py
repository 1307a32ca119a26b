import numpy as np
import pytest
from scipy.stats import t as student

from narxis.core.engine.regression import Regression
from narxis.core.engine.subsets import SubsetEvaluator
from narxis.core.job.problem import check
from narxis.core.search.space import space_of
from testbed import records
from testbed.systems import SYSTEMS
from tests.support import CHAPTER, CUBIC, problem


def scored_at_random(data, candidates, level):
    """The evaluator, the scaled columns and output, and random subsets before and after."""
    task = check(problem(data, "frols", candidates)).task
    regression = Regression(task.frame, 0, space_of(task.candidates, task.frame, 0).dictionary())
    evaluator = SubsetEvaluator(regression, [3], 40, level, False, 20)
    columns = regression.columns().T
    before = np.random.default_rng(0).random((20, columns.shape[1])) < 12 / columns.shape[1]
    before[:, 3] = True
    after = before.copy()
    shares = evaluator.score(after, before[0], False, np.zeros(1, np.uint64)).shares
    scaled = columns / np.linalg.norm(columns, axis=0)
    return evaluator, scaled, regression.target, before, after, shares * evaluator.total


def rss(columns, target):
    basis = np.linalg.qr(columns)[0]
    return np.sum((target - basis @ (target @ basis)) ** 2)


@pytest.mark.parametrize(("system", "rows", "uses_gram"), [("S4", 500, True), ("S4", 100, False)])
def test_pruning_matches_backward_elimination_by_refitting(system, rows, uses_gram):
    data = SYSTEMS[system].realise(0, rows)
    evaluator, columns, target, before, after, errors = scored_at_random(data, CHAPTER, 0.01)
    assert uses_gram == (evaluator.subsets.gram.size > 0)
    for start, end, error in zip(before, after, errors, strict=True):
        kept = np.flatnonzero(start).tolist()
        while len(kept) > 1:
            whole, freedom = rss(columns[:, kept], target), target.size - len(kept)
            without = {j: rss(columns[:, np.setdiff1d(kept, j)], target) for j in kept if j != 3}
            weakest = min(without, key=without.get)
            if (without[weakest] / whole - 1) * freedom >= student.isf(0.005, freedom) ** 2:
                break
            kept.remove(weakest)
        assert np.flatnonzero(end).tolist() == kept
        assert error == pytest.approx(rss(columns[:, kept], target), rel=1e-8)


def test_errors_keep_their_digits_on_the_oversampled_emps_record(shared):
    evaluator, columns, target, _, after, errors = scored_at_random(records.load("emps"), CUBIC, 0)
    assert not evaluator.subsets.gram.size
    assert errors == pytest.approx([rss(columns[:, kept], target) for kept in after], rel=1e-5)
