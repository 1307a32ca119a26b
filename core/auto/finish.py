"""Turn a model that has been judged into fits: on all the data, with errors and a noise model."""

from collections.abc import Sequence

import numpy as np

from narxis.core.engine.design import Design, in_err_order
from narxis.core.engine.frame import Frame
from narxis.core.engine.prediction import residuals
from narxis.core.engine.terms import Polynomial, longest_lag
from narxis.core.estimators.base import Estimate
from narxis.core.search.task import Evidence, Fit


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
