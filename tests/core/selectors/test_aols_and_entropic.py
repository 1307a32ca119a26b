import math
import tracemalloc

import numpy as np
import pytest
from scipy.special import digamma

from narxis.core.engine.information import Information
from narxis.core.errors import InvalidInput
from testbed.plants import linear_system
from testbed.systems import SYSTEMS
from tests.support import CHAPTER, coefficients, names, run


@pytest.mark.parametrize("system", ["S1", "S3", "slow"])
def test_aols_with_one_term_a_round_is_frols(system):
    data = SYSTEMS[system].realise(0)
    assert run(data, "aols", CHAPTER).equations == run(data, "frols", CHAPTER).equations


def test_aols_adds_the_best_of_each_round_together():
    data = SYSTEMS["S1"].realise(0)
    columns = {f"{s}(k-{lag})": data[s][6 - lag : -lag] for s in "yu" for lag in range(1, 7)}

    def rss(terms):
        return np.linalg.lstsq(np.column_stack([columns[t] for t in terms]), data["y"][6:])[1][0]

    expected = []
    for _ in range(3):
        rest = [term for term in columns if term not in expected]
        expected += sorted(rest, key=lambda term: rss([*expected, term]))[:3]
    linear = {"output_lags": 6, "input_lags": 6, "degree": 1, "constant": False}
    result = run(data, {"name": "aols", "terms_per_round": 3, "n_terms": 8}, linear)
    assert list(coefficients(result)) == expected[:8]


@pytest.mark.parametrize("rho", [0.0, 0.5, 0.95])
def test_mutual_information_matches_the_closed_form_for_gaussians(rho):
    first, second, shared = np.random.default_rng(0).normal(size=(3, 5000))
    second = rho * first + math.sqrt(1 - rho**2) * second
    exact = pytest.approx(-math.log(1 - rho**2) / 2, abs=0.04)
    assert Information(first, None, 4).of(second) == exact
    assert Information(first + shared, shared, 4).of(second - shared) == exact


def test_conditional_information_matches_a_count_over_all_pairs():
    points = np.random.default_rng(0).normal(size=(3, 200))
    x, y, z = np.abs(points[:, :, np.newaxis] - points[:, np.newaxis])
    radii = np.sort(np.maximum.reduce([x, y, z]), axis=1)[:, [3]]
    terms = [
        digamma((d < radii).sum(axis=1)).mean() for d in (z, np.maximum(x, z), np.maximum(y, z))
    ]
    expected = digamma(3) + terms[0] - terms[1] - terms[2]
    assert Information(points[0], points[2], 3).of(points[1]) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_entropic_regression_keeps_both_terms_of_a_linear_system(seed):
    assert names(run(linear_system(500), "entropic", seed=seed)) == {"y(k-1)", "u(k-2)"}


def test_entropic_regression_keeps_an_offset_although_it_carries_no_information():
    u, noise = np.random.default_rng(0).normal(size=(2, 300))
    data = {"u": u, "y": 5 + np.roll(u, 1) + 0.1 * noise}
    assert names(run(data, "entropic")) == {"1", "u(k-1)"}


def test_entropic_regression_needs_memory_linear_in_the_rows():
    data, algorithm = linear_system(20_000), {"name": "entropic", "n_shuffles": 5}
    linear = {"output_lags": 1, "input_lags": 2, "degree": 1}
    run(linear_system(100), algorithm, linear)
    tracemalloc.start()
    result = run(data, algorithm, linear)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert names(result) == {"y(k-1)", "u(k-2)"}
    assert peak < 1000 * 20_000


def test_more_neighbours_than_rows_are_refused():
    with pytest.raises(InvalidInput) as refusal:
        run(linear_system(20), {"name": "entropic", "neighbours": 18})
    assert refusal.value.field == "algorithm.neighbours"
