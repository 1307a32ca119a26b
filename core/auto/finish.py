"""Turn a model that has been judged into fits: on all the data, with errors and a noise model."""

import math
from collections.abc import Sequence

import numpy as np

from narxis.core.auto.scope import Scope
from narxis.core.engine.design import Design, in_err_order
from narxis.core.engine.frame import Frame
from narxis.core.engine.prediction import residuals
from narxis.core.engine.terms import Monomial, Polynomial, longest_lag
from narxis.core.estimators.base import Estimate
from narxis.core.estimators.simulation_error import with_noise_model
from narxis.core.kernels.orthogonal import EXACT
from narxis.core.progress.monitor import Monitor
from narxis.core.search.task import Evidence, Fit

_LONGEST_NOISE_MODEL = 6


def ordered(frame: Frame, model: Polynomial, warmup: int) -> tuple[Design, Polynomial]:
    """The model with its terms in ERR order, and a design that holds its residuals."""
    design = in_err_order(Design(frame, model.output, model.terms, warmup))
    value_of = dict(zip(model.terms, model.coefficients, strict=True))
    model = design.polynomial(np.array([value_of[term] for term in design.terms]))
    if design.has_noise and (errors := residuals(frame, model, design.warmup)) is not None:
        design = design.with_residuals(errors)
    return design, model


def as_it_stands(frame: Frame, models: Sequence[Polynomial], candidates: int) -> list[Fit]:
    """Fits with the coefficients as they are and no standard errors."""
    warmup = longest_lag(term for model in models for term in model.terms)
    pairs = [ordered(frame, model, warmup) for model in models]
    return [Fit(d, Estimate(model.coefficients), Evidence(candidates)) for d, model in pairs]


def with_noise_terms(scope: Scope, fit: Fit, monitor: Monitor) -> Fit:
    """Add the past residuals that clearly improve one-step prediction; the free run is kept."""
    design, estimate = fit.design, fit.estimate
    frame, rows = design.frame, design.rows.size
    if design.has_noise or monitor.stopped():
        return fit
    forced = [term for term in scope.include if frame.has_noise(term)]
    offered = scope.noise_lags(min(design.warmup, _LONGEST_NOISE_MODEL))
    unknown = np.full(len(design.terms), np.nan)
    errors = unknown if estimate.std_errors is None else estimate.std_errors
    warmup = longest_lag([*design.terms, *forced, tuple(offered)])

    def score(terms: list[Monomial], trial: Estimate) -> float:
        left = residuals(frame, Polynomial(design.output, terms, trial.coefficients), warmup)
        rss = math.inf if left is None else max(float(left @ left), EXACT * design.triangle.total)
        return rows * math.log(rss) + (math.log(rows) + 6) * len(terms)

    best, lowest = fit, math.inf if forced else score(design.terms, estimate)
    for count in range(0 if forced else 1, len(offered) + 1):
        noise = dict.fromkeys([*forced, *((variable,) for variable in offered[:count])])
        longer = Design(frame, design.output, [*design.terms, *noise], warmup)
        monitor.advance(count / (len(offered) + 1), "noise model")
        trial = with_noise_model(longer, estimate.coefficients, errors, monitor)
        if (new := score(longer.terms, trial)) < lowest:
            left = residuals(frame, longer.polynomial(trial.coefficients), warmup)
            assert left is not None
            kept = trial._replace(warning=estimate.warning)
            best, lowest = Fit(longer.with_residuals(left), kept, fit.evidence), new
    return best
