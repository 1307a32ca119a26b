"""The peers' side of each comparison. Runs in their own environment, started by `peers`.

A case takes u and y as columns, and returns the call to be timed.
"""

import json
import sys
import warnings
from contextlib import suppress
from itertools import product

import numpy as np
from fastcan.narx import make_narx
from sysidentpy import parameter_estimation
from sysidentpy.basis_function import Polynomial
from sysidentpy.model_structure_selection import AOLS, ER, FROLS, OSF, MetaMSS
from threadpoolctl import threadpool_limits

from benchmarks.timing import best_seconds

GRID = [
    {"lags": lags, "degree": degree, "terms": terms}
    for lags, degree, terms in product((2, 4, 6, 10), (1, 2, 3), (5, 10, 20, 40))
]


def _space(u, lags, degree, estimator="LeastSquares", noise_lags=0, **_):
    return {
        "ylag": lags,
        "xlag": lags if u.shape[1] == 1 else [list(range(1, lags + 1))] * u.shape[1],
        "basis_function": Polynomial(degree=degree),
        "estimator": getattr(parameter_estimation, estimator)(unbiased=noise_lags > 0),
    } | ({"elag": noise_lags} if noise_lags else {})


def _sysidentpy_fit(u, y, terms, method=FROLS, **space):
    return method(order_selection=False, n_terms=terms, **_space(u, **space)).fit(X=u, y=y)


def _fastcan_fit(u, y, lags, degree, terms, refine_drop=None, **_):
    options = {"max_delay": lags, "poly_degree": degree, "include_zero_delay": [False] * u.shape[1]}
    options |= {"verbose": 0, "refine_verbose": 0, "refine_drop": refine_drop}
    # fastcan always has an intercept, and does not count it as a term.
    return make_narx(u, y, n_terms_to_select=terms - 1, **options).fit(u, y)


def sysidentpy_frols(u, y, **size):
    return lambda: _sysidentpy_fit(u, y, **size)


def fastcan_frols(u, y, **size):
    return lambda: _fastcan_fit(u, y, **size)


def sysidentpy_floating(u, y, **size):
    return lambda: _sysidentpy_fit(u, y, method=OSF, **size)


def fastcan_refined(u, y, **size):
    return lambda: _fastcan_fit(u, y, refine_drop="all", **size)


def sysidentpy_predict(u, y, horizon=None, **size):
    model = _sysidentpy_fit(u, y, **size)
    return lambda: model.predict(X=u, y=y, steps_ahead=horizon)


def fastcan_predict(u, y, **size):
    model = _fastcan_fit(u, y, **size)
    return lambda: model.predict(u, y_init=y[: model.max_delay_])


def fastcan_simulation_error(u, y, **size):
    model = _fastcan_fit(u, y, **size)
    return lambda: model.fit(u, y, coef_init="one_step_ahead")


def sysidentpy_metamss(u, y, **size):
    settings = {"maxiter": 30, "n_agents": 10, "random_state": 1}
    return lambda: MetaMSS(**settings, **_space(u, **size)).fit(X=u, y=y)


def sysidentpy_aols(u, y, terms, **size):
    return lambda: AOLS(k=terms, L=1, **_space(u, **size)).fit(X=u, y=y)


def sysidentpy_entropic(u, y, **size):
    return lambda: ER(random_state=1, **_space(u, **size)).fit(X=u, y=y)


def _tuned(u, y, fit_and_run):
    """What a user of the peers does for want of `auto`: judge a grid on the last quarter."""
    cut = 3 * len(y) // 4

    def search():
        for size in GRID:
            # Small grid points have fewer candidates than terms.
            with suppress(ValueError):
                fit_and_run(u[:cut], y[:cut], u[cut:], y[cut:], size)

    return search


def sysidentpy_tuned(u, y, **_):
    def fit_and_run(u, y, new_u, new_y, size):
        _sysidentpy_fit(u, y, **size).predict(X=new_u, y=new_y)

    return _tuned(u, y, fit_and_run)


def fastcan_tuned(u, y, **_):
    def fit_and_run(u, y, new_u, new_y, size):
        model = _fastcan_fit(u, y, **size).fit(u, y, coef_init="one_step_ahead")
        model.predict(new_u, y_init=new_y[: model.max_delay_])

    return _tuned(u, y, fit_and_run)


def main():
    case, path, settings = sys.argv[1:]
    warnings.simplefilter("ignore")
    with np.load(path) as data, threadpool_limits(1):
        print(best_seconds(globals()[case](data["u"], data["y"], **json.loads(settings))))


if __name__ == "__main__":
    main()
