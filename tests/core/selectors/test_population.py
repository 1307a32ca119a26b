import itertools

import numpy as np
import pytest
from pydantic import ValidationError

from narxis.core.engine import subsets
from narxis.core.errors import InvalidInput, TooLarge
from narxis.core.job.problem import check
from testbed import records
from testbed.exhaustive import COBEM, LARGER_BUDGET, lowest_aic, posterior_gap
from testbed.plants import heater
from testbed.systems import SYSTEMS
from tests.support import CHAPTER, CUBIC, POPULATION, Recorder, names, problem, run

S4 = SYSTEMS["S4"]
METAHEURISTICS = ["ga", "pso", "bat"]


@pytest.mark.parametrize("name", POPULATION)
def test_a_resumed_search_ends_as_an_undisturbed_one(name):
    data, first = SYSTEMS["S3"].realise(0), Recorder(checkpoints=True)
    algorithm = {"name": name, "max_iter": 2000 if name == "rjmcmc" else 12}
    undisturbed = run(data, algorithm, CHAPTER, observer=first)
    for saved in (first.saved[0], first.saved[5], first.saved[-1]):
        second = Recorder(resume_from=saved)
        assert run(data, algorithm, CHAPTER, observer=second) == undisturbed
        assert len(second.reports) < len(first.reports)


@pytest.mark.parametrize("name", POPULATION)
def test_a_canceled_search_keeps_its_best_so_far(name):
    whole = run(S4.realise(0), name, CHAPTER).equations[0]
    cut = run(S4.realise(0), name, CHAPTER, observer=Recorder(patience=5)).equations[0]
    assert cut.convergence == whole.convergence[:4]
    assert cut.search.score == cut.convergence[-1]
    assert all(after <= before for before, after in itertools.pairwise(whole.convergence))


def test_a_long_search_keeps_a_bounded_memory_and_curve(monkeypatch):
    monkeypatch.setattr(subsets, "MOST_REMEMBERED", 8)
    algorithm = {"name": "metamss", "n_agents": 2, "max_iter": 10_001}
    result = run(S4.realise(0), algorithm, CUBIC)
    assert len(result.equations[0].convergence) == 5001
    assert result.equations[0].search.structures_visited > 100
    assert names(result) == S4.terms


@pytest.mark.parametrize("name", POPULATION)
def test_a_search_too_large_for_memory_is_refused(name):
    wide = {"output_lags": 30, "input_lags": 30, "degree": 3}
    with pytest.raises(TooLarge, match="GB") as refusal:
        check(problem(S4.realise(0, 5000), name, wide))
    assert refusal.value.field == "candidates"


def test_too_many_agents_for_the_candidates_are_refused():
    wide = {"output_lags": 15, "input_lags": 15, "degree": 3}
    with pytest.raises(TooLarge) as refusal:
        check(problem(S4.realise(0), {"name": "pso", "n_agents": 1000}, wide))
    assert refusal.value.field == "algorithm.n_agents"


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("metamss", "p_value", 1),
        ("ga", "mutation_rate", 2),
        ("pso", "n_agents", 0),
        ("ramss", "n_agents", 1),
        ("rjmcmc", "burn_in", 1),
        ("bat", "runs", 0),
    ],
)
def test_an_impossible_option_is_refused_by_name(name, field, value):
    with pytest.raises(ValidationError) as refusal:
        problem(S4.realise(0), {"name": name, field: value})
    assert refusal.value.errors()[0]["loc"][-1] == field


def test_an_empty_frequency_range_is_refused():
    with pytest.raises(InvalidInput) as refusal:
        run(S4.realise(0), {"name": "bat", "f_min": 1})
    assert refusal.value.field == "algorithm.f_min"


@pytest.mark.parametrize("name", METAHEURISTICS)
@pytest.mark.parametrize(("budget", "share"), [({}, 0.8), (LARGER_BUDGET, 1)])
def test_the_exhaustive_optimum_is_reached(name, budget, share):
    reached = []
    for data in map(heater, (1001, 1002)):
        scores = [
            run(data, {"name": name} | budget, COBEM, seed).equations[0].search.score
            for seed in range(3 if budget else 10)
        ]
        reached += np.isclose(scores, lowest_aic(data), rtol=0, atol=1e-4).tolist()
    assert np.mean(reached) >= share


@pytest.mark.parametrize("name", METAHEURISTICS)
def test_the_optimum_is_reached_on_a_measured_heater(name, shared):
    data = records.load("heater_f0407")
    search = run(data, {"name": name} | LARGER_BUDGET, COBEM).equations[0].search
    assert search.score == pytest.approx(lowest_aic(data), abs=1e-4)


@pytest.mark.parametrize("name", METAHEURISTICS)
def test_the_figures_of_merit_are_reported(name):
    equation = run(heater(0), name, COBEM).equations[0]
    search = equation.search
    assert len(equation.convergence) == 50
    assert 1400 < search.structures_visited <= 1500
    assert search.share_of_space == search.structures_visited / 16_383
    assert search.score == pytest.approx(equation.criteria["aic"][-1])
    assert search.squared_error == pytest.approx(1258 * equation.metrics.training.one_step.rmse**2)


def test_the_first_population_holds_each_term_alone():
    data = heater(0)
    result = run(data, {"name": "ga", "max_iter": 1}, COBEM)
    assert result.equations[0].search.structures_visited == 14
    assert names(result) == {"y(k-1)"}


@pytest.mark.parametrize("criterion", ["aicc", "bic", "ebic", "fpe", "lilc"])
def test_any_criterion_can_be_the_objective(criterion):
    algorithm = {"name": "pso", "criterion": criterion, "transfer": "sigmoid"}
    equation = run(heater(0), algorithm, COBEM).equations[0]
    assert equation.search.score == pytest.approx(equation.criteria[criterion][-1])


def test_the_free_run_error_can_be_the_objective():
    algorithm = {"name": "ga", "objective": "free_run", "criterion": "none"}
    data = SYSTEMS["S2-oe"].realise(0)
    free, usual = run(data, algorithm).equations[0], run(data, "ga").equations[0]
    error = free.metrics.training.free_run.rmse
    assert free.search.squared_error == pytest.approx(498 * error**2)
    assert error < usual.metrics.training.free_run.rmse


@pytest.mark.parametrize("name", ["ramss", "rjmcmc"])
@pytest.mark.parametrize("system", ["S1", "S2", "S3", "S4"])
def test_inclusion_probabilities_single_out_the_true_terms(name, system):
    for seed in (1001, 1002):
        result = run(SYSTEMS[system].realise(seed), name, CHAPTER, seed)
        inclusion = result.equations[0].search.inclusion
        assert names(result) == SYSTEMS[system].terms
        assert min(inclusion.pop(term) for term in names(result)) > 0.95
        assert sum(inclusion.values()) / 160 < 0.02


def test_rjmcmc_matches_the_enumerated_posterior():
    assert posterior_gap(200_000) < 0.015
