"""Requests for the API reference that work as they stand."""

import random
from typing import Any


def _columns(rows: int = 40) -> dict[str, list[float]]:
    """y(k) = 0.5 y(k-1) + 0.8 u(k-1) + 0.3 u(k-1)^2, rounded as a logger would."""
    rng = random.Random(0)
    u, y = [round(rng.uniform(-1, 1), 2) for _ in range(rows)], [0.0]
    for last in u[:-1]:
        y.append(round(0.5 * y[-1] + 0.8 * last + 0.3 * last**2, 3))
    return {"u": u, "y": y}


def _named(**values: Any) -> dict[str, Any]:
    return {name: {"value": value} for name, value in values.items()}


SOURCE = {"columns": _columns()}
_SPACE = {"output_lags": 2, "input_lags": 2, "degree": 2}

JOBS = _named(
    defaults={"data": SOURCE},
    frols={"algorithm": {"name": "frols", "n_terms": 3}, "candidates": _SPACE, "data": SOURCE},
    metamss={"algorithm": {"name": "metamss"}, "candidates": _SPACE, "seed": 7, "data": SOURCE},
)
UPLOADS = _named(columns=SOURCE)
PREDICTIONS = _named(free_run={"data": SOURCE}, one_step={"horizon": 1, "data": SOURCE})
REFITS = _named(new_data={"data": SOURCE})
MODELS = _named(typed={"equations": ["y(k) = 0.5*y(k-1) + 0.8*u(k-1) + 0.3*u(k-1)^2"]})
INSIGHTS = _named(sweep={"input": "u", "low": -1, "high": 1})
OPERATING_POINTS = _named(by_input={"at": {"u": 0.0}})
