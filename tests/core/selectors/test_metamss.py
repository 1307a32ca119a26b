import numpy as np
import pytest

from narxis.core.data.record import Record
from narxis.core.job.identify import identify
from narxis.core.job.problem import Problem
from narxis.core.selectors.metamss import size_penalties
from testbed import records
from testbed.systems import SYSTEMS
from tests.support import CHAPTER, CUBIC, SMALL, names, noise_free, problem, run

PLAIN = {"name": "metamss", "refine": False}


def recovered(system, algorithm, runs=40):
    found = [
        names(run(SYSTEMS[system].realise(seed), algorithm, CHAPTER, seed))
        for seed in range(1000, 1000 + runs)
    ]
    return found.count(SYSTEMS[system].terms) / runs


@pytest.mark.parametrize("algorithm", ["metamss", PLAIN], ids=["default", "plain"])
@pytest.mark.parametrize("system", ["S1", "S2", "S3", "S4", "S5"])
def test_the_chapters_systems_are_recovered(system, algorithm):
    assert recovered(system, algorithm) >= 0.95


def test_the_closing_step_finds_a_weak_term():
    assert recovered("S6", "metamss") >= 0.85
    assert recovered("S6", PLAIN, 10) == 0


@pytest.mark.parametrize("system", ["S1", "S2", "S3", "S4", "S6"])
def test_noise_free_data_gives_the_true_terms_among_many_exact_models(system):
    assert names(run(noise_free(system), "metamss", CHAPTER)) == SYSTEMS[system].terms


def test_the_default_penalty_only_rises_and_the_printed_one_does_not():
    sizes = np.arange(1, 166)
    assert (np.diff(size_penalties(sizes, 165, as_printed=False)) > 0).all()
    x = 3 / 82.5 * (np.arange(0, 165, 1e-3) - 82.5)
    curve = 1 / (1 + np.exp(-x)) * (1 + x * (1 - 1 / (1 + np.exp(-x))))
    printed = size_penalties(sizes, 165, as_printed=True)
    assert printed[2] == pytest.approx(curve[3000] - curve.min())
    assert printed[1] < printed[0]


def test_the_loss_is_the_relative_free_run_error_times_the_penalty():
    equation = run(SYSTEMS["S4"].realise(0), PLAIN, CUBIC).equations[0]
    penalty = size_penalties(np.array([4]), 35, as_printed=False)[0]
    assert equation.search.score == pytest.approx(equation.metrics.training.free_run.rrse * penalty)


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "bic"},
        {"loss": "structural", "objective": "one_step"},
        {"loss": "silu_as_printed"},
        {"count_pruned": True},
        {"family_wise": False},
        {"p_value": 1e-100},
        {"inertia": 0.9},
        {"initial_density": 0.05},
        {"alpha": 0},
        {"g0": 0},
    ],
)
def test_each_option_steers_the_search(options):
    data = SYSTEMS["S3"].realise(0)
    changed, usual = run(data, PLAIN | options, CHAPTER), run(data, PLAIN, CHAPTER)
    assert changed.equations[0].search != usual.equations[0].search
    assert names(changed)


def test_five_thousand_candidates_can_be_searched_with_two_thousand_rows():
    wide = {"output_lags": 15, "input_lags": 15, "degree": 3}
    assert names(run(SYSTEMS["S4"].realise(1000, 2000), "metamss", wide)) == SYSTEMS["S4"].terms


def test_the_dc_motor_model_runs_three_times_better_than_a_linear_one(shared):
    def test_error(algorithm, candidates):
        training = problem(records.load("dc_motor"), algorithm, candidates)
        test_data = Record(records.load("dc_motor", "test"))
        result = identify(Problem(training.data, training.options, test_data))
        return result.equations[0].metrics.test.free_run.rmse

    assert 3 * test_error("metamss", SMALL) < test_error("frols", SMALL | {"degree": 1})
