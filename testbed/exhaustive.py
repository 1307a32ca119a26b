"""What a search should find, worked out over every structure."""

import itertools
import math

import numpy as np

from narxis.core.data.record import Record
from narxis.core.job.identify import identify
from narxis.core.job.options import JobOptions
from narxis.core.job.problem import Problem
from narxis.core.schema.result import EquationResult

Columns = dict[str, np.ndarray]
SMALL = {"output_lags": 2, "input_lags": 2, "degree": 2}
COBEM = SMALL | {"constant": False}
LARGER_BUDGET = {"max_iter": 300}


def fit(columns: Columns, algorithm: dict, candidates: dict, seed: int = 0) -> EquationResult:
    options = JobOptions(algorithm=algorithm, candidates=candidates, seed=seed)
    return identify(Problem(Record(columns), options)).equations[0]


def lowest_aic(columns: Columns) -> float:
    """Over all 16,383 structures of the 14 candidates, by plain numpy."""
    u, y = columns["u"], columns["y"]
    lagged = [y[1:-1], y[:-2], u[1:-1], u[:-2]]
    products = [a * b for a, b in itertools.combinations_with_replacement(lagged, 2)]
    factor, rows = np.linalg.qr(np.column_stack([*lagged, *products, y[2:]]), "r"), y.size - 2
    lowest = math.inf
    for size in range(1, 15):
        subsets = np.array([[*terms, 14] for terms in itertools.combinations(range(14), size)])
        triangles = np.abs(np.linalg.qr(factor.T[subsets].transpose(0, 2, 1), "r"))
        shares = triangles.diagonal(axis1=1, axis2=2) / np.linalg.norm(factor, axis=0)[subsets]
        rss = triangles[(shares[:, :-1] > 1e-10).all(axis=1), -1, -1] ** 2
        lowest = min(lowest, rows * math.log(rss.min(initial=math.inf) / rows) + 2 * size)
    return lowest


def posterior_gap(steps: int) -> float:
    """The largest error in an inclusion probability, against all 31 structures of 5 candidates."""
    rng, g = np.random.default_rng(0), 60.0
    u, y = rng.normal(size=(2, 62))
    y[1:] += 0.3 * u[:-1]
    terms = {"1": np.ones(60), "y(k-1)": y[1:-1], "y(k-2)": y[:-2]}
    terms |= {"u(k-1)": u[1:-1], "u(k-2)": u[:-2]}
    weights = {}
    for size in range(1, 6):
        for subset in itertools.combinations(terms, size):
            design = np.column_stack([terms[name] for name in subset])
            covariance = np.eye(60) + g * design @ np.linalg.pinv(design)
            evidence = (y[2:] @ np.linalg.solve(covariance, y[2:])) ** -30
            prior = 2.0**size / math.factorial(size) / math.comb(5, size)
            weights[subset] = prior * evidence / math.sqrt(np.linalg.det(covariance))
    algorithm = {"name": "rjmcmc", "g": g, "expected_terms": 2, "max_iter": steps}
    sampled = fit({"u": u, "y": y}, algorithm, SMALL | {"degree": 1}).search.inclusion
    total = sum(weights.values())
    exact = {name: sum(w for s, w in weights.items() if name in s) / total for name in terms}
    return max(abs(sampled.get(name, 0) - exact[name]) for name in terms)
