import itertools
import math

import numpy as np
import pytest

from testbed import records
from testbed.systems import SYSTEMS
from tests.core.selectors import textbook
from tests.support import CHAPTER, coefficients, names, noise_free, run


@pytest.mark.parametrize("system", ["S1", "S2", "S3", "S4", "S5"])
def test_it_recovers_the_chapter_systems(system):
    found = [names(run(SYSTEMS[system].realise(seed), "floating", CHAPTER)) for seed in range(10)]
    assert found.count(SYSTEMS[system].terms) >= 9


@pytest.mark.parametrize("seed", range(4))
def test_it_reaches_the_exhaustive_optimum_of_a_small_space(seed):
    columns = SYSTEMS["slow"].realise(seed, 150)
    labels, matrix, target = textbook.candidate_matrix(columns, 1, 3)

    def bic(subset):
        rss = np.linalg.lstsq(matrix[list(subset)].T, target)[1][0]
        return target.size * math.log(rss) + len(subset) * math.log(target.size)

    subsets = (s for size in range(1, 11) for s in itertools.combinations(range(10), size))
    candidates = {"output_lags": 1, "input_lags": 1, "degree": 3}
    result = run(columns, {"name": "floating", "criterion": "bic"}, candidates)
    assert names(result) == {labels[index] for index in min(subsets, key=bic)}


@pytest.mark.parametrize("system", ["S1", "S3", "slow"])
def test_noise_free_data_gives_exactly_the_true_terms(system):
    assert names(run(noise_free(system), "floating", CHAPTER)) == SYSTEMS[system].terms


def test_it_ends_and_beats_forward_selection_on_an_oversampled_record(shared):
    columns, candidates = records.load("emps"), CHAPTER | {"degree": 2}
    floating = run(columns, {"name": "floating", "criterion": "bic", "effort": 0.1}, candidates)
    forward = run(columns, "frols", candidates)
    assert floating.equations[0].criteria["bic"][-1] <= min(forward.equations[0].criteria["bic"])


@pytest.mark.parametrize("noise_lags", [0, 2])
@pytest.mark.parametrize("system", ["S4", "coloured", "slow"])
@pytest.mark.parametrize(
    "form", ["engine.basis._BRIEF_STEP=0", "engine.compression._WORTH_REDUCING=1e9"]
)
def test_every_form_of_the_search_finds_the_same(form, system, noise_lags, monkeypatch):
    """Compiled or as Python, and on the compressed rows or on all of them."""
    columns, candidates = SYSTEMS[system].realise(0, 1000), CHAPTER | {"noise_lags": noise_lags}
    usual = coefficients(run(columns, "floating", candidates))
    name, value = form.split("=")
    monkeypatch.setattr(f"narxis.core.{name}", float(value))
    assert coefficients(run(columns, "floating", candidates)) == pytest.approx(usual)


@pytest.mark.parametrize("algorithm", ["floating", "frols", "metamss"])
def test_noise_terms_are_selected_and_remove_the_bias(algorithm):
    columns = SYSTEMS["coloured"].realise(0, 20_000)
    result = run(columns, algorithm, {"output_lags": 2, "input_lags": 2, "noise_lags": 2})
    found = coefficients(result)
    truth = {"1": 0.5, "y(k-1)": 0.5, "u(k-2)": 0.8, "u(k-1)^2": 1.0, "e(k-1)": 0.8}
    assert {name: found[name] for name in truth} == pytest.approx(truth, abs=0.02)
    assert result.equations[0].noise_std == pytest.approx(0.15, rel=0.03)
    assert not result.warnings


def test_a_product_of_input_and_noise_is_found():
    result = run(SYSTEMS["S5"].realise(0, 5000), "floating", CHAPTER | {"noise_lags": 2})
    noise = {term.name: term.coefficient for term in result.equations[0].noise_terms}
    assert names(result) == SYSTEMS["S5"].terms
    assert noise == pytest.approx({"e(k-1)": 0.2, "u(k-1)*e(k-2)": -0.3}, abs=0.06)


def test_extended_least_squares_ends_at_its_fixed_point():
    columns = SYSTEMS["coloured"].realise(1)
    terms = ["1", "y(k-1)", "u(k-2)", "u(k-1)^2", "e(k-1)"]
    fitted = np.array(list(coefficients(run(columns, "frols", {"terms": terms})).values()))
    u, y, e, rows = columns["u"], columns["y"], np.zeros(500), []
    for k in range(2, 500):
        rows.append([1, y[k - 1], u[k - 2], u[k - 1] ** 2, e[k - 1]])
        e[k] = y[k] - fitted @ rows[-1]
    assert np.linalg.lstsq(np.array(rows), y[2:])[0] == pytest.approx(fitted, rel=1e-5)
