from collections import Counter

import pytest

from narxis.core.job.identify import identify
from narxis.core.job.problem import Problem, check
from narxis.core.job.runs import merge_runs, options_for_run, run_count
from testbed.systems import SYSTEMS
from tests.support import CHAPTER, Recorder, names, problem, run

DATA = SYSTEMS["S3"].realise(0)
BRIEF = {"name": "metamss", "runs": 6, "n_agents": 2, "max_iter": 4, "refine": False}


def split(whole):
    options = check(whole).options
    parts = [options_for_run(options, index) for index in range(run_count(options))]
    return options, [identify(Problem(whole.data, part)) for part in parts]


def test_runs_done_apart_and_in_any_order_merge_to_the_same_result():
    whole = problem(DATA, BRIEF, CHAPTER, time_limit=600)
    options, results = split(whole)
    merged = merge_runs(options, results[::-1])
    assert merged == merge_runs(options, results) == identify(whole)
    assert merged.options["seed"] == 1
    assert merged.options["algorithm"]["runs"] == 6
    assert merged.options["time_limit"] == sum(result.options["time_limit"] for result in results)
    assert not merged.partial


def test_the_best_run_is_kept_and_every_run_is_counted():
    options, results = split(problem(DATA, BRIEF, CHAPTER))
    search = merge_runs(options, results).equations[0].search
    assert search.score == min(result.equations[0].search.score for result in results)
    assert search.runs.terms == Counter(term for result in results for term in names(result))
    structures = {frozenset(entry.terms): entry.runs for entry in search.runs.structures}
    assert structures == Counter(frozenset(names(result)) for result in results)
    assert len(structures) > 1


def test_the_best_seed_repeats_the_best_run():
    merged = run(DATA, BRIEF, CHAPTER)
    again = run(DATA, BRIEF | {"runs": 1}, CHAPTER, merged.equations[0].search.runs.best_seed)
    assert again.model == merged.model


def test_several_outputs_keep_the_equations_of_one_run():
    data = DATA | {"z": SYSTEMS["S4"].realise(0)["y"]}
    options, results = split(problem(data, BRIEF, CHAPTER, outputs=["y", "z"], inputs=["u"]))
    merged = merge_runs(options, results)
    assert merged.model in [result.model for result in results]
    assert [equation.search.runs.counted for equation in merged.equations] == [6, 6]
    scores = [equation.search.score for equation in merged.equations]
    for result in results:
        assert any(e.search.score >= s for e, s in zip(result.equations, scores, strict=True))


def test_a_cancel_gives_a_partial_result_that_counts_the_finished_runs():
    result = run(DATA, BRIEF, CHAPTER, observer=Recorder(patience=13))
    assert (result.partial, result.stop_reason) == (True, "canceled")
    assert result.equations[0].search.runs.counted == 2
    assert "Only 2 of the 6 runs finished." in result.warnings


def test_missing_runs_make_the_result_partial():
    options, results = split(problem(DATA, BRIEF, CHAPTER))
    assert merge_runs(options, results[:3]).partial


def test_every_run_has_its_share_of_a_time_limit():
    result = run(DATA, BRIEF | {"max_iter": 10**6}, CHAPTER, time_limit=0.01)
    assert result.stop_reason == "time_limit"
    assert result.equations[0].search.runs.counted == 6


def test_runs_resume_from_a_checkpoint_and_report_one_progress():
    first = Recorder(checkpoints=True)
    undisturbed = run(DATA, BRIEF, CHAPTER, observer=first)
    second = Recorder(resume_from=first.saved[9])
    assert run(DATA, BRIEF, CHAPTER, observer=second) == undisturbed
    assert len(second.reports) == len(first.reports) - 10
    fractions = [report.fraction for report in first.reports]
    assert fractions == sorted(fractions)
    assert fractions[-1] == pytest.approx(1, abs=0.02)


def test_a_job_that_draws_nothing_is_one_run():
    assert run_count(problem(DATA, "frols").options) == 1
    assert run_count(problem(DATA, BRIEF, {"terms": ["y(k-1)"]}).options) == 1
